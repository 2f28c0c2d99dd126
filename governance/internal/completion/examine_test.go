package completion_test

import (
	"os"
	"testing"

	"remit/governance"
	"remit/internal/proof/weakening"
)

func TestExamineAnotherWorktree(t *testing.T) {
	r, sh := newProject(t, "")
	root := sh("git -C repo worktree add -q --detach ../task; cd task; pwd -P")
	e, err := r.Examine(t.Context(), "INT-a", root, r.Head().Revision, "HEAD")
	if err != nil || len(e.Failed()) != 1 || !e.Tested {
		t.Fatalf("got %v, %v", e, err)
	}
	sh("echo yes >task/src/value; rm task/src/a.test.js; git -C task -c user.name=a -c user.email=a@example.com commit -qam work")
	if e, err = r.Examine(t.Context(), "INT-a", root, r.Head().Revision, "HEAD"); err != nil || len(e.Failed()) != 0 || len(e.Weakened) != 1 || e.Weakened[0].Kind != weakening.Removed {
		t.Fatalf("got %+v, %v", e, err)
	}
	if _, err := os.Stat(r.Ledger.Path()); err == nil || sh("git -C repo status --short; git -C task status --short .orchestration") != "" {
		t.Error("something was recorded")
	}
}

func TestUnmetRunsOnlyAfterAChange(t *testing.T) {
	r, sh := newProject(t, "")
	w := r.Work(governance.Cause{Intent: "INT-a"})
	for _, step := range []struct {
		change, runs string
		unmet        int
	}{{"", "2", 1}, {"", "2", 1}, {"echo yes >repo/src/value", "3", 0}, {"", "3", 0}} { // a failing command runs twice
		sh(step.change)
		unmet, err := w.Unmet(t.Context())
		if runs := sh("grep -c run repo/out/runs"); err != nil || len(unmet) != step.unmet || runs != step.runs {
			t.Fatalf("%+v: %v after %s runs, %v", step, unmet, runs, err)
		}
	}
}
