package worktree

import "testing"

func TestEditsHiddenFromGitReachATaskButAreNotSent(t *testing.T) {
	w, tree, _ := start(t, `for f in a b both sparse; do echo 0 >$f; done; `+commitAll+`
		git update-index --assume-unchanged a both; git update-index --skip-worktree b both sparse
		echo 1 >a; echo 2 >b; echo 3 >both; rm sparse`)
	if got := sh(t, tree.Dir, "cat a b both sparse"); got != "1\n2\n3\n0\n" {
		t.Errorf("the tree holds %q", got)
	}
	if must(SnapshotToSend(t.Context(), w.Git)) != w.Git.Head().Revision {
		t.Error("hidden edits would be sent")
	}
	if got := sh(t, w.Root, "git ls-files -v"); got != "h a\nS b\ns both\nS sparse\n" {
		t.Errorf("the user's index is %q", got)
	}
}

func TestSaveSeesEditsDespiteIgnoreStat(t *testing.T) {
	w, tree, base := start(t, "git config core.ignoreStat true; echo a >a; "+commitAll)
	sh(t, tree.Dir, "echo edited >a")
	if got := must(Changes(t.Context(), w.Git, base, must(tree.Save(t.Context(), base, "m")))); len(got) != 1 {
		t.Errorf("changed: %v", got)
	}
}
