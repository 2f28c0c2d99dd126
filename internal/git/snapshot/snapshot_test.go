package snapshot

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/gittest"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func open(t *testing.T, setup string) (*Store, string) {
	t.Helper()
	top := t.TempDir()
	gittest.Sh(t, top, setup)
	ws, err := workspace.At(filepath.Join(top, "here"))
	if err != nil {
		t.Fatal(err)
	}
	return Open(ws), ws.Root
}

func take(t *testing.T, s *Store) Tree {
	t.Helper()
	tree, err := s.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func changed(t *testing.T, s *Store, from Tree) string {
	t.Helper()
	paths, err := s.Changed(t.Context(), from, take(t, s))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(paths, " ")
}

func TestTake(t *testing.T) {
	for name, setup := range map[string]string{
		"no git":                "",
		"no commit":             "git init -q",
		"committed":             "git init -q; git add -A; git commit -qm a",
		"remit's folder hidden": "git init -q; echo .orchestration >>.gitignore; git add -A; git commit -qm a",
		"changes hidden":        "git init -q; git add -A; git commit -qm a; git update-index --assume-unchanged a; git update-index --skip-worktree b",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, root := open(t, "mkdir -p here/.orchestration; cd here; echo 1 >a; echo 1 >b; : >empty; echo out >.gitignore; echo 1 >.orchestration/x\n"+setup)
			start := take(t, s)
			gittest.Sh(t, root, "echo 22 >a; echo 22 >b; echo 2 >'new file'; echo 2 >out; echo 2 >.orchestration/x")
			if got := changed(t, s, start); got != "a b new file" {
				t.Errorf("changed: %s", got)
			}
			r, err := s.Reader(t.Context(), start)
			if err != nil || string(r.File("a")) != "1\n" || r.File("empty") == nil || r.File("new file") != nil || r.Err() != nil {
				t.Errorf("reading the start: %v", err)
			}
			dir := t.TempDir()
			if err := s.Export(t.Context(), start, dir); err != nil || gittest.Sh(t, dir, "cat a; ls -A") != "1\n.gitignore\na\nb\nempty\n" {
				t.Errorf("export: %v, %s", err, gittest.Sh(t, dir, "ls -A"))
			}
		})
	}
}

func TestTheRepositoryIsLeftAlone(t *testing.T) {
	s, root := open(t, "git init -q here; cd here; echo 1 >a; git add a; git commit -qm a; echo 2 >b")
	const look = "git status --short; git count-objects"
	before := gittest.Sh(t, root, look)
	tree := take(t, s)
	if after := gittest.Sh(t, root, look); after != before {
		t.Errorf("was %s, is %s", before, after)
	}
	gittest.Sh(t, root, "mkdir .orchestration; echo 1 >.orchestration/x; git add -A; git commit -qm b")
	if committed, err := s.OfCommit(t.Context(), "HEAD"); err != nil || committed != tree {
		t.Errorf("the commit is %s, the snapshot %s: %v", committed, tree, err)
	}
}

func TestWithOthers(t *testing.T) {
	const (
		theirs = "(cd ../there; git rm -q gone; echo 2 >theirs; echo end >>shared; git commit -qam theirs)\n"
		mine   = "echo 3 >mine; git commit -qam mine\n"
	)
	for name, c := range map[string]struct{ script, want string }{
		"pull":                 {theirs + "git pull -q --autostash", ""},
		"own commit":           {mine, "mine"},
		"merge":                {theirs + mine + "git pull -q --no-rebase --no-edit", "mine"},
		"rebase":               {theirs + mine + "git pull -q --rebase", "mine"},
		"own commit come back": {mine + "(cd ../there; git pull -q ../here main)\n(cd ../there; echo 2 >theirs; git commit -qam t); git pull -q", "mine"},
		"own work squashed":    {"(cd ../there; echo 2 >mine; git commit -qam squashed); git pull -q", "mine"},
		"no reflog":            {theirs + "git pull -q --autostash; rm -r .git/logs", "gone shared theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, root := open(t, "git init -q there; cd there; for f in gone theirs mine; do echo 1 >$f; done; seq 9 >shared; git add -A; git commit -qm a\n"+
				"git clone -q . ../here; cd ../here; (echo uncommitted; seq 9) >shared")
			start, revision := take(t, s), s.repo.Head().Revision
			gittest.Sh(t, root, c.script)
			base, err := s.WithOthers(t.Context(), Point{start, revision}, map[string]string{"mine": workspace.Hash([]byte("2\n"))})
			if err != nil {
				t.Fatal(err)
			}
			if got := changed(t, s, base.Tree); got != c.want {
				t.Errorf("work done here: %q, want %q", got, c.want)
			}
		})
	}
}

func TestWithOthersMergesTheirEditsIntoUncommittedOnes(t *testing.T) {
	s, root := open(t, "git init -q there; cd there; seq 9 >f; commit; git clone -q . ../here; cd ../here; (echo first; seq 9) >f")
	start := Point{take(t, s), s.repo.Head().Revision}
	gittest.Sh(t, root, "(cd ../there; echo last >>f; commit); git pull -q --autostash; echo later >>f")
	base := gittest.Must(s.WithOthers(t.Context(), start, nil))
	const want = "first\n1\n2\n3\n4\n5\n6\n7\n8\n9\nlast\n"
	if got := gittest.Must(s.Reader(t.Context(), base.Tree)).File("f"); string(got) != want || base.Revision != s.repo.Head().Revision {
		t.Errorf("the base is at %s, and has %q", base.Revision, got)
	}
}

func TestPruneDeletesOnlyOldUncommittedContent(t *testing.T) {
	s, root := open(t, "git init -q here; cd here; echo committed >a; commit; echo uncommitted >b")
	tree := take(t, s)
	gittest.Sh(t, root, "rm b")
	s.Prune(time.Now().Add(-time.Hour))
	if got := changed(t, s, tree); got != "b" {
		t.Fatalf("a recent snapshot differs in %q", got)
	}
	r := gittest.Must(s.Reader(t.Context(), tree))
	s.Prune(time.Now().Add(time.Hour))
	if string(r.File("a")) != "committed\n" || r.Err() != nil {
		t.Errorf("committed content cannot be read: %v", r.Err())
	}
	if r.File("b"); !r.Has("b") || r.Err() == nil {
		t.Error("reading deleted content is not reported as an error")
	}
}

func TestListIsWhatGitListsForTheSameCommit(t *testing.T) {
	s, root := open(t, "git init -q here; cd here; mkdir d; echo 1 >d/a; echo 2 >b; chmod +x b; ln -s b c")
	got := gittest.Must(s.List(t.Context(), take(t, s)))
	if want := gittest.Sh(t, root, "commit; git ls-tree -r -z HEAD"); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
