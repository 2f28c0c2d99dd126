package completion_test

import (
	"path/filepath"
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// newProject returns a repository whose one test passes once src/value says yes.
// Each run of the test adds a line to out/runs. fields are added to the intent
// INT-a. sh runs a script in the folder above, where the repository is "repo".
func newProject(t *testing.T, fields string) (r *governance.Repo, sh func(script string) string) {
	t.Helper()
	root := gittest.Init(t, `mkdir src .orchestration; echo out >.gitignore; echo no >src/value
echo 'test("a", () => expect(1).toBe(1))' >src/a.test.js
echo 'mkdir -p out; echo run >>out/runs; echo 1..1; grep -q yes src/value && echo ok 1 value || echo not ok 1 value' >test.sh
echo 'verify: {test: sh test.sh}' >.orchestration/config.yaml
echo 'active_intents: [{id: INT-a, name: A, status: IN_PROGRESS, owned_scope: [src], `+fields+`}]' >.orchestration/active_intents.yaml
commit`)
	r = governance.Open(gittest.Must(workspace.At(root)))
	t.Cleanup(r.Close)
	return r, func(script string) string {
		t.Helper()
		return strings.TrimSpace(gittest.Sh(t, filepath.Dir(root), script))
	}
}

// start selects INT-a, which makes the present state its start.
func start(t *testing.T, r *governance.Repo) *governance.Work {
	t.Helper()
	w := r.Work(governance.Cause{Intent: "INT-a"})
	if _, err := w.Select(t.Context()); err != nil {
		t.Fatal(err)
	}
	return w
}

func intentOf(r *governance.Repo) *intent.Intent {
	return gittest.Must(r.Policy()).Intents.Find("INT-a")
}

// wantNotCompleted checks that the intent is still open, and has no receipt.
func wantNotCompleted(t *testing.T, r *governance.Repo) {
	t.Helper()
	rec, err := r.Receipt(t.Context(), "INT-a")
	if status := intentOf(r).Status; rec != nil || err != nil || status != intent.InProgress {
		t.Fatalf("the intent is %s, with receipt %+v, %v", status, rec, err)
	}
}

// decide checks that an error asks for approval for a reason, and answers it.
func decide(t *testing.T, r *governance.Repo, asked error, reason string, approve bool) {
	t.Helper()
	if !fault.Is(asked, fault.ApprovalRequired) || !strings.Contains(asked.Error(), reason) {
		t.Fatalf("got %v, want a request for approval with %q", asked, reason)
	}
	id := fault.From(asked).Details["approval_id"].(string)
	if _, err := r.Settle(t.Context(), id, governance.Decision{Approve: approve, By: "Ada"}); err != nil {
		t.Fatal(err)
	}
}
