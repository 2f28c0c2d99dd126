// Package completion decides whether an intent's work is done.
//
// An examiner (examine.go) runs the checks on one snapshot of a working tree, and
// compares it with the intent's start to find weakened tests. evidence.go
// measures whether the change is tested. [Service.Verify]
// uses it to end a phase, and [Service.Complete] to issue a receipt, after a
// person has signed off whatever no check can decide. [Progress] is what is kept
// from one such call to the next.
package completion

import (
	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/contracts"
	"remit/governance/internal/guidance/lessons"
	"remit/governance/internal/intents"
	"remit/governance/internal/violation"
)

// Service runs the checks of one repository.
type Service struct {
	store      *change.Store
	intents    *intents.Service
	approvals  *approval.Service
	violations *violation.Service
	contracts  *contracts.Service
	lessons    *lessons.Service
}

// New returns the service of one repository.
func New(
	store *change.Store, intents *intents.Service, approvals *approval.Service,
	violations *violation.Service, contracts *contracts.Service, lessons *lessons.Service,
) *Service {
	return &Service{store: store, intents: intents, approvals: approvals, violations: violations, contracts: contracts, lessons: lessons}
}
