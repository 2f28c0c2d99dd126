package worktree

import (
	"slices"
	"testing"

	"remit/internal/testing/gittest"
)

func TestEditsHiddenFromGitReachATaskButAreNotSent(t *testing.T) {
	w, tree, _ := start(t, `for f in a b both sparse; do echo 0 >$f; done; `+commitAll+`
		git update-index --assume-unchanged a both; git update-index --skip-worktree b both sparse
		echo 1 >a; echo 2 >b; echo 3 >both; rm sparse`)
	if got := gittest.Sh(t, tree.Dir, "cat a b both sparse"); got != "1\n2\n3\n0\n" {
		t.Errorf("the tree holds %q", got)
	}
	if gittest.Must(SnapshotToSend(t.Context(), w.Git)) != w.Git.Head().Revision {
		t.Error("hidden edits would be sent")
	}
	if got := gittest.Sh(t, w.Root, "git ls-files -v"); got != "h a\nS b\ns both\nS sparse\n" {
		t.Errorf("the user's index is %q", got)
	}
}

func TestSaveSeesEditsDespiteIgnoreStat(t *testing.T) {
	w, tree, base := start(t, "git config core.ignoreStat true; echo a >a; "+commitAll)
	gittest.Sh(t, tree.Dir, "echo edited >a")
	if got := gittest.Must(Changes(t.Context(), w.Git, base, gittest.Must(tree.Save(t.Context(), base, "m")))); len(got) != 1 {
		t.Errorf("changed: %v", got)
	}
}

func TestInheritedSettingsDoNotTurnHooksBackOn(t *testing.T) {
	hooks := t.TempDir()
	gittest.Sh(t, hooks, `printf '#!/bin/sh\ntouch "%s/ran"\n' "$PWD" >post-index-change; chmod +x post-index-change`)
	t.Setenv("GIT_CONFIG_PARAMETERS", "'core.hooksPath="+hooks+"'")
	start(t, "echo a >a")
	gittest.Sh(t, hooks, "test ! -e ran")
}

func TestUncommittedListsAddedAndChangedFiles(t *testing.T) {
	for script, want := range map[string][]string{
		"touch a b": {"a", "b"},
		"touch same gone changed; commit; rm gone; echo 1 >changed; touch new": {"changed", "new"},
	} {
		w, _, base := start(t, script)
		if got := gittest.Must(Uncommitted(t.Context(), w.Git, base)); !slices.Equal(got, want) {
			t.Errorf("after %s: %q", script, got)
		}
	}
}
