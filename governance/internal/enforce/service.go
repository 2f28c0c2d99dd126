// Package enforce carries out the gate's verdicts. It is the only caller of the
// gate for an agent's changes, so every door gets the same treatment.
//
// It has a method for each of the gate's entries. [Service.Preview] and
// [Service.Admit] record a refusal or ask a person, both through carryOut.
// [Service.Apply] is Admit under the lock, followed by the commit.
// [Service.Reconcile] records what was allowed, and leaves standing violations.
package enforce

import (
	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/completion"
	"remit/governance/internal/contracts"
	"remit/governance/internal/guidance/monitor"
	"remit/governance/internal/intents"
	"remit/governance/internal/violation"
)

// Service enforces the policy of one repository.
type Service struct {
	store      *change.Store
	intents    *intents.Service
	approvals  *approval.Service
	violations *violation.Service
	contracts  *contracts.Service
	completion *completion.Service
	monitors   *monitor.ByIntent
}

// New returns the service of one repository.
func New(store *change.Store, intents *intents.Service, approvals *approval.Service, violations *violation.Service, contracts *contracts.Service, completion *completion.Service, monitors *monitor.ByIntent) *Service {
	return &Service{store: store, intents: intents, approvals: approvals, violations: violations, contracts: contracts, completion: completion, monitors: monitors}
}
