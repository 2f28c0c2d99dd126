// Package intents edits the intents file for a person, and keeps the state of the
// workspace in which each intent started.
package intents

import (
	"remit/governance/internal/change"
	"remit/governance/internal/setup"
)

// Service manages the intents of one repository.
type Service struct {
	store *change.Store
	setup *setup.Service
}

// New returns the service of one repository.
func New(store *change.Store, setup *setup.Service) *Service {
	return &Service{store: store, setup: setup}
}
