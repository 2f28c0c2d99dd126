package governance

import (
	"cmp"
	"context"
	"errors"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/trace"
)

// Outcome is a change that was made and recorded.
type Outcome struct {
	TraceID    string      `json:"trace_id"`
	Class      string      `json:"mutation_class"`
	Violations []Violation `json:"violations"`         // of the contracts, brought by this change
	Warnings   []string    `json:"warnings,omitempty"` // what observe mode let pass, and checks that could not run
}

// Steps are what a door does inside [Repo.ApplyChange], while no other change can
// be made. Either may be nil.
type Steps struct {
	// Fill sets the contents of the change's files, once their paths have passed.
	Fill func(*Policy) error
	// Made runs once the change is made, so that the next one sees what it notes.
	Made func()
}

// ApplyChange takes a change through the gate, makes it, and records it. Each file
// must still hold its Before. When it returns nil, files and record are on disk.
func (r *Repo) ApplyChange(ctx context.Context, c gate.Change, call *Call, steps Steps) (*Outcome, error) {
	var p *Policy
	var out *Outcome
	attempt := func(w *trace.Writer) (err error) {
		// Read only now: whoever had the lock before may have closed the intent.
		if p, err = r.Policy(); err != nil {
			return err
		}
		g, err := r.LoadGate(p, c.Intent)
		if err != nil {
			return err
		}
		if steps.Fill != nil {
			if err := fill(g, c, steps.Fill); err != nil {
				return err
			}
			steps.Fill = nil // after an approval the change must stay just what was shown
		}
		g.Scratch = r.ScratchFiles(c.Intent, gate.Deleted(c.Files))
		permit, err := g.Admit(c, call.Consent)
		if _, asks := errors.AsType[*gate.Question](err); err != nil && !asks {
			return err
		}
		// Nobody is asked about a change that could not be made.
		if err := cmp.Or(r.CheckFiles(c.Files), err); err != nil {
			return err
		}
		if in, closed := p.Open(c.Intent); closed == nil {
			if err := r.BeginLocked(ctx, w, c.Cause, in); err != nil {
				return err
			}
		}
		if out, err = r.commitPermit(w, permit); err == nil && steps.Made != nil {
			steps.Made()
		}
		return err
	}
	err := r.carryOut(ctx, c.Cause, call, func() (*Policy, []FileChange) { return p, shownOf(p, c) }, func() error {
		if r.Governed() {
			return r.Locked(ctx, attempt)
		}
		return r.notGoverned() // taking the lock would make a ledger
	})
	if err != nil {
		return nil, err
	}
	return r.review(ctx, c, out), nil
}

// fill completes a change unless its paths alone are refused, so that the files
// of a change that may not be made are never read.
func fill(g gate.Gate, c gate.Change, setContents func(*Policy) error) error {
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

func (r *Repo) notGoverned() error {
	p, err := r.Policy()
	if err == nil {
		_, err = r.LoadGate(p, "")
	}
	return cmp.Or(err, errors.New("remit was set up in this repository just now; repeat the call"))
}

func (r *Repo) commitPermit(w *trace.Writer, permit *gate.Permit) (*Outcome, error) {
	record, err := r.Commit(w, permit)
	if err != nil {
		return nil, err
	}
	return &Outcome{TraceID: record.ID, Class: record.MutationClass, Warnings: Waived(permit.Waived())}, nil
}

// Waived words the refusals that observe mode let pass.
func Waived(refusals []*fault.Error) (warnings []string) {
	for _, refusal := range refusals {
		warnings = append(warnings, "Observe mode let this pass: "+refusal.Message)
	}
	return warnings
}
