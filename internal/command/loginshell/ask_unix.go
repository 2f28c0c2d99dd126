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

// marker separates the PATH from whatever the start-up files print.
const marker = "remit-path="

func ask(ctx context.Context) (string, error) {
	shell := os.Getenv("SHELL")
	switch {
	case shell != "":
	case runtime.GOOS == "darwin":
		shell = "/bin/zsh"
	default:
		shell = "/bin/sh"
	}
	// The shell is interactive, because most people set their PATH in .zshrc or .bashrc. It runs sh to print the
	// value, because fish and others hold PATH as a list.
	cmd := exec.CommandContext(ctx, shell, "-i", "-c", `/bin/sh -c 'printf "\n%s\n" "`+marker+`$PATH"'`)
	cmd.Args[0] = "-" + filepath.Base(shell) // a login shell; csh takes -l only on its own
	cmd.Dir, _ = os.UserHomeDir()            // without a home folder, it runs in the current one
	// In its own session it cannot take over the terminal, and its whole process group can be killed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // an ssh-agent that it started may hold the pipe open forever
	out, err := cmd.Output()
	for line := range strings.Lines(string(out)) {
		if path, ok := strings.CutPrefix(line, marker); ok {
			return strings.TrimSuffix(path, "\n"), nil
		}
	}
	return "", fmt.Errorf("%s did not print its PATH: %w", shell, cmp.Or(ctx.Err(), err, errors.New("its start-up files ended it first")))
}
