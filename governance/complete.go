package governance

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/oracle"
	"remit/internal/proof/receipt"
	"remit/internal/spec/contract"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/internal/workspace"
	"remit/trace"
)

// Completion is the answer to asking for an intent to be completed.
type Completion struct {
	Passed  bool             `json:"passed"`
	Checks  []Check          `json:"checks"`
	Receipt *receipt.Receipt `json:"receipt,omitempty"`
	Next    string           `json:"next,omitempty"`
}

// Failure returns what failed, for the monitor.
func (c *Completion) Failure() string { return failureOf(c.Checks) }

func failureOf(checks []Check) string {
	all := Examination{Checks: checks}
	return (&Examination{Checks: all.Failed()}).String()
}

// Complete runs an intent's checks, and completes it if they pass and a person
// has agreed to whatever only a person can judge.
func (w *Work) Complete(ctx context.Context, summary string) (*Completion, error) {
	r := w.Repo
	if w.Actor.Task != "" {
		return nil, r.Refuse(ctx, w.Cause, fault.New(fault.Forbidden, "a delegated agent cannot complete its intent").Then("Finish your turn: remit then checks your work."))
	}
	if err := r.startAtHead(w.Intent); err != nil {
		return nil, err
	}
	p, in, err := w.Open(ctx)
	if err != nil {
		return nil, err
	}
	ph, err := r.Phase(in)
	if err != nil {
		return nil, err
	}
	if ph != nil && ph.Name != workflow.Done && (ph.Flow.After(ph.Name) != workflow.Done || slices.Contains(ph.Rules.Checks, workflow.Approval)) {
		return nil, r.Refuse(ctx, w.Cause, ph.Refusal(in.ID+" cannot be completed"))
	}
	x, err := r.examiner(ctx, p, in)
	if err != nil {
		return nil, err
	}
	whole, err := w.examineAll(ctx, x, ph, func(pr progress) bool { return pr.Awaiting })
	if err != nil {
		return nil, err
	}
	if len(x.Failed()) > 0 {
		next, err := w.fallBack(x, ph)
		return &Completion{Checks: x.Checks, Next: next + "Fix what failed, then call complete_intent again."}, err
	}
	rec := &receipt.Receipt{Version: receipt.Version, Intent: in.ID, Summary: strings.TrimSpace(summary), Checks: x.Checks}
	listing, err := x.store.List(ctx, x.now)
	if err != nil {
		return nil, err
	}
	if rec.Content = receipt.Describe(string(x.now), listing, in.Scope()); !whole {
		rec.Content.Tree = ""
	}
	if err := w.signOff(ctx, x, ph, rec); err != nil {
		return nil, err
	}
	if err := w.issue(ctx, x, rec); err != nil {
		return nil, err
	}
	return &Completion{Passed: true, Checks: x.Checks, Receipt: rec}, nil
}

// examineAll runs the checks of completion, unless they have been run on the
// same content and that result may be reused.
func (w *Work) examineAll(ctx context.Context, x *examiner, ph *Phase, reuse func(progress) bool) (whole bool, err error) {
	plan := completionPlan(ph)
	key, err := x.key(plan)
	if err != nil {
		return false, err
	}
	pr, err := w.Repo.progress(w.Intent)
	if err != nil {
		return false, err
	}
	if pr.Last != nil && pr.LastKey == key && reuse(pr) {
		x.Examination = *pr.Last
		x.Checks = slices.DeleteFunc(x.Checks, func(c Check) bool { return c.Name == "scope" })
		return true, x.scope()
	}
	if err := x.run(ctx, plan, ph); err != nil {
		return false, err
	}
	if err := x.findWeakened(ctx, plan, pr.Red); err != nil {
		return false, err
	}
	if whole, err = x.steady(ctx); err != nil {
		return false, err
	} else if !whole {
		key = ""
	}
	if err := x.scope(); err != nil {
		return false, err
	}
	return whole, w.remember(ctx, x, "completion", key)
}

// key names the content, and all that decides how it is checked.
func (x *examiner) key(plan *workflow.Phase) (string, error) {
	contracts, err := contract.Read(x.repo.Root)
	if err != nil {
		return "", err
	}
	baseline, err := x.repo.Read(oracle.BaselineFile)
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal([]any{x.base.Tree, x.now, x.ignored, plan, x.policy.Config.Verify, x.in.Criteria, x.in.Scope(), contracts, baseline.Hash()})
	return workspace.Hash(encoded), err
}

// Unmet returns the checks that keep an intent from being completed. It
// completes nothing and asks nobody, and is quick while nothing has changed.
func (w *Work) Unmet(ctx context.Context) ([]Check, error) {
	p, in, err := w.Repo.OpenIntent(w.Intent)
	if err != nil {
		return nil, err
	}
	ph, err := w.Repo.Phase(in)
	if err != nil {
		return nil, err
	}
	if ph != nil && ph.Flow.After(ph.Name) != workflow.Done {
		return []Check{{Name: "workflow", Summary: fmt.Sprintf("%s is in phase %s. %s Then call tdflow_verify.", ph.Workflow, ph.Name, ph.Guide)}}, nil
	}
	x, err := w.Repo.examiner(ctx, p, in)
	if err != nil {
		return nil, err
	}
	_, err = w.examineAll(ctx, x, ph, func(progress) bool { return true })
	return x.Failed(), err
}

// keepSnapshots is how long uncommitted content is kept for comparisons.
const keepSnapshots = 90 * 24 * time.Hour

// issue records the receipt, and only then marks the intent as completed.
func (w *Work) issue(ctx context.Context, x *examiner, rec *receipt.Receipt) error {
	r := w.Repo
	record, err := r.recordOf(Note{Cause: w.Cause, Event: trace.Verification, Action: receipt.Action, Shared: true, Payload: Payload{"passed": true, "summary": x.summary(), "receipt": rec}})
	if err != nil {
		return err
	}
	err = r.Locked(ctx, func(writer *trace.Writer) error {
		_, in, err := r.OpenIntent(w.Intent)
		if err != nil {
			return err
		}
		if !slices.Equal(in.Criteria, x.in.Criteria) || !slices.Equal(in.Scope(), x.in.Scope()) {
			return fault.New(fault.StaleFile, "Stale File: %s was edited in %s while its checks ran.", in.ID, intent.File).Then("Call complete_intent again.")
		}
		if err := writer.Append(record); err != nil {
			return err
		}
		if err := writer.Sync(); err != nil {
			return err
		}
		return r.setStatus(writer, w.Cause, intent.Completed)
	})
	if err != nil {
		return err
	}
	rec.ID, rec.Time = record.ID, record.Timestamp
	x.store.Prune(time.Now().Add(-keepSnapshots))
	return cmp.Or(r.progresses().Delete(w.Intent), r.startTests().Delete(w.Intent))
}
