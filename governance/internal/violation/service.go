// Package violation keeps standing violations: changes that the gate would have
// refused or asked about, and that were found only after they had been made.
package violation

import (
	"remit/governance/internal/approval"
	"remit/governance/internal/change"
)

// Service keeps the standing violations of one repository.
type Service struct {
	store     *change.Store
	approvals *approval.Service
}

// New returns the service of one repository.
func New(store *change.Store, approvals *approval.Service) *Service {
	return &Service{store: store, approvals: approvals}
}
