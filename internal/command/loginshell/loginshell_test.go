//go:build unix

package loginshell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func withProfile(t *testing.T, profile string) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".profile"), []byte(profile), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("ENV", "")
	t.Setenv("PATH", "/usr/bin:/bin:/from/the/client")
}

func TestPath(t *testing.T) {
	const own, both = "/usr/bin:/bin:/from/the/client", "/my tools:/bin:/usr/bin:/from/the/client"
	for name, c := range map[string]struct{ profile, want, cause string }{
		"the shell's comes first": {`PATH="/my tools:/bin"`, both, ""},
		"a greeting":              {`printf 'Welcome'; echo oh >&2; PATH="/my tools:/bin"`, both, ""},
		"relative entries":        {`PATH=".:/my tools::node_modules/.bin:/bin"`, both, ""},
		"a prompt":                {`read -r answer; PATH="/my tools:/bin"`, both, ""},
		"only when interactive":   {`case $- in *i*) PATH="/my tools:/bin";; esac`, both, ""},
		"a daemon holds the pipe": {`(while [ -d "$HOME" ]; do /bin/sleep 1; done) & PATH="/my tools:/bin"`, both, ""},
		"it becomes another":      {`exec true`, own, "ended it first"},
		"it fails":                {`exit 3`, own, "exit status 3"},
	} {
		t.Run(name, func(t *testing.T) {
			withProfile(t, c.profile)
			err := Adopt(t.Context())
			got := os.Getenv("PATH")
			if got != c.want || (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %q, %v; want %q, %q", got, err, c.want, c.cause)
			}
		})
	}
}

func TestAShellThatHangsIsGivenUpOn(t *testing.T) {
	withProfile(t, "sleep 3600")
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	before := os.Getenv("PATH")
	if err := Adopt(ctx); before != os.Getenv("PATH") || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %q, %v", os.Getenv("PATH"), err)
	}
}

func TestOtherVariables(t *testing.T) {
	withProfile(t, "export JAVA_HOME='/my jdk' LINES_OF='a\nb=c' DISPLAY=:9 SSH_AUTH_SOCK=/profile/agent COLUMNS=80")
	want := map[string]string{
		"JAVA_HOME": "/my jdk", "LINES_OF": "a\nb=c", "DISPLAY": ":1", "SSH_AUTH_SOCK": "/profile/agent",
		"WAYLAND_DISPLAY": "", "COLUMNS": "", Variable: "", programVariable: "",
	}
	for name := range want {
		t.Setenv(name, "") // so that it is restored
		os.Unsetenv(name)
	}
	for name, value := range map[string]string{"DISPLAY": ":1", "SSH_AUTH_SOCK": "${env:SSH_AUTH_SOCK}", "WAYLAND_DISPLAY": "${env:WAYLAND_DISPLAY}", Variable: "1"} {
		t.Setenv(name, value)
	}
	if err := Adopt(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, value := range want {
		if got := os.Getenv(name); got != value {
			t.Errorf("%s is %q, want %q", name, got, value)
		}
	}
}
