package history

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"remit/internal/git"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// project has the branches main, side, which merges cleanly into it, and clash,
// which does not.
const project = `seq 20 >both; echo a >a; commit start
	git switch -qc side; seq 0 20 >both; echo s >s; commit side
	git switch -qc clash main; echo clash >>both; commit clash
	git switch -q main; echo main >>both; commit main
`

// observe returns the repository's refs, and the files at the top of its working tree.
func observe(t *testing.T, ws *workspace.Workspace) (State, map[string]*workspace.Content) {
	files := map[string]*workspace.Content{}
	for _, e := range gittest.Must(os.ReadDir(ws.Root)) {
		if !e.IsDir() {
			files[e.Name()] = gittest.Must(ws.Read(e.Name()))
		}
	}
	refs := gittest.Must(ws.Git.Run(t.Context(), ListRefs()...))
	return gittest.Must(Read(ws.Git, refs, os.ReadFile)), files
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ name, setup, script, fromCommits, onlyCommitted string }{
		{"an edit that is committed", "", "echo x >a; commit", "", ""},
		{"a commit of earlier work", "echo x >a", "commit", "", ""},
		{"a commit through a filter", "git config filter.up.clean 'tr a-z A-Z'; echo 'a filter=up' >.gitattributes; echo x >a", "commit", "", ""},
		{"a commit left on another branch", "", "git switch -qc n; echo x >a; commit; git switch -q main", "", "a"},
		{"a mode changed only in the index", "", "git update-index --chmod=+x a; git commit -qm x", "", "a"},
		{"a switch", "", "git switch -q side", "both s", ""},
		{"a switch and an edit", "", "git switch -q side; echo x >>s", "both", ""},
		{"a switch and a change of mode", "", "git switch -q side; chmod +x both", "s", ""},
		{"a switch that renames", "git switch -qc n; git mv both moved; commit; git switch -q main", "git switch -q n", "both moved", ""},
		{"a merge", "", "git merge -q side -m m", "both s", ""},
		{"a merge with a line added", "", "git merge -q --no-commit side; echo x >>both; commit", "s", ""},
		{"a merge into a renamed file", "git mv both moved; commit", "git merge -q side -m m", "moved s", ""},
		{"a conflict", "", "! git merge clash", "both", ""},
		{"an abort", "! git merge clash", "git merge --abort", "both", ""},
		{"a cherry-pick", "", "git cherry-pick side", "both s", ""},
		{"a stash", "echo x >a; echo u >u", "git stash -qu", "a u", ""},
		{"a stash popped", "echo x >a; echo u >u; git stash -qu", "git stash pop -q", "a u", ""},
		{"a file with a newline in its name", "git switch -qc n; echo x >'p\nq'; commit; git switch -q main", "git switch -q n", "p\nq", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			ws := gittest.Must(workspace.At(gittest.Init(t, project+c.setup)))
			before, old := observe(t, ws)
			gittest.Sh(t, ws.Root, c.script)
			after, now := observe(t, ws)
			move := Move{Before: before, After: after, Present: ws.Read, Theirs: func(string) bool { return false }}
			paths := maps.Clone(old)
			maps.Copy(paths, now)
			for path := range paths {
				if !old[path].Same(now[path]) {
					move.Files = append(move.Files, File{path, old[path], now[path]})
				}
			}
			objects := Open(t.Context(), ws.Git, "")
			defer objects.Close()
			verdict := gittest.Must(objects.Compare(move))
			if got := strings.Join(slices.Sorted(maps.Keys(verdict.FromCommits)), " "); got != c.fromCommits {
				t.Errorf("from existing commits: %q, want %q", got, c.fromCommits)
			}
			var committed []string
			for _, f := range verdict.Committed {
				committed = append(committed, f.Path)
			}
			if got := strings.Join(committed, " "); got != c.onlyCommitted {
				t.Errorf("only in new commits: %q, want %q", got, c.onlyCommitted)
			}
		})
	}
}

func TestStoredIgnoresReplacementsAndFilters(t *testing.T) {
	repo := git.At(gittest.Init(t, `echo 'c eol=crlf' >.gitattributes; echo real >a; echo substitute >b; printf 'c\r\n' >c; commit
		git replace $(git rev-parse HEAD:a HEAD:b)`))
	objects := Open(t.Context(), repo, "")
	defer objects.Close()
	for path, want := range map[string]string{"a": "real\n", "c": "c\n", "absent": ""} {
		if got := gittest.Must(objects.Stored("HEAD", path)); string(got.Bytes()) != want {
			t.Errorf("%s is stored as %q", path, got.Bytes())
		}
	}
	if got := gittest.Must(objects.CheckedOut("HEAD", "c")); string(got) != "c\r\n" {
		t.Errorf("c is checked out as %q", got)
	}
}

func TestLargeFilesCompareByTheirHash(t *testing.T) {
	data := make([]byte, workspace.MaxFileBytes+1)
	read := func() *workspace.Content {
		return gittest.Must(ReadUpTo(0, bytes.NewReader(data), int64(len(data)), 0o644))
	}
	first, again := read(), read()
	data[len(data)-1] = 1
	if len(first.Data) > 100 || !first.Same(again) || first.Same(read()) {
		t.Errorf("a large file is read as %.100q", first.Data)
	}
}
