package enforce

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/governance/internal/violation"
	"remit/internal/fault"
	"remit/internal/text/words"
	"remit/trace"
)

// Reconciled is what became of a change that was already on disk.
type Reconciled struct {
	*Outcome             // nil if nothing was recorded
	Recorded []gate.File // the files that the gate allowed
}

// Reconcile records the allowed part of a change that is already on disk. The
// rest becomes standing violations, and the error tells the agent of them. It
// reverts nothing, since a person may have made the change. madeBy is the
// command line, or the tool, that was running.
func (s *Service) Reconcile(ctx context.Context, p *gate.Policy, c gate.Change, consent gate.Consent, madeBy string) (done Reconciled, err error) {
	phase, err := s.completion.Phase(p.Intents.Find(c.Intent))
	if err != nil {
		return done, err
	}
	if c.Files, err = s.violations.WithoutRestored(c.Files); err != nil {
		return done, err
	}
	spent, err := s.spending(p, c.Intent, c.Files)
	if err != nil {
		return done, err
	}
	g := s.withHistory(gate.Gate{Policy: p, Phase: phase, Spent: spent}, c)
	permit, disallowed := g.Reconcile(c, consent)
	// A person who has approved a command such as `git reset --hard` has agreed
	// that files go back to what is committed, though its text names none.
	if len(consent.Grants) > 0 && slices.Contains(c.Announced, ".") && s.store.Git != nil && len(disallowed) > 0 {
		for _, d := range disallowed {
			if d.Code == fault.ApprovalRequired && d.After != nil && !d.Committed {
				g.Settled[d.Path] = s.store.Git.Committed(ctx, d.Path, d.After.Data)
			}
		}
		permit, disallowed = g.Reconcile(c, consent)
	}
	var allowed []gate.File
	if permit != nil {
		allowed = permit.Change().Files
	}

	// Violations first: they must stand even if the record cannot be written.
	fresh, err := s.violations.AddBreaches(p, c.Intent, madeBy, disallowed, allowed)
	if err != nil {
		return done, err
	}
	var refusal error
	if len(fresh) > 0 {
		if refusal, err = s.reportBreaches(ctx, p, c.Cause, madeBy, fresh); err != nil {
			return done, err
		}
	}
	if permit == nil {
		return done, refusal
	}
	err = s.store.Locked(ctx, func(w *trace.Writer) (err error) {
		done.Outcome, err = s.commitPermit(w, permit)
		return err
	})
	if err != nil {
		return done, err
	}
	return Reconciled{s.afterChange(ctx, permit.Change(), done.Outcome), allowed}, refusal
}

// reportBreaches tells the person and the ledger of new standing violations, and
// returns the error that tells the agent.
func (s *Service) reportBreaches(ctx context.Context, p *gate.Policy, cause gate.Cause, madeBy string, found []violation.Breach) (refusal *fault.Error, err error) {
	paths := words.List(violation.BreachPaths(found))
	slog.Warn("files changed that the intent does not allow; see `remit resolve --list`", "paths", paths)
	s.approvals.Post(p, approval.Notice{Kind: approval.ViolationFound, ID: found[0].Path, Intent: cause.Intent, Title: paths + " changed while this ran: " + found[0].Command})
	refusal = describeBreaches(cause.Intent, found)
	note := change.Denial(cause, "violation", refusal)
	note.Shared = true
	note.Payload["command"] = madeBy
	_, err = s.store.Note(ctx, note)
	return refusal, err
}

func describeBreaches(id string, found []violation.Breach) *fault.Error {
	const kept = "The change has been made, and remit reverts nothing, since a person may have made it."
	paths := slices.Compact(slices.Sorted(slices.Values(violation.BreachPaths(found))))
	if halting := violation.BreachPaths(slices.DeleteFunc(slices.Clone(found), func(b violation.Breach) bool { return !b.Halts })); len(halting) > 0 {
		return gate.WithPaths(paths, fault.New(fault.ProtectedPath, "Protected Path: %s changed while the command ran.", words.List(slices.Compact(slices.Sorted(slices.Values(halting)))))).With("standing", true).
			Then("%s Nothing more may be changed until a person runs `remit resolve --restore` to put it back, or `remit resolve` to accept it. Tell them.", kept)
	}
	var refusal *fault.Error
	switch first := found[0]; first.Code {
	case fault.ScopeViolation:
		refusal = gate.ScopeViolation(id, paths)
	case fault.ApprovalRequired: // that code would promise a request to wait for, and there is none
		refusal = fault.New(fault.Forbidden, "%s changed without the approval that it needs (%s).", words.List(paths), reasonsOf(found))
	case fault.BudgetExceeded:
		refusal = fault.New(first.Code, "%s Call propose_intent for work of this size.", first.Reason)
	default:
		refusal = fault.New(first.Code, "%s changed while the command ran, which the intent does not allow. %s", words.List(paths), first.Reason)
	}
	return gate.WithPaths(paths, refusal).With("standing", true).
		Then("%s If it was yours, write the old content back, as with `git show HEAD:FILE >FILE`; otherwise tell the person, who can run `remit resolve` to accept it or `remit resolve --restore` to put it back. Until then the intent cannot be completed.", kept)
}

func reasonsOf(found []violation.Breach) string {
	const shown = 3
	var reasons []string
	for _, b := range found {
		reasons = append(reasons, b.Reason)
	}
	reasons = words.Distinct(reasons)
	return strings.Join(reasons[:min(len(reasons), shown)], "; ")
}
