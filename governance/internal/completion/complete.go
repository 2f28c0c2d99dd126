package completion

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/oracle"
	"remit/internal/proof/evidence"
	"remit/internal/proof/receipt"
	"remit/internal/spec/contract"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/internal/workspace"
	"remit/trace"
)

// Completion is the answer to asking for an intent to be completed.
type Completion struct {
	Passed        bool               `json:"passed"`
	Checks        []receipt.Check    `json:"checks"`
	Receipt       *receipt.Receipt   `json:"receipt,omitempty"`
	Evidence      *evidence.Evidence `json:"evidence,omitempty"`
	KnownFailures []string           `json:"known_failures,omitempty"`
	Flaky         []string           `json:"flaky,omitempty"`
	Next          string             `json:"next,omitempty"`
}

// Failure returns what failed, for the monitor.
func (c *Completion) Failure() string { return failureOf(c.Checks) }

func failureOf(checks []receipt.Check) string {
	all := Examination{Checks: checks}
	return (&Examination{Checks: all.Failed()}).String()
}

// Complete runs an intent's checks, and completes it if they pass and a person
// has agreed to whatever only a person can judge. untested is the agent's reason, if
// it has one, why the change cannot be tested.
func (s *Service) Complete(ctx context.Context, cause gate.Cause, summary, untested string) (*Completion, error) {
	if cause.Actor.Task != "" {
		refusal := fault.New(fault.Forbidden, "a delegated agent cannot complete its intent").
			Then("Finish your turn: remit then checks your work.")
		return nil, s.store.Refuse(ctx, cause, refusal)
	}
	if err := s.intents.StartAtHead(cause.Intent); err != nil {
		return nil, err
	}
	p, in, err := s.intents.Open(ctx, cause)
	if err != nil {
		return nil, err
	}
	ph, err := s.Phase(in)
	if err != nil {
		return nil, err
	}
	if !mayComplete(ph) {
		return nil, s.store.Refuse(ctx, cause, ph.Refusal(in.ID+" cannot be completed"))
	}
	x, err := s.examiner(ctx, p, in)
	if err != nil {
		return nil, err
	}
	x.mayAsk = true
	treeUnchanged, err := s.examineAll(ctx, cause, x, ph, func(pr Progress) bool {
		return pr.Awaiting || untested != "" && pr.Last.onlyProofFailed()
	})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(x.waiveProof(untested), x.checkSubmodules(ctx)); err != nil {
		return nil, err
	}
	if len(x.Failed()) > 0 {
		next, err := s.fallBack(cause, x, ph)
		next += "Fix what failed, then call complete_intent again." + x.proofAdvice()
		return &Completion{Checks: x.Checks, Evidence: x.Evidence, KnownFailures: x.KnownFailures, Flaky: x.Flaky, Next: next}, err
	}
	rec := &receipt.Receipt{Version: receipt.Version, Intent: in.ID, Summary: strings.TrimSpace(summary), Checks: x.Checks}
	rec.Evidence = x.Evidence
	rec.KnownFailures, rec.Flaky = x.KnownFailures, x.Flaky
	listing, err := x.store.List(ctx, x.now)
	if err != nil {
		return nil, err
	}
	rec.Content = receipt.Describe(string(x.now), listing, in.Scope())
	if !treeUnchanged {
		rec.Content.Tree = ""
	}
	if err := s.signOff(ctx, cause, x, ph, rec); err != nil {
		return nil, err
	}
	if err := s.issueReceipt(ctx, cause, x, rec); err != nil {
		return nil, err
	}
	return &Completion{Passed: true, Checks: x.Checks, Receipt: rec, Evidence: x.Evidence, KnownFailures: x.KnownFailures, Flaky: x.Flaky}, nil
}

// mayComplete reports whether an intent may be completed from a phase. Completion
// runs the last phase's checks, but cannot replace an approval that ends it.
func mayComplete(ph *gate.Phase) bool {
	if ph == nil || ph.Name == workflow.Done {
		return true
	}
	isLast := ph.Flow.After(ph.Name) == workflow.Done
	return isLast && !slices.Contains(ph.Rules.Checks, workflow.Approval)
}

