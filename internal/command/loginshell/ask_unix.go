//go:build unix

package loginshell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	// marker sets each variable apart from the next, and from whatever the start-up files print.
	marker = "<remit-variable>"
	// printAll is a program for awk, since env cannot print a value of several lines on every system. It travels in a
	// variable, because each shell quotes in its own way.
	printAll        = `BEGIN { for (name in ENVIRON) printf "` + marker + `%s=%s", name, ENVIRON[name]; print "` + marker + `" }`
	programVariable = "REMIT_PRINT_ALL"
)

// ask returns the variables of the user's login shell.
func ask(ctx context.Context) ([]string, error) {
	shell := os.Getenv("SHELL")
	switch {
	case shell != "":
	case runtime.GOOS == "darwin":
		shell = "/bin/zsh"
	default:
		shell = "/bin/sh"
	}
	// The shell is interactive, because most people set their PATH in .zshrc or .bashrc.
	cmd := exec.CommandContext(ctx, shell, "-i", "-c", `/bin/sh -c 'p=$`+programVariable+`; unset `+programVariable+`; command -p awk "$p"'`)
	cmd.Env = append(os.Environ(), programVariable+"="+printAll)
	cmd.Args[0] = "-" + filepath.Base(shell) // a login shell; csh takes -l only on its own
	cmd.Dir, _ = os.UserHomeDir()            // without a home folder, it runs in the current one
	// In its own session it cannot take over the terminal, and its whole process group can be killed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // an ssh-agent that it started may hold the pipe open forever
	out, err := cmd.Output()
	if parts := strings.Split(string(out), marker); len(parts) > 2 {
		return parts[1 : len(parts)-1], nil
	}
	return nil, fmt.Errorf("%s did not print its variables: %w", shell, cmp.Or(ctx.Err(), err, errors.New("its start-up files ended it first")))
}
