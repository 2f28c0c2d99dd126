// Package loginshell finds the environment that a person has in their terminal. Some clients start their servers with
// only a handful of variables, so a command would find neither a version manager's programs nor JAVA_HOME, and remit
// would not know where to send a notification.
package loginshell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Variable is set to 1 in a client's settings to make the server call [Adopt].
const Variable = "REMIT_LOGIN_ENV"

// ownVariables describe the shell that was asked, not the person's set-up.
const ownVariables = "_ PWD OLDPWD SHLVL PS1 PS2 TERM COLUMNS LINES AWKPATH AWKLIBPATH " + Variable

// Adopt adds the login environment to this process's. A variable that is set already stays, except that the login PATH
// goes in front of the present one. If it fails, the process keeps what it has.
func Adopt(ctx context.Context) error {
	for _, entry := range os.Environ() {
		// Roo Code passes its placeholder on if it lacks the variable itself.
		if name, value, _ := strings.Cut(entry, "="); value == "${env:"+name+"}" || name == Variable {
			os.Unsetenv(name)
		}
	}
	login, err := ask(ctx)
	path := os.Getenv("PATH")
	for _, entry := range login {
		name, value, _ := strings.Cut(entry, "=")
		_, set := os.LookupEnv(name)
		switch {
		case strings.EqualFold(name, "PATH"):
			path = value + string(filepath.ListSeparator) + path
		case !set && name != "" && !slices.Contains(strings.Fields(ownVariables), name):
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return errors.Join(err, os.Setenv("PATH", Absolute(path)))
}

// Absolute returns a PATH without repeats and without relative entries, which would find programs in whichever
// repository is being worked on.
func Absolute(path string) string {
	var dirs []string
	for _, dir := range filepath.SplitList(path) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}
