package governance

import (
	"context"
	"log/slog"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/words"
	"remit/trace"
)

// Reconciled is what became of a change that was already on disk.
type Reconciled struct {
	*Outcome              // nil if nothing was recorded
	Recorded []FileChange // the files that the gate allowed
}

// Reconcile records the allowed part of a change that is already on disk. The
// rest becomes standing violations, and the error tells the agent of them. It
// reverts nothing, since a person may have made the change. madeBy is the
// command line, or the tool, that was running.
func (r *Repo) Reconcile(ctx context.Context, p *Policy, c gate.Change, consent gate.Consent, madeBy string) (done Reconciled, err error) {
	phase, err := r.Phase(p.Intents.Find(c.Intent))
	if err != nil {
		return done, err
	}
	if c.Files, err = r.WithoutRestored(c.Files); err != nil {
		return done, err
	}
	g := gate.Gate{Policy: p, Phase: phase, Scratch: r.ScratchFiles(c.Intent, gate.Deleted(c.Files))}
	permit, offences := g.Reconcile(c, consent)
	var allowed []FileChange
	if permit != nil {
		allowed = permit.Change().Files
	}

	// Violations first: they must stand even if the record cannot be written.
	fresh, err := r.AddBreaches(p, c.Intent, madeBy, offences, allowed)
	if err != nil {
		return done, err
	}
	var refusal error
	if len(fresh) > 0 {
		if refusal, err = r.reportBreaches(ctx, p, c.Cause, madeBy, fresh); err != nil {
			return done, err
		}
	}
	if permit == nil {
		return done, refusal
	}
	err = r.Locked(ctx, func(w *trace.Writer) (err error) {
		done.Outcome, err = r.commitPermit(w, permit)
		return err
	})
	if err != nil {
		return done, err
	}
	return Reconciled{r.review(ctx, permit.Change(), done.Outcome), allowed}, refusal
}

// reportBreaches tells the person and the ledger of new standing violations, and
// returns the error that tells the agent.
func (r *Repo) reportBreaches(ctx context.Context, p *Policy, cause Cause, madeBy string, found []Breach) (refusal *fault.Error, err error) {
	paths := words.List(BreachPaths(found))
	slog.Warn("files changed that the intent does not allow; see `remit resolve --list`", "paths", paths)
	r.Post(p, Notice{Kind: ViolationFound, ID: found[0].Path, Intent: cause.Intent, Title: paths + " changed while this ran: " + found[0].Command})
	refusal = describeBreaches(cause.Intent, found)
	note := Denial(cause, "violation", refusal)
	note.Shared = true
	note.Payload["command"] = madeBy
	_, err = r.Note(ctx, note)
	return refusal, err
}

func describeBreaches(id string, found []Breach) *fault.Error {
	const kept = "The change has been made, and remit reverts nothing, since a person may have made it."
	paths := slices.Compact(slices.Sorted(slices.Values(BreachPaths(found))))
	if halting := BreachPaths(slices.DeleteFunc(slices.Clone(found), func(b Breach) bool { return !b.Halts })); len(halting) > 0 {
		return gate.WithPaths(paths, fault.New(fault.ProtectedPath, "Protected Path: %s changed while the command ran.", words.List(halting))).With("standing", true).
			Then("%s Nothing more may be changed until a person restores it or runs `remit resolve`. Tell them.", kept)
	}
	var refusal *fault.Error
	switch first := found[0]; first.Code {
	case fault.ScopeViolation:
		refusal = gate.ScopeViolation(id, paths)
	case fault.ApprovalRequired: // that code would promise a request to wait for, and there is none
		refusal = fault.New(fault.Forbidden, "%s changed without the approval that it needs (%s).", words.List(paths), first.Reason)
	default:
		refusal = fault.New(first.Code, "%s changed while the command ran, which the intent does not allow.", words.List(paths))
	}
	return gate.WithPaths(paths, refusal).With("standing", true).
		Then("%s If it was yours, restore the file; otherwise tell the person, who can run `remit resolve`. Until then the intent cannot be completed.", kept)
}
