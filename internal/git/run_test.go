package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/gittest"
)

func TestAnEnclosingGitDoesNotRedirectCommands(t *testing.T) {
	r, other := newRepo(t, "touch mine; commit"), newRepo(t, "touch theirs; commit")
	t.Setenv("GIT_DIR", other.Dir)
	t.Setenv("GIT_WORK_TREE", other.Root)
	t.Setenv("GIT_INDEX_FILE", other.Dir+"/index")
	if got := gittest.Must(r.Run(t.Context(), "ls-files")); string(got) != "mine\n" {
		t.Errorf("got %q", got)
	}
}

func TestReadingDoesNotRewriteTheIndex(t *testing.T) {
	r := newRepo(t, "touch a; commit; touch -t 200101010000 a")
	before := gittest.Must(os.Stat(r.Dir + "/index"))
	gittest.Must(r.Status(t.Context()))
	if !os.SameFile(before, gittest.Must(os.Stat(r.Dir+"/index"))) {
		t.Error("the index was replaced")
	}
}

func TestSettings(t *testing.T) {
	r := newRepo(t, "git config test.name repository")
	t.Setenv("GIT_CONFIG_PARAMETERS", "'test.name=inherited' 'core.hooksPath=inherited'")
	for name, c := range map[string]struct {
		runner    Runner
		key, want string
	}{
		"inherited ones stay":       {Runner{Config: []string{"other.name=x"}}, "test.name", "inherited"},
		"or are dropped":            {Runner{NoInheritedConfig: true}, "test.name", "repository"},
		"the runner's win":          {Runner{Config: []string{`test.name=it's "mine"`}}, "test.name", `it's "mine"`},
		"hooks cannot be inherited": {Runner{NoHooks: true}, "core.hooksPath", os.DevNull},
	} {
		c.runner.Repo = r
		if got, err := c.runner.Text(t.Context(), "config", c.key); got != c.want {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestNoHooks(t *testing.T) {
	for _, noHooks := range []bool{false, true} {
		r := newRepo(t, `mkdir .git/hooks; printf '#!/bin/sh\ntouch ran\n' >.git/hooks/post-index-change; chmod +x .git/hooks/*; touch a`)
		gittest.Must(Runner{Repo: r, NoHooks: noHooks}.Run(t.Context(), "add", "a"))
		if _, err := os.Stat(r.Root + "/ran"); (err != nil) != noHooks {
			t.Errorf("with NoHooks %v, the hook's file gives %v", noHooks, err)
		}
	}
}

func TestAScratchIndexAndObjectFolderLeaveTheRepositoryAlone(t *testing.T) {
	r := newRepo(t, "echo old >old; commit; echo new >new")
	const look = "git status --short; git count-objects"
	before := sh(t, r, look)
	scratch := filepath.Join(t.TempDir(), `odd:"name"`)
	if err := os.Mkdir(scratch, 0o700); err != nil {
		t.Fatal(err)
	}
	writer := Runner{Repo: r, Index: scratch + "/index", ObjectDir: scratch, AsRemit: true, DieWithParent: true}
	gittest.Must(writer.Run(t.Context(), "add", "--all"))
	tree := gittest.Must(writer.Text(t.Context(), "write-tree"))
	commit := gittest.Must(Trimmed(writer.Pipe(t.Context(), []byte("message"), "commit-tree", tree, "-p", "HEAD")))
	if after := sh(t, r, look); after != before {
		t.Errorf("the repository was %q, and is %q", before, after)
	}
	reader := Runner{Repo: r, ExtraObjectDir: scratch}
	if got, err := reader.Text(t.Context(), "log", "--format=%an %cn", commit); got != "remit remit\nTest Test" {
		t.Errorf("the log is %q, %v", got, err)
	}
}

func TestAnotherWorkTree(t *testing.T) {
	r := newRepo(t, "touch here; mkdir ../elsewhere; touch ../elsewhere/there")
	runner := Runner{Repo: r, GitDir: r.Dir, WorkTree: r.Root + "/../elsewhere", Buffered: true}
	if got, err := runner.Text(t.Context(), "ls-files", "--others"); got != "there" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnattendedKeepsTheCommandsOwnSettings(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", "git config user.name; git config gc.auto; git var GIT_EDITOR")
	cmd.Dir = newRepo(t, "").Root
	cmd.Env = Unattended(append(os.Environ(), "GIT_EDITOR=vi", "GIT_CONFIG_PARAMETERS='user.name=given' 'gc.auto=1'"))
	if got, err := cmd.Output(); string(got) != "given\n0\ntrue\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	r := newRepo(t, "")
	_, err := r.Run(t.Context(), "rev-parse", "--verify", "absent")
	if ExitCode(err) != 128 || !strings.Contains(err.Error(), "git rev-parse: fatal: Needed a single revision") {
		t.Errorf("a failed command gives %v", err)
	}
	t.Setenv("PATH", t.TempDir())
	_, runErr := r.Files(t.Context())
	_, readErr := Runner{Repo: r}.ReadObject(t.Context(), "HEAD:a")
	for _, err := range []error{runErr, readErr} {
		if !fault.Is(err, fault.Internal) || !strings.Contains(err.Error(), "not on remit's PATH") || ExitCode(err) != -1 {
			t.Errorf("without git: %v", err)
		}
	}
}

func TestMergeFile(t *testing.T) {
	runner := Runner{Repo: newRepo(t, "")}
	const base = "1\n2\n3\n"
	for name, c := range map[string]struct {
		ours, theirs, want string
		options            []string
	}{
		"different lines": {"a\n2\n3\n", "1\n2\nc\n", "a\n2\nc\n", nil},
		"a conflict":      {"a\n2\n3\n", "b\n2\n3\n", "", nil},
		"theirs wins":     {"a\n2\n3\n", "b\n2\n3\n", "b\n2\n3\n", []string{"--theirs"}},
	} {
		got, clean, err := runner.MergeFile(t.Context(), [3][]byte{[]byte(c.ours), []byte(base), []byte(c.theirs)}, c.options...)
		if string(got) != c.want || clean != (c.want != "") || err != nil {
			t.Errorf("%s: %q, %v, %v", name, got, clean, err)
		}
	}
}
