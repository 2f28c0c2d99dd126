// Package gittest builds real git repositories for tests from shell scripts.
package gittest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"

// Main runs a package's tests with their own HOME, PATH and git settings. Call it
// from TestMain.
func Main(m *testing.M) {
	home, err := isolate()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)
	m.Run()
}

func isolate() (home string, err error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return "", err
	}
	if home, err = os.MkdirTemp("", "remit-test-"); err != nil {
		return "", err
	}
	temp := os.TempDir()
	os.Clearenv()
	os.Setenv("HOME", home)
	os.Setenv("TMPDIR", temp)
	os.Setenv("PATH", filepath.Dir(git)+":/usr/bin:/bin")
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o644)
}

// Sh runs a script in dir and returns what it printed. Any command that fails also
// fails the test. In the script, `commit` commits every file.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", "commit() { git add -A; git commit -q --allow-empty -m \"${1:-change}\"; }\n"+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// Init makes a repository, runs a script in it, and returns its root.
func Init(t testing.TB, script string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Sh(t, dir, "git init -q --template= repo; cd repo\n"+script)
	return filepath.Join(dir, "repo")
}

// Must returns a value, and panics if it came with an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
