package completion_test

import (
	"slices"
	"testing"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/proof/weakening"
	"remit/internal/spec/intent"
	"remit/internal/testing/gittest"
)

func TestAReceiptHoldsUntilAFileInScopeChanges(t *testing.T) {
	r, sh := newProject(t, "")
	w := start(t, r)
	sh("echo yes >repo/src/value")
	done, err := w.Complete(t.Context(), " Say yes. ")
	if err != nil || !done.Passed || done.Receipt.Summary != "Say yes." || done.Receipt.SignOff != nil {
		t.Fatalf("got %+v, %v", done, err)
	}
	if status := intentOf(r).Status; status != intent.Completed {
		t.Errorf("the intent is %s", status)
	}
	for _, step := range []struct {
		script  string
		changed []string
	}{
		{"", nil},
		{"cd repo; commit", nil},
		{"echo outside >repo/notes", nil},
		{"echo yes yes >repo/src/value", []string{"src/value"}},
		{"echo yes >repo/src/value", nil},
		{"touch repo/src/new", []string{"src/new"}},
	} {
		sh(step.script)
		proof := gittest.Must(r.Proof(t.Context(), "INT-a"))
		if proof.ID != done.Receipt.ID || proof.Holds != (step.changed == nil) || !slices.Equal(proof.Changed, step.changed) {
			t.Errorf("after %q, receipt %s %s", step.script, proof.ID, proof.Verdict())
		}
	}
}

func TestAFailingCheckGivesNoReceipt(t *testing.T) {
	for check, c := range map[string]struct{ fields, value string }{
		"test":               {"", "still no"},
		`criterion "a file"`: {"acceptance_criteria: [{text: a file, run: test -f src/file}]", "yes"},
	} {
		t.Run(check, func(t *testing.T) {
			r, sh := newProject(t, c.fields)
			sh("echo yes before >repo/src/value")
			w := start(t, r)
			sh("echo " + c.value + " >repo/src/value")
			done, err := w.Complete(t.Context(), "")
			if err != nil || done.Passed || done.Receipt != nil {
				t.Fatalf("got %+v, %v", done, err)
			}
			failed := (&governance.Examination{Checks: done.Checks}).Failed()
			if len(failed) != 1 || failed[0].Name != check {
				t.Errorf("these failed: %v", failed)
			}
			if health := gittest.Must(r.Health("INT-a")); health.State != "failing" {
				t.Errorf("the health is %+v", health)
			}
			wantNotCompleted(t, r)
		})
	}
}

func TestWeakenedTestsGoToAPerson(t *testing.T) {
	r, sh := newProject(t, "")
	w := start(t, r)
	sh("echo yes >repo/src/value; rm repo/src/a.test.js")

	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "weakened", false)
	if _, err := w.Complete(t.Context(), ""); !fault.Is(err, fault.Rejected) {
		t.Fatalf("after a rejection: %v", err)
	}
	wantNotCompleted(t, r)

	// An approval covers only the content that the person saw.
	_, err = w.Complete(t.Context(), "")
	decide(t, r, err, "weakened", true)
	sh("touch repo/src/unseen")
	_, err = w.Complete(t.Context(), "")
	wantNotCompleted(t, r)
	decide(t, r, err, "weakened", true)

	rec := gittest.Must(w.Complete(t.Context(), "")).Receipt
	if rec.SignOff == nil || rec.SignOff.By != "Ada" || len(rec.Weakened) != 1 || rec.Weakened[0].Kind != weakening.Removed {
		t.Errorf("got %+v", rec)
	}
}

func TestACriterionWithNoCommandGoesToAPerson(t *testing.T) {
	r, sh := newProject(t, "acceptance_criteria: [It reads well]")
	w := start(t, r)
	sh("echo yes >repo/src/value")
	_, err := w.Complete(t.Context(), "")
	decide(t, r, err, "It reads well", true)
	rec := gittest.Must(w.Complete(t.Context(), "")).Receipt
	if !slices.Equal(rec.SignOff.Criteria, []string{"It reads well"}) {
		t.Errorf("got %+v", rec.SignOff)
	}
}

func TestADelegatedAgentCannotComplete(t *testing.T) {
	r, sh := newProject(t, "")
	sh("echo yes >repo/src/value")
	w := r.Work(governance.Cause{Intent: "INT-a", Actor: governance.Actor{Task: "tsk_1"}})
	if _, err := w.Complete(t.Context(), ""); !fault.Is(err, fault.Forbidden) {
		t.Errorf("got %v", err)
	}
	wantNotCompleted(t, r)
}
