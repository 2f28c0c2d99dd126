package worktree

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const commitAll = "git add -A; git -c user.name=t -c user.email=t@example.com commit -qm c"

// start makes a repository with a script, and a task's tree of its files.
func start(t *testing.T, script string) (w *workspace.Workspace, tree *Tree, base string) {
	dir := t.TempDir()
	gittest.Sh(t, dir, "git init -q; "+script)
	w = gittest.Must(workspace.At(dir))
	base = gittest.Must(Snapshot(t.Context(), w.Git))
	tree = At(w.Git, filepath.Join(t.TempDir(), "tsk_1"))
	if err := tree.Add(t.Context(), base); err != nil {
		t.Fatal(err)
	}
	return w, tree, base
}

func TestTreeStartsFromThePresentFilesAndLeavesNothing(t *testing.T) {
	w, tree, base := start(t, `echo a >a; echo b >b; echo c >c; echo '*.log' >.gitignore; `+commitAll+`
		echo staged >a; git add a; echo edited >a; rm b; echo new >d; echo x >x.log; git init -q nested
		printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`)
	if got := gittest.Sh(t, tree.Dir, "ls; cat a; git status --short"); got != "a\nc\nd\nedited\n" {
		t.Errorf("the tree holds %q", got)
	}
	if !tree.Intact() || gittest.Must(tree.Save(t.Context(), base, "m")) != base {
		t.Error("a fresh tree is not intact and unchanged")
	}
	state := gittest.Must(workspace.At(tree.Dir)).StateDir
	gittest.Sh(t, tree.Dir, "mkdir -p locked/in "+state+"; chmod 500 locked")
	if err := tree.Remove(); err != nil || tree.Intact() {
		t.Fatal(err)
	}
	gittest.Sh(t, w.Root, "test ! -e "+state)
	want := "MM a\n D b\n?? d\n?? nested/\n1\nstaged\n"
	if got := gittest.Sh(t, w.Root, "git status --short; git worktree list | grep -c .; git show :a"); got != want {
		t.Errorf("the user's repository is %q, want %q", got, want)
	}
	if left := gittest.Must(os.ReadDir(filepath.Dir(tree.Dir))); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestSaveIgnoresTheTreesOwnIndexAndCommits(t *testing.T) {
	w, tree, base := start(t, "echo a >a; echo b >b") // no commit yet
	gittest.Sh(t, tree.Dir, "echo 1 >a; "+commitAll+"; git update-index --assume-unchanged b; echo 2 >b; echo gitdir: /nowhere >.git")
	got := gittest.Must(Changes(t.Context(), w.Git, base, gittest.Must(tree.Save(t.Context(), base, "m"))))
	if len(got) != 2 || string(got[0].After.Data)+string(got[1].After.Data) != "1\n2\n" {
		t.Errorf("changed: %v", got)
	}
}

func TestSaveSeesEditsOfTheSameSizeInTheSameSecond(t *testing.T) {
	w, tree, base := start(t, "echo 0 >a; echo 0 >kept.log; "+commitAll+"; echo '*.log' >.gitignore")
	for _, content := range []string{"1\n", "2\n", "3\n"} {
		for _, name := range []string{"a", "kept.log"} {
			if err := os.WriteFile(filepath.Join(tree.Dir, name), []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got := gittest.Must(Changes(t.Context(), w.Git, base, gittest.Must(tree.Save(t.Context(), base, "m"))))
		if len(got) != 2 || string(got[0].After.Data) != content || string(got[1].After.Bytes()) != content {
			t.Fatalf("after writing %q: %+v", content, got)
		}
	}
}

func TestChangesRefusesWhatCannotLand(t *testing.T) {
	for script, code := range map[string]fault.Code{
		"git init -q sub; cd sub; echo a >a; " + commitAll: fault.Validation,
		"head -c 34000000 /dev/zero >big":                  fault.TooLarge,
	} {
		w, tree, base := start(t, "echo a >a; "+commitAll)
		gittest.Sh(t, tree.Dir, script)
		if _, err := Changes(t.Context(), w.Git, base, gittest.Must(tree.Save(t.Context(), base, "m"))); !fault.Is(err, code) {
			t.Errorf("%s: %v, want %s", script, err, code)
		}
	}
}

func TestShare(t *testing.T) {
	w, tree, base := start(t, `printf 'node_modules/\n.env\nout/\n' >.gitignore
		mkdir -p packages/ui node_modules/dep node_modules/@own node_modules/.cache out .venv/lib
		echo user >packages/ui/i.js; echo dep >node_modules/dep/i.js; ln -s ../../packages/ui node_modules/@own/ui
		echo key >.env; touch out/o node_modules/.cache/c .venv/lib/l; echo '*' >.venv/.gitignore; `+commitAll)
	if err := tree.Share(gittest.Must(Ignored(t.Context(), w.Git, []string{"**/node_modules", ".env", ".venv/"}))); err != nil {
		t.Fatal(err)
	}
	if gittest.Must(tree.Save(t.Context(), base, "m")) != base {
		t.Error("what is shared counts as a change")
	}
	got := gittest.Sh(t, tree.Dir, `echo task >packages/ui/i.js; cat node_modules/dep/i.js node_modules/@own/ui/i.js .env
		test -e .venv/lib/l; test ! -e out; test ! -e node_modules/.cache`)
	if got != "dep\ntask\nkey\n" {
		t.Errorf("read %q", got)
	}
	if err := tree.Remove(); err != nil {
		t.Fatal(err)
	}
	gittest.Sh(t, w.Root, "test -e node_modules/dep/i.js")
}

func TestMerge(t *testing.T) {
	const five = `printf '1\n2\n3\n4\n5\n' >f`
	const first, last = `printf 'one\n2\n3\n4\n5\n' >f`, `printf '1\n2\n3\n4\nfive\n' >f`
	type files = map[string]string
	for _, c := range []struct {
		name, before, task, user string
		want                     files // mode and content, or "gone" or "conflict"
	}{
		{"the task alone", five, first + "; echo n >n", ":", files{"f": "-rw-r--r-- one\n2\n3\n4\n5\n", "n": "---------- n\n"}},
		{"different lines", five, first, last, files{"f": "-rw-r--r-- one\n2\n3\n4\nfive\n"}},
		{"the same line", five, first, `printf 'uno\n2\n3\n4\n5\n' >f`, files{"f": "conflict"}},
		{"the same edit", five, first, first, files{}},
		{"both delete", five, "rm f", "rm f", files{}},
		{"deleted", five, "rm f", ":", files{"f": "gone"}},
		{"deletes what the user edited", five, "rm f", last, files{"f": "conflict"}},
		{"edits what the user deleted", five, first, "rm f", files{"f": "conflict"}},
		{"both create", five, "echo t >n", "echo u >n", files{"n": "conflict"}},
		{"a folder in the way", five, "echo t >n", "mkdir n; touch n/u", files{"n": "conflict"}},
		{"binary", `printf 'a\0' >f`, `printf 'b\0' >f`, `printf 'c\0' >f`, files{"f": "conflict"}},
		{"a private file stays so", five + "; chmod 600 f", first, ":", files{"f": "-rw------- one\n2\n3\n4\n5\n"}},
		{"made executable", five, "chmod +x f", last, files{"f": "-rwxr-xr-x 1\n2\n3\n4\nfive\n"}},
		{"a link", five, "ln -s f l", ":", files{"l": "Lrwxrwxrwx f"}},
		{"CRLF by attribute", `echo 'f eol=crlf' >.gitattributes; printf '1\r\n2\r\n3\r\n' >f`, `printf 'a\r\n2\r\n3\r\n' >f`,
			`printf '1\r\n2\r\nc\r\n' >f`, files{"f": "-rw-r--r-- a\r\n2\r\nc\r\n"}},
		{"CRLF that git would not write", `echo 'f text' >.gitattributes; printf '1\r\n2\r\n' >f`, `printf 'a\n2\n' >f`, ":",
			files{"f": "-rw-r--r-- a\r\n2\r\n"}},
		{"LF where git would write CRLF", "git config core.autocrlf true; " + five, `printf 'one\r\n2\r\n3\r\n4\r\n5\r\n' >f`, ":",
			files{"f": "-rw-r--r-- one\n2\n3\n4\n5\n"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			w, tree, base := start(t, "umask 022; "+c.before+"; "+commitAll)
			gittest.Sh(t, tree.Dir, c.task)
			gittest.Sh(t, w.Root, c.user)
			changes := gittest.Must(Changes(t.Context(), w.Git, base, gittest.Must(tree.Save(t.Context(), base, "m"))))
			merged, conflicts, err := Merge(t.Context(), w, changes)
			got := files{}
			for _, path := range conflicts {
				got[path] = "conflict"
			}
			for _, m := range merged {
				if got[m.Path] = "gone"; m.After != nil {
					got[m.Path] = strings.Join([]string{m.After.Mode.String(), string(m.After.Data)}, " ")
				}
			}
			if err != nil || !maps.Equal(got, c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
