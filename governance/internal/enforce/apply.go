package enforce

import (
	"cmp"
	"context"
	"errors"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/oracle"
	"remit/trace"
)

// Outcome is a change that was made and recorded.
type Outcome struct {
	TraceID    string             `json:"trace_id"`
	Class      string             `json:"mutation_class"`
	Violations []oracle.Violation `json:"violations"`         // of the contracts, brought by this change
	Warnings   []string           `json:"warnings,omitempty"` // what observe mode let pass, and checks that could not run
}

// Steps are what a door does inside [Service.Apply], while no other change can
// be made. Either may be nil.
type Steps struct {
	// Fill sets the contents of the change's files, once their paths have passed.
	Fill func(*gate.Policy) error
	// Made runs once the change is made, so that the next one sees what it notes.
	Made func()
}

// Apply takes a change through the gate, makes it, and records it. Each file
// must still hold its Before. When it returns nil, files and record are on disk.
func (s *Service) Apply(ctx context.Context, c gate.Change, call *Call, steps Steps) (*Outcome, error) {
	var p *gate.Policy
	var out *Outcome
	attempt := func(w *trace.Writer) (err error) {
		// Read only now: whoever had the lock before may have closed the intent.
		if p, err = s.store.Policy(); err != nil {
			return err
		}
		g, err := s.LoadGate(p, c.Intent)
		if err != nil {
			return err
		}
		if steps.Fill != nil {
			if err := fill(g, c, steps.Fill); err != nil {
				return err
			}
			steps.Fill = nil // after an approval the change must stay just what was shown
		}
		permit, err := s.withHistory(g, c).Admit(c, call.Consent)
		if _, asks := errors.AsType[*gate.Question](err); err != nil && !asks {
			return err
		}
		// Nobody is asked about a change that could not be made.
		if err := cmp.Or(s.store.CheckFiles(c.Files), err); err != nil {
			return err
		}
		if in, closed := p.Open(c.Intent); closed == nil {
			if err := s.intents.BeginLocked(ctx, w, c.Cause, in); err != nil {
				return err
			}
		}
		if out, err = s.commitPermit(w, permit); err == nil && steps.Made != nil {
			steps.Made()
		}
		return err
	}
	err := s.carryOut(ctx, c.Cause, call, func() (*gate.Policy, []gate.File) { return p, shownOf(p, c) }, func() error {
		if s.store.Governed() {
			return s.store.Locked(ctx, attempt)
		}
		return s.notGoverned() // taking the lock would make a ledger
	})
	if err != nil {
		return nil, err
	}
	return s.afterChange(ctx, c, out), nil
}

// fill completes a change unless its paths alone are refused, so that the files
// of a change that may not be made are never read.
func fill(g gate.Gate, c gate.Change, setContents func(*gate.Policy) error) error {
	plan := gate.Plan{Cause: c.Cause}
	for _, f := range c.Files {
		plan.Targets = append(plan.Targets, gate.Target{Path: f.Path})
	}
	_, err := g.Preview(plan, gate.Consent{})
	if _, asks := errors.AsType[*gate.Question](err); err != nil && !asks { // Admit asks, with the diff to show
		return err
	}
	return setContents(g.Policy)
}

func (s *Service) notGoverned() error {
	p, err := s.store.Policy()
	if err == nil {
		_, err = s.LoadGate(p, "")
	}
	return cmp.Or(err, errors.New("remit was set up in this repository just now; repeat the call"))
}

func (s *Service) commitPermit(w *trace.Writer, permit *gate.Permit) (*Outcome, error) {
	record, err := s.store.Commit(w, permit)
	if err != nil {
		return nil, err
	}
	out := &Outcome{TraceID: record.ID, Class: record.MutationClass, Warnings: Waived(permit.Waived())}
	first, err := s.spend(permit.Policy(), permit.Change())
	// Nothing else would tell an agent that small fixes need a receipt too, since it has selected no intent.
	if id := permit.Change().Intent; first && id == permit.Policy().Config.DefaultIntent {
		out.Warnings = append(out.Warnings, "This is recorded under "+id+". Call complete_intent before you commit, so that it is checked and gets a receipt.")
	}
	if err != nil {
		out.Warnings = append(out.Warnings, "The change was made, but could not be counted against the budget: "+err.Error())
	}
	return out, nil
}

// Waived words the refusals that observe mode let pass.
func Waived(refusals []*fault.Error) (warnings []string) {
	for _, refusal := range refusals {
		warnings = append(warnings, "Observe mode let this pass: "+refusal.Message)
	}
	return warnings
}
