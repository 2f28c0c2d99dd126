// Package guidance tells an agent what it needs to know: the context of an intent
// when it is selected, and advice when the agent seems stuck.
package guidance

import (
	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/completion"
	"remit/governance/internal/contracts"
	"remit/governance/internal/guidance/lessons"
	"remit/governance/internal/guidance/monitor"
	"remit/governance/internal/intents"
)

// Service guides the agents of one repository.
type Service struct {
	store      *change.Store
	intents    *intents.Service
	approvals  *approval.Service
	contracts  *contracts.Service
	completion *completion.Service
	lessons    *lessons.Service
	monitors   *monitor.ByIntent
}

// New returns the service of one repository.
func New(
	store *change.Store, intents *intents.Service, approvals *approval.Service, contracts *contracts.Service,
	completion *completion.Service, lessons *lessons.Service, monitors *monitor.ByIntent,
) *Service {
	return &Service{
		store: store, intents: intents, approvals: approvals, contracts: contracts,
		completion: completion, lessons: lessons, monitors: monitors,
	}
}
