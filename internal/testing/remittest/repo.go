// Package remittest runs the built remit binary for tests: in real git
// repositories, with a HOME and a PATH of their own, and through a real MCP client.
package remittest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/trace"
)

// Corpus returns a path in the corpus of public files, or skips the test.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("REMIT_CORPUS")
	if dir == "" {
		t.Skip("REMIT_CORPUS does not name the corpus of public files")
	}
	return filepath.Join(dir, name)
}

// Env returns a whole environment with the given HOME. Its PATH has remit, git
// and the system's own tools, after any folders given.
func Env(t testing.TB, home string, path ...string) []string {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	path = append(path, filepath.Dir(Binary(t)), filepath.Dir(git), "/usr/bin", "/bin")
	env := []string{
		"HOME=" + home, "PATH=" + strings.Join(path, string(os.PathListSeparator)), "TZ=UTC", "LANG=C.UTF-8", "BROWSER=none", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	return append(env, instrumentationEnv(t)...)
}

// Files is file contents by path.
type Files map[string]string

// Repo is a scratch folder in which commands run.
type Repo struct {
	T    testing.TB
	Dir  string
	Home string
	Env  []string // a later entry overrides an earlier one
}

// NewFolder returns a folder with the files, and no git.
func NewFolder(t testing.TB, files Files) *Repo {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &Repo{T: t, Dir: filepath.Join(base, "shop"), Home: filepath.Join(base, "home")}
	r.Env = Env(t, r.Home)
	if err := errors.Join(os.Mkdir(r.Dir, 0o755), os.Mkdir(r.Home, 0o755)); err != nil {
		t.Fatal(err)
	}
	for path, content := range files {
		r.Write(path, content)
	}
	return r
}

// NewRepo returns a git repository with the files committed on main. If they
// include any in .orchestration/, `remit init` has run too.
func NewRepo(t testing.TB, files Files) *Repo {
	t.Helper()
	r := NewFolder(t, files)
	r.Git("init", "-q", "-b", "main")
	if r.Exists(".orchestration") {
		r.Remit("init").OK()
	}
	r.Commit("start")
	return r
}

// In returns the same environment, in another folder.
func (r *Repo) In(dir string) *Repo {
	other := *r
	other.Dir = r.Path(dir)
	return &other
}

// Path returns the absolute form of a path.
func (r *Repo) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Dir, path)
}

// Write writes a file as a person would, bypassing remit.
func (r *Repo) Write(path, content string) {
	r.T.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(r.Path(path)), 0o755), os.WriteFile(r.Path(path), []byte(content), 0o644)); err != nil {
		r.T.Fatal(err)
	}
}

// Read returns a file's content.
func (r *Repo) Read(path string) string {
	r.T.Helper()
	data, err := os.ReadFile(r.Path(path))
	if err != nil {
		r.T.Fatal(err)
	}
	return string(data)
}

// Exists reports whether anything is at a path.
func (r *Repo) Exists(path string) bool {
	_, err := os.Lstat(r.Path(path))
	return err == nil
}

// Command prepares a command. The name "remit" is the built binary.
func (r *Repo) Command(name string, args ...string) *exec.Cmd {
	if name == "remit" {
		name = Binary(r.T)
	}
	// The test's context ends before clean-up runs, and would kill a process that
	// clean-up means to stop gracefully.
	cmd := exec.CommandContext(context.Background(), name, args...)
	cmd.Dir, cmd.Env = r.Dir, r.Env
	return cmd
}

// Output is a finished command's output and exit status.
type Output struct {
	t              testing.TB
	Stdout, Stderr string
	Exit           int
}

// Run runs a command to its end.
func (r *Repo) Run(name string, args ...string) Output {
	r.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := r.Command(name, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		r.T.Fatal(err)
	}
	return Output{r.T, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// OK fails the test unless the command exited 0, and returns its standard output.
func (o Output) OK() string {
	o.t.Helper()
	if o.Exit != 0 {
		o.t.Fatalf("exit %d\n%s%s", o.Exit, o.Stdout, o.Stderr)
	}
	return o.Stdout
}

// Remit runs the built binary.
func (r *Repo) Remit(args ...string) Output {
	r.T.Helper()
	return r.Run("remit", args...)
}

// Git runs git, which must succeed, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.T.Helper()
	return strings.TrimSpace(r.Run("git", args...).OK())
}

// Commit commits everything.
func (r *Repo) Commit(message string) {
	r.T.Helper()
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", message)
}

// Records returns the ledger's records of one event, or all given "".
func (r *Repo) Records(event trace.Event) []*trace.Record {
	r.T.Helper()
	var records []*trace.Record
	for entry, err := range trace.ScanFile(r.Path(trace.LedgerFile), 0) {
		if err != nil {
			r.T.Fatal(err)
		}
		if record := entry.Record(); event == "" || record.Event == event {
			records = append(records, record)
		}
	}
	return records
}

// Eventually waits, however slow the machine, for something to become true.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
