package git

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"remit/internal/testing/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func newRepo(t *testing.T, script string) *Repo {
	t.Helper()
	return At(gittest.Init(t, script))
}

func sh(t *testing.T, r *Repo, script string) string {
	t.Helper()
	return strings.TrimSpace(gittest.Sh(t, r.Root, script))
}

func TestAroundFindsTheInnermostWorkingTree(t *testing.T) {
	r := newRepo(t, "mkdir -p a/b; commit; git worktree add -q ../linked; git init -q a/nested")
	linked := filepath.Join(filepath.Dir(r.Root), "linked")
	nested := filepath.Join(r.Root, "a", "nested")
	for dir, want := range map[string]Repo{
		filepath.Join(r.Root, "a", "b"): {r.Root, r.Root + "/.git", r.Root + "/.git"},
		nested:                          {nested, nested + "/.git", nested + "/.git"},
		linked:                          {linked, r.Root + "/.git/worktrees/linked", r.Root + "/.git"},
	} {
		if got := Around(dir); got == nil || *got != want {
			t.Errorf("around %s: %+v, want %+v", dir, got, want)
		}
	}
	if got := At(filepath.Join(r.Root, "a")); got != nil {
		t.Errorf("a subfolder is the top of %+v", got)
	}
}

func TestHeadAgreesWithGit(t *testing.T) {
	for name, c := range map[string]struct{ script, branch string }{
		"no commit":                       {"", "main"},
		"on a branch":                     {"commit; git switch -qc topic/one; commit", "topic/one"},
		"packed refs":                     {"commit; git branch a; commit; git pack-refs --all", "main"},
		"detached":                        {"commit; git switch -q --detach", ""},
		"a branch that points at another": {"commit; git symbolic-ref refs/heads/alias refs/heads/main; git symbolic-ref HEAD refs/heads/alias", "main"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, c.script)
			want := Head{Branch: c.branch, Revision: sh(t, r, "git rev-parse -q --verify HEAD || true")}
			if got := r.Head(); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestMovesChangesWhenHeadLeavesAndComesBack(t *testing.T) {
	r := newRepo(t, "commit")
	before := r.Moves(r.Head())
	if sh(t, r, "git status"); r.Moves(r.Head()) != before {
		t.Error("it changed though HEAD did not move")
	}
	if sh(t, r, "git switch -qc other; git switch -q main"); r.Moves(r.Head()) == before {
		t.Error("it did not change")
	}
}

func TestFiles(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"tracked and untracked":        {"touch b; commit; touch a", "a b"},
		"ignored, unless tracked":      {"touch a.log; commit; echo '*.log' >.gitignore; touch b.log", ".gitignore a.log"},
		"deleted":                      {"touch a b; commit; rm a", "b"},
		"outside a sparse checkout":    {"touch a b; commit; git update-index --skip-worktree a b; rm a", "b"},
		"a nested repository":          {"git init -q in; touch in/a", "in/a"},
		"a submodule":                  {"git init -q in; (cd in; touch a; commit); commit", "in/a"},
		"a submodule, not checked out": {"git init -q in; (cd in; commit); touch a; commit; rm -rf in/.git", "a"},
		"in conflict":                  {"commit; git switch -qc b; echo 1 >a; commit; git switch -q main; echo 2 >a; commit; ! git merge b", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := gittest.Must(newRepo(t, c.script).Files(t.Context())); strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %s", got, c.want)
			}
		})
	}
}

