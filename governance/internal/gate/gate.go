// Package gate decides whether a change may be made. It reads no file and
// writes none: the same inputs always give the same verdict.
//
// It has three entries, one for each moment at which a change can be known:
//
//   - [Gate.Preview] takes paths whose new contents are not known yet.
//   - [Gate.Admit] takes a whole change before it lands.
//   - [Gate.Reconcile] takes a change that is already on disk.
//
// All three apply the rules in refuse.go and ask.go. Only Admit and Reconcile
// return a [Permit], and nothing can be committed without one. A [Question] for
// a person is returned as an error, so a caller that ignores it gets no permit.
package gate

import (
	"cmp"
	"slices"

	"remit/internal/fault"
	"remit/internal/spec/config"
)

// Gate holds everything that a verdict on one intent's change depends on.
type Gate struct {
	Policy *Policy
	Phase  *Phase // nil if the intent has no workflow
	// Halts are the protected files with a standing violation. While there is
	// one the rules themselves may have been altered, so nothing may change.
	Halts []string
	// Scratch holds the files that the intent created and that nobody else has
	// edited. Deleting one loses nobody's work.
	Scratch map[string]bool
	// Settled holds the files whose new content needs no second approval: the
	// ledger already has it, or a person has agreed to go back to what is committed.
	Settled map[string]bool
	// Spent is what the intent has changed since the last commit, if it has a budget.
	Spent Spending
}

// Preview judges what is known of a change beforehand. The error is a refusal
// or a [*Question]. A change that passes must still be admitted or reconciled.
//
// In observe mode it returns the refusals that it waived and that no later
// entry will see: those of a command's text.
func (g Gate) Preview(plan Plan, consent Consent) (waived []*fault.Error, err error) {
	c := g.readPlan(plan)
	if plan.Command != nil && plan.Command.PersonOnly != "" {
		return nil, g.forbidden(plan.Command) // never waived
	}
	forbidden, noSandbox := g.forbidden(plan.Command), g.sandboxRequired(plan)
	if forbidden != nil && !g.observing() {
		return nil, forbidden
	}
	if plan.MayChange() {
		if _, err := g.refuse(c); err != nil {
			return nil, err
		}
	}
	waived = present(forbidden, noSandbox, plan.Escape)
	if len(waived) > 0 && !g.observing() {
		return nil, waived[0]
	}
	return waived, g.question(c, consent)
}

// Admit judges a whole change before any of it lands. The error is a refusal or
// a [*Question].
func (g Gate) Admit(change Change, consent Consent) (*Permit, error) {
	change.Files = WithMoves(change.Files)
	c := readChange(change)
	if change.Revert { // a person's act, which no scope limits
		if refusal := g.Policy.checkProtected(c.paths()); refusal != nil {
			return nil, refusal
		}
		return g.permit(change, consent, nil), nil
	}
	waived, err := g.refuse(c)
	if err != nil {
		return nil, err
	}
	if err := g.question(c, consent); err != nil {
		return nil, err
	}
	return g.permit(change, consent, waived), nil
}

// Disallowed is a file that changed on disk, and that the gate would not have let change.
type Disallowed struct {
	File
	Code fault.Code
	// Reason is the refusal's message, or what a person should have been asked.
	Reason string
	// Committed is set for content that is only in a commit, and in no file.
	Committed bool
}

// Reconcile judges a change that is already on disk, a file at a time. It is
// too late to refuse or to ask, so each file that calls for either is
// disallowed. The permit covers the other files, and is nil if there are none.
func (g Gate) Reconcile(change Change, consent Consent) (*Permit, []Disallowed) {
	g.Halts = nil // a halt stops new changes, and must not keep one that was made off the record
	change.Files = WithMoves(change.Files)
	whole := readChange(change)
	whole.entry = reconciling
	unasked := byPath(g.unanswered(whole, consent))

	var disallowed []Disallowed
	var allowed []File
	for _, it := range whole.items {
		one := whole
		one.items, one.files = []item{it}, nil // the budget is judged below, for the files that pass
		found := Disallowed{File: it.File, Committed: it.committedOnly()}
		if _, err := g.refuse(one); err != nil {
			found.Code, found.Reason = fault.From(err).Code, err.Error()
		} else if reason := cmp.Or(unasked[it.Path], unasked[""]); reason != "" {
			found.Code, found.Reason = fault.ApprovalRequired, reason
		}
		if found.Code != "" {
			disallowed = append(disallowed, found)
		} else if it.place == workingTree {
			allowed = append(allowed, it.File)
		}
	}
	for _, f := range slices.Concat(change.Overwritten, change.DroppedStashes) {
		if reason := unasked[f.Path]; reason != "" {
			disallowed = append(disallowed, Disallowed{File: f, Code: fault.ApprovalRequired, Reason: reason})
		}
	}
	for _, f := range g.Policy.RulesIn(change.Effects) {
		if !slices.Contains(consent.Concerns, concern{otherRules, f.Path}) {
			disallowed = append(disallowed, Disallowed{File: f, Code: fault.ProtectedPath})
		}
	}
	if len(allowed) == 0 {
		return nil, disallowed
	}

	kept := Change{Cause: change.Cause, Class: change.Class, Payload: change.Payload, Uncertain: change.Uncertain, Files: withoutHalfMoves(allowed)}
	waived, err := g.refuse(readChange(kept))
	if err != nil { // each file has passed, so together they are over the budget
		for _, f := range allowed {
			disallowed = append(disallowed, Disallowed{File: f, Code: fault.From(err).Code, Reason: err.Error()})
		}
		return nil, disallowed
	}
	permit := g.permit(kept, consent, waived)
	permit.onDisk = true
	return permit, disallowed
}

func (g Gate) observing() bool { return g.Policy.Config.Mode == config.Observe }

// present returns those of the refusals that are not nil.
func present(refusals ...*fault.Error) []*fault.Error {
	return slices.DeleteFunc(refusals, func(refusal *fault.Error) bool { return refusal == nil })
}