// examineAll runs the checks of completion. It uses the last result instead if
// that was for the same content and reuse accepts it. treeUnchanged is false if
// any file changed while the checks ran.
func (s *Service) examineAll(
	ctx context.Context, cause gate.Cause, x *examiner, ph *gate.Phase, reuse func(Progress) bool,
) (treeUnchanged bool, err error) {
	plan := completionPlan(ph)
	key, err := x.key(plan)
	if err != nil {
		return false, err
	}
	pr, err := s.Progress(cause.Intent)
	if err != nil {
		return false, err
	}
	if pr.Last != nil && pr.LastKey == key && reuse(pr) {
		x.Examination = *pr.Last
		x.Checks = slices.DeleteFunc(x.Checks, func(c receipt.Check) bool { return c.Name == "scope" })
		return true, x.scope()
	}
	defer x.beginStartEarly(ctx)()
	x.startMeasuring(ctx)
	if err := x.run(ctx, plan, ph); err != nil {
		return false, err
	}
	if err := x.findWeakened(ctx, plan, pr.Red); err != nil {
		return false, err
	}
	if err := x.findWeakenedEarlier(ctx, plan); err != nil {
		return false, err
	}
	if err := x.measure(ctx); err != nil {
		return false, err
	}
	treeUnchanged, err = x.checkUnchanged(ctx)
	if err != nil {
		return false, err
	}
	if !treeUnchanged {
		key = ""
	}
	if err := x.scope(); err != nil {
		return false, err
	}
	return treeUnchanged, s.recordChecks(ctx, cause, x, "completion", key)
}

// key returns a hash of the content and of everything that decides how it is checked.
// A result can be reused while the key is the same.
func (x *examiner) key(plan *workflow.Phase) (string, error) {
	contracts, err := contract.Read(x.s.store.Root)
	if err != nil {
		return "", err
	}
	baseline, err := x.s.store.Read(oracle.BaselineFile)
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal([]any{
		x.base.Tree, x.now, x.ignored, plan, x.policy.Config.Verify, x.in.Criteria, x.in.Scope(), contracts, baseline.Hash(),
		x.policy.Config.Proof,
	})
	return workspace.Hash(encoded), err
}

// Unmet returns the checks that keep an intent from being completed. It
// completes nothing and asks nobody, and is quick while nothing has changed.
func (s *Service) Unmet(ctx context.Context, cause gate.Cause) ([]receipt.Check, error) {
	p, in, err := s.store.OpenIntent(cause.Intent)
	if err != nil {
		return nil, err
	}
	ph, err := s.Phase(in)
	if err != nil {
		return nil, err
	}
	if ph != nil && ph.Flow.After(ph.Name) != workflow.Done {
		summary := fmt.Sprintf("%s is in phase %s. %s Then call tdflow_verify.", ph.Workflow, ph.Name, ph.Guide)
		return []receipt.Check{{Name: "workflow", Summary: summary}}, nil
	}
	x, err := s.examiner(ctx, p, in)
	if err != nil {
		return nil, err
	}
	_, err = s.examineAll(ctx, cause, x, ph, func(Progress) bool { return true })
	return x.Failed(), err
}

// keepSnapshots is how long uncommitted content is kept for comparisons.
const keepSnapshots = 90 * 24 * time.Hour

// issueReceipt records the receipt, and only then marks the intent as completed.
func (s *Service) issueReceipt(ctx context.Context, cause gate.Cause, x *examiner, rec *receipt.Receipt) error {
	stored, err := x.withOwnChange(ctx, *rec)
	if err != nil {
		return err
	}
	record, err := s.store.NewRecord(change.Note{
		Cause: cause, Event: trace.Verification, Action: receipt.Action, Shared: true,
		Payload: gate.Payload{"passed": true, "summary": x.summary(), "receipt": stored},
	})
	if err != nil {
		return err
	}
	err = s.store.Locked(ctx, func(writer *trace.Writer) error {
		_, in, err := s.store.OpenIntent(cause.Intent)
		if err != nil {
			return err
		}
		if !slices.Equal(in.Criteria, x.in.Criteria) || !slices.Equal(in.Scope(), x.in.Scope()) {
			return fault.New(fault.StaleFile, "Stale File: %s was edited while its checks ran.", in.ID).Then("Call complete_intent again.")
		}
		if err := writer.Append(record); err != nil {
			return err
		}
		if err := writer.Sync(); err != nil {
			return err
		}
		if in.Standing { // it stays open, and its next receipt is for what changes from here on
			return cmp.Or(s.intents.ForgetStart(in.ID), s.intents.KeepStart(ctx, in.ID))
		}
		return s.intents.SetStatusLocked(writer, cause, intent.Completed)
	})
	if err != nil {
		return err
	}
	rec.ID, rec.Time = record.ID, record.Timestamp
	x.store.Prune(time.Now().Add(-keepSnapshots))
	return cmp.Or(s.progressTable().Delete(cause.Intent), s.reviewed().Put(reviewedKey, record.Timestamp), s.pruneRuns(), s.approvals.EndWithIntents())
}
