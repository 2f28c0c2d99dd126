package completion

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/proof/receipt"
	"remit/internal/spec/workflow"
	"remit/internal/text/words"
	"remit/trace"
)

// Verification is the answer to running the checks that end a phase.
type Verification struct {
	Passed    bool            `json:"passed"`
	Phase     string          `json:"phase"`
	NextPhase string          `json:"next_phase"` // the phase that the intent is in now
	Checks    []receipt.Check `json:"checks"`
	Next      string          `json:"next"`
}

// Failure returns what failed, for the monitor.
func (v *Verification) Failure() string { return failureOf(v.Checks) }

// Verify runs the checks that end the intent's phase, and moves on if they
// pass. Given another phase's name, it runs that one's and stays where it is.
// An intent with no workflow can try the checks of completion, or of a phase of tdflow.
func (s *Service) Verify(ctx context.Context, cause gate.Cause, name string) (*Verification, error) {
	if err := s.intents.StartAtHead(cause.Intent); err != nil {
		return nil, err
	}
	p, in, err := s.intents.Open(ctx, cause)
	if err != nil {
		return nil, err
	}
	now, err := s.Phase(in)
	if err != nil {
		return nil, err
	}
	ph, err := s.phaseNamed(in, now, name)
	if err != nil {
		return nil, err
	}
	x, err := s.examiner(ctx, p, in)
	if err != nil {
		return nil, err
	}
	if ph == nil {
		_, err := s.examineAll(ctx, cause, x, nil, func(Progress) bool { return false })
		next := in.ID + " has no workflow, so these are the checks of complete_intent. Call it when the work is done."
		if !x.Tested {
			next += " Nothing here checks the work itself, so it will ask a person."
		}
		return &Verification{Passed: x.Tested && len(x.Failed()) == 0, Checks: x.Checks, Next: next}, err
	}
	current := now != nil && now.Name == ph.Name
	x.mayAsk = current
	if err := x.run(ctx, ph.Rules, ph); err != nil {
		return nil, err
	}
	if current {
		if err := x.checkPhaseWrites(ctx, ph); err != nil {
			return nil, err
		}
	}
	asks := slices.Contains(ph.Rules.Checks, workflow.Approval)
	if len(x.Checks) == 0 && !asks {
		x.note(receipt.Check{Name: "phase", Summary: "none of this phase's checks is set up; a person must add them under verify in the config"})
	}
	if _, err := x.checkUnchanged(ctx); err != nil {
		return nil, err
	}
	if err := s.askAboutFailures(ctx, cause, x); err != nil {
		return nil, err
	}
	if asks && current && len(x.Failed()) == 0 {
		if err := s.approvePhase(ctx, cause, x, ph); err != nil {
			return nil, err
		}
	}
	if err := s.recordChecks(ctx, cause, x, "phase "+ph.Name, ""); err != nil {
		return nil, err
	}
	v := &Verification{
		Passed: len(x.Checks) > 0 && len(x.Failed()) == 0, Phase: ph.Name, NextPhase: ph.Name,
		Checks: append([]receipt.Check{}, x.Checks...),
	}
	switch {
	case !current:
		v.Next = "That is not the intent's phase, so nothing has moved."
		v.NextPhase = ""
		if now != nil {
			v.NextPhase = now.Name
		}
	case v.Passed:
		next := gate.NewPhase(ph.Flow, in.ID, ph.Flow.After(ph.Name))
		v.NextPhase, v.Next = next.Name, next.Guide
		if next.Name != workflow.Done {
			v.Next = fmt.Sprintf("Phase %s may write %s. %s Then call tdflow_verify.", next.Name, next.Writes, next.Guide)
		}
		err = s.enter(cause, x, ph, next.Name)
	default:
		v.Next, err = s.fallBack(cause, x, ph)
		v.Next += "Fix what failed, then call tdflow_verify again."
		v.NextPhase = cmp.Or(ph.Rules.OnFail, ph.Name)
	}
	return v, err
}

// checkPhaseWrites checks that only the files that the phase may write have changed
// during it. That catches changes that bypassed the gate.
func (x *examiner) checkPhaseWrites(ctx context.Context, ph *gate.Phase) error {
	pr, err := x.s.Progress(x.in.ID)
	if err != nil {
		return err
	}
	since := x.base
	if pr.Workflow == ph.Workflow && pr.Phase == ph.Name {
		if since, err = x.withOthers(ctx, pr.Entered); err != nil {
			return err
		}
	}
	paths, before, after, err := x.between(ctx, since.Tree)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("phase %s may write %s. Undo these, or have a person accept them with `remit intent transition %s %s`",
		ph.Name, ph.Writes, x.in.ID, ph.Name)
	c := receipt.Check{Name: "writes", Summary: summary}
	for _, path := range x.inScope(paths) {
		if !ph.MayWrite(path, func() []byte { return before.File(path) }, func() []byte { return after.File(path) }) {
			c.Failures = append(c.Failures, receipt.Failure{File: path, Message: "changed during the phase"})
		}
	}
	if len(c.Failures) > 0 {
		x.note(c)
	}
	return cmp.Or(before.Err(), after.Err())
}

// recordChecks saves the results in the intent's progress and in the ledger, and
// records a lesson for each check that was fixed.
func (s *Service) recordChecks(ctx context.Context, cause gate.Cause, x *examiner, what, key string) error {
	failed := x.Failed()
	event := what + " passed"
	if len(failed) > 0 {
		event = what + ": " + words.Line(failed[0].String(), 300)
	}
	var fixed []streak
	err := s.Advance(cause.Intent, func(pr *Progress) {
		pr.Last, pr.LastKey, pr.Awaiting, pr.Rejection = &x.Examination, key, false, nil
		pr.Log(event)
		fixed = pr.updateStreaks(x)
	})
	if err != nil {
		return err
	}
	// Failures can quote source code, which the ledger must never hold.
	checks := slices.Clone(x.Checks)
	for i := range checks {
		checks[i].Failures, checks[i].Output = nil, ""
	}
	_, err = s.store.Note(ctx, change.Note{
		Cause: cause, Event: trace.Verification, Action: "checked",
		Payload: gate.Payload{"summary": what + ": " + x.summary(), "passed": len(failed) == 0, "checks": checks},
	})
	return cmp.Or(err, s.learnFrom(ctx, cause, x, fixed))
}