func TestStatus(t *testing.T) {
	r := newRepo(t, `echo 1 >old; echo 1 >'with space'; echo 1 >clash; commit
		git switch -qc upstream; echo 2 >clash; commit
		git switch -q main; git branch -q -u upstream; echo 3 >clash; commit; commit`)
	if gittest.Must(r.Status(t.Context())).Dirty() {
		t.Error("a clean tree is dirty")
	}
	sh(t, r, "git merge upstream || true; git mv old new; echo 2 >'with space'; mkdir d; touch d/untracked")
	got := gittest.Must(r.Status(t.Context()))
	slices.Sort(got.Modified)
	want := Status{Ahead: 2, Behind: 1, Modified: []string{"clash", "new", "old", "with space"}, Untracked: []string{"d/untracked"}}
	if !reflect.DeepEqual(got, want) || !got.Dirty() {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestShowGivesAFileAsACheckoutWould(t *testing.T) {
	r := newRepo(t, `echo 'crlf eol=crlf' >.gitattributes; printf 'a\r\n' >crlf; mkdir d; echo b >d/b; echo c >':(top)c'; commit`)
	for path, want := range map[string]string{"crlf": "a\r\n", "d/b": "b\n", ":(top)c": "c\n", "d": "", "absent": "", "cr*": ""} {
		got, found, err := r.Show(t.Context(), "HEAD", path)
		if string(got) != want || found != (want != "") || err != nil {
			t.Errorf("%s: %q, %v, %v", path, got, found, err)
		}
	}
	if _, _, err := r.Show(t.Context(), "no-such-branch", "crlf"); err == nil {
		t.Error("an unknown revision is not an error")
	}
}

func TestQuestionsAboutOnePath(t *testing.T) {
	r := newRepo(t, `echo 'a text' >.gitattributes; echo 1 >a; touch kept.log; commit; echo '*.log' >.gitignore; touch new`)
	ctx := t.Context()
	for name, c := range map[string]struct{ got, want bool }{
		"the same content is committed": {r.Committed(ctx, "a", []byte("1\n")), true},
		"so is it with CRLF":            {r.Committed(ctx, "a", []byte("1\r\n")), true},
		"other content is not":          {r.Committed(ctx, "a", []byte("2\n")), false},
		"a new file is not":             {r.Committed(ctx, "new", nil), false},
		"a committed file is tracked":   {r.Tracks(ctx, "a"), true},
		"a new file is not tracked":     {r.Tracks(ctx, "new"), false},
		"a name is not a pattern":       {r.Tracks(ctx, "*"), false},
		"a tracked file can be ignored": {r.Ignores(ctx, "kept.log"), true},
		"no rule, not ignored":          {r.Ignores(ctx, "new"), false},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v", name, c.got)
		}
	}
}

func TestIndexToCommit(t *testing.T) {
	r := newRepo(t, "")
	for variable, want := range map[string]string{
		"":                     r.Dir + "/index",
		".git/next-index-1":    r.Dir + "/next-index-1",
		r.Dir + "/index.lock":  r.Dir + "/index.lock",
		t.TempDir() + "/index": r.Dir + "/index",
	} {
		t.Setenv("GIT_INDEX_FILE", variable)
		if got := r.IndexToCommit(); got != want {
			t.Errorf("with %q: %s, want %s", variable, got, want)
		}
	}
}

func TestHiddenEditsAreRevealedInACopyOfTheIndex(t *testing.T) {
	r := newRepo(t, `touch assumed skipped sparse; commit
		git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped sparse
		echo 1 >assumed; echo 1 >skipped; rm sparse; touch -t 200101010000 .git/index`)
	runner := Runner{Repo: r, Index: filepath.Join(t.TempDir(), "index")}
	if err := CopyIndex(r.Dir+"/index", runner.Index); err != nil || gittest.Must(os.Stat(runner.Index)).ModTime().Year() != 2001 {
		t.Fatalf("the copy does not have the original's time: %v", err)
	}
	if err := runner.RevealHiddenEdits(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := gittest.Must(runner.Text(t.Context(), "diff", "--name-only")); got != "assumed\nskipped" {
		t.Errorf("git sees edits to %q", got)
	}
	if got := sh(t, r, "git diff --name-only"); got != "" {
		t.Errorf("the user's index now shows %q", got)
	}
	if err := CopyIndex(r.Dir+"/absent", runner.Index); err != nil {
		t.Errorf("with no index yet: %v", err)
	}
}
