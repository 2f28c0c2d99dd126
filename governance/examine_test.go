package governance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/proof/weakening"
	"remit/internal/workspace"
)

// examined returns a repository whose one test passes once src/value says yes.
// Each run of it adds a line to out/runs.
func examined(t *testing.T) (r *Repo, sh func(script string) string) {
	t.Helper()
	top := t.TempDir()
	t.Setenv("HOME", top)
	t.Setenv("XDG_CONFIG_HOME", top)
	sh = func(script string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir = top
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.TrimSpace(string(out))
	}
	sh(`git init -q repo; cd repo; mkdir src .orchestration; echo out >.gitignore; echo no >src/value
echo 'test("a", () => expect(1).toBe(1))' >src/a.test.js
echo 'mkdir -p out; echo run >>out/runs; echo 1..1; grep -q yes src/value && echo ok 1 value || echo not ok 1 value' >test.sh
echo 'verify: {test: sh test.sh}' >.orchestration/config.yaml
echo 'active_intents: [{id: INT-a, name: A, status: IN_PROGRESS, owned_scope: [src]}]' >.orchestration/active_intents.yaml
git add -A; git -c user.name=a -c user.email=a@example.com commit -qm start`)
	ws, err := workspace.At(filepath.Join(top, "repo"))
	if err != nil {
		t.Fatal(err)
	}
	r = Open(ws)
	t.Cleanup(r.Close)
	return r, sh
}

func TestExamineAnotherWorktree(t *testing.T) {
	r, sh := examined(t)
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
	r, sh := examined(t)
	w := r.Work(Cause{Intent: "INT-a"})
	for _, step := range []struct {
		change, runs string
		unmet        int
	}{{"", "1", 1}, {"", "1", 1}, {"echo yes >repo/src/value", "2", 0}, {"", "2", 0}} {
		sh(step.change)
		unmet, err := w.Unmet(t.Context())
		if runs := sh("grep -c run repo/out/runs"); err != nil || len(unmet) != step.unmet || runs != step.runs {
			t.Fatalf("%+v: %v after %s runs, %v", step, unmet, runs, err)
		}
	}
}

func TestGuideIsDeliveredOnce(t *testing.T) {
	r, _ := examined(t)
	w := r.Work(Cause{Intent: "INT-a"})
	if err := w.Guide(t.Context(), "Try the cache."); err != nil {
		t.Fatal(err)
	}
	if first, second := w.Advise(t.Context(), nil, nil), w.Advise(t.Context(), nil, nil); !strings.HasSuffix(first, "advises: Try the cache.") || second != "" {
		t.Errorf("got %q, then %q", first, second)
	}
}
