// Package lessons records what agents have learnt, for one repository or for all
// of a user's, and finds the lessons that concern a scope.
package lessons

import (
	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/intents"
)

// Service keeps the lessons of one repository.
type Service struct {
	store     *change.Store
	intents   *intents.Service
	approvals *approval.Service
}

// New returns the service of one repository.
func New(store *change.Store, intents *intents.Service, approvals *approval.Service) *Service {
	return &Service{store: store, intents: intents, approvals: approvals}
}
