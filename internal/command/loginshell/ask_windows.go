package loginshell

import (
	"context"

	"golang.org/x/sys/windows"
)

// ask returns the variables that Windows gives each program that the user starts.
func ask(context.Context) ([]string, error) {
	var user windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY|windows.TOKEN_DUPLICATE, &user); err != nil {
		return nil, err
	}
	defer user.Close()
	return user.Environ(false)
}
