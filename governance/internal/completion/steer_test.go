package completion_test

import (
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/testing/gittest"
)

func askedID(t *testing.T, err error) string {
	t.Helper()
	if !fault.Is(err, fault.ApprovalRequired) {
		t.Fatalf("got %v, want a request for approval", err)
	}
	return fault.From(err).Details["approval_id"].(string)
}

func TestWorkThatIsSentBackShowsWhyUntilItIsCheckedAgain(t *testing.T) {
	r, sh := newProject(t, "acceptance_criteria: [It reads well]")
	ctx, w := t.Context(), start(t, r)
	rejection := func() string {
		if rejected := gittest.Must(r.Health("INT-a")).Rejection; rejected != nil {
			return rejected.Reason
		}
		return ""
	}
	complete := func() error { _, err := w.Complete(ctx, ""); return err }
	sh("echo yes >repo/src/value")
	older := askedID(t, complete())
	sh("echo more >repo/src/other")
	newer := askedID(t, complete())
	if q := gittest.Must(r.Request(older)); q.Status != governance.Withdrawn || !strings.Contains(q.Ended, newer) {
		t.Errorf("the request for the older content is %s (%s)", q.Status, q.Ended)
	}
	gittest.Must(r.Settle(ctx, newer, governance.Decision{Text: "Too terse"}))
	if got := rejection(); got != "Too terse" {
		t.Errorf("before the agent has heard of it, the rejection is %q", got)
	}
	if err := complete(); !fault.Is(err, fault.Rejected) || rejection() != "Too terse" {
		t.Errorf("got %v, and the rejection %q", err, rejection())
	}
	decide(t, r, complete(), "It reads well", true)
	if err := complete(); err != nil || rejection() != "" {
		t.Fatalf("got %v, and the rejection %q", err, rejection())
	}
	if err := w.Stop(ctx, "late"); !fault.Is(err, fault.StaleFile) || intentOf(r).Status != intent.Completed {
		t.Errorf("stopping a completed intent gave %v, and left it %s", err, intentOf(r).Status)
	}

	sh("echo later >repo/src/other")
	if review := gittest.Must(r.Review(ctx, "INT-a")); !review.OfReceipt || review.Proof.Holds || !strings.Contains(review.Diff, "+more\n") {
		t.Errorf("the review of the receipt is %+v", review)
	}
	if err := w.SendBack(ctx, "One\nmore thing"); err != nil || intentOf(r).Status != intent.InProgress {
		t.Fatalf("sending it back gave %v, and left it %s", err, intentOf(r).Status)
	}
	if told := w.Advise(ctx, nil, nil); !strings.HasSuffix(told, "One\nmore thing") || rejection() != "One\nmore thing" {
		t.Errorf("the agent was told %q", told)
	}
	if review := gittest.Must(r.Review(ctx, "INT-a")); review.Current || !strings.Contains(review.Diff, "+later\n") || !strings.Contains(review.Diff, "-no\n+yes\n") {
		t.Errorf("the review of the reopened work is %+v", review)
	}
}

func TestRequestsAndAlwaysEndWithTheirIntent(t *testing.T) {
	for name, closeIntent := range map[string]func(*testing.T, *governance.Work, func(string) string) error{
		"stopped": func(t *testing.T, w *governance.Work, _ func(string) string) error { return w.Stop(t.Context(), "") },
		"completed": func(t *testing.T, w *governance.Work, sh func(string) string) error {
			sh("echo yes >repo/src/value")
			_, err := w.Complete(t.Context(), "")
			return err
		},
		"closed in an editor": func(_ *testing.T, _ *governance.Work, sh func(string) string) error { //nolint:unparam // the table fixes its type
			sh("cd repo/.orchestration; sed s/IN_PROGRESS/ABANDONED/ active_intents.yaml >new; mv new active_intents.yaml")
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, sh := newProject(t, "")
			ctx, w := t.Context(), start(t, r)
			ask := func(key string) error {
				_, err := r.Require(ctx, governance.Request{Cause: w.Cause, Title: key, Key: key, Class: "change: it deletes a file"})
				return err
			}
			always := gittest.Must(r.Settle(ctx, askedID(t, ask("a")), governance.Decision{Approve: true, Always: true}))
			if err := ask("b"); err != nil || always.Covers != "deleting any file in scope under INT-a" {
				t.Fatalf("got %v under an always for %q", err, always.Covers)
			}
			_, err := w.Expand(ctx, []string{"docs"}, "")
			wider := askedID(t, err)
			if err := closeIntent(t, w, sh); err != nil {
				t.Fatal(err)
			}
			if _, err := r.Settle(ctx, wider, governance.Decision{Approve: true}); err == nil || !strings.Contains(err.Error(), "cancelled: INT-a ") {
				t.Errorf("widening a closed intent gave %v", err)
			}
			// What is asked afterwards, such as a push, waits as ever.
			if q := gittest.Must(r.Request(askedID(t, ask("push")))); q.Status != governance.Waiting || q.Class != "" {
				t.Errorf("a request after the close is %+v", q)
			}
			if err := w.Reopen(ctx, false); err != nil {
				t.Fatal(err)
			}
			askedID(t, ask("c"))
		})
	}
}
