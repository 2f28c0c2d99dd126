package dashboard

import (
	"os"
	"os/exec"
	"runtime"
	"strings"

	"remit/internal/command/detach"
)

// opener returns the command that shows a file in the person's browser, or nil
// where there is no display to show it on.
func opener() []string {
	remote := os.Getenv("SSH_CONNECTION") != ""
	var command []string
	switch {
	case runtime.GOOS == "darwin" && !remote:
		command = []string{"open"}
	case runtime.GOOS == "windows" && !remote:
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		command = []string{"xdg-open"}
	default:
		return nil
	}
	chosen := os.Getenv("BROWSER")
	if chosen == "none" {
		return nil
	} else if _, err := exec.LookPath(chosen); err == nil {
		return []string{chosen}
	} else if words := strings.Fields(strings.ReplaceAll(chosen, "%s", "")); len(words) > 0 {
		if _, err := exec.LookPath(words[0]); err == nil {
			return words
		}
	}
	return command
}

// HasBrowser reports whether a browser can be opened for the person.
func HasBrowser() bool { return opener() != nil }

// Open shows the ticket's dashboard in the person's browser, and reports whether
// one was started.
func (t Ticket) Open() bool {
	command := opener()
	return command != nil && detach.Start(exec.Command(command[0], append(command[1:], t.File)...)) == nil
}
