package gate

import (
	"slices"

	"remit/internal/fault"
)

// Permit is the gate's permission to commit one change. No other package can
// make one that is valid, or alter what it covers.
type Permit struct {
	policy *Policy
	change Change
	grants []Grant
	waived []*fault.Error
	onDisk bool
}

func (g Gate) permit(change Change, consent Consent, waived []*fault.Error) *Permit {
	change.Files = slices.Clone(change.Files)
	return &Permit{policy: g.Policy, change: change, grants: slices.Clone(consent.Grants), waived: waived}
}

// Valid reports whether the gate made the permit.
func (p *Permit) Valid() bool { return p != nil && p.policy != nil }

// Policy returns the policy under which the change was judged.
func (p *Permit) Policy() *Policy { return p.policy }

// Change returns the change, with its moves marked.
func (p *Permit) Change() Change {
	change := p.change
	change.Files = slices.Clone(change.Files)
	return change
}

// Grants returns the approvals that the change rests on.
func (p *Permit) Grants() []Grant { return p.grants }

// Waived returns the refusals that observe mode let pass.
func (p *Permit) Waived() []*fault.Error { return p.waived }

// OnDisk reports whether the files have already been changed, so that only the
// record is left to write.
func (p *Permit) OnDisk() bool { return p.onDisk }
