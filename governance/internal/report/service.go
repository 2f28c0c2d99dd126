// Package report answers questions about a repository from its ledger: audit,
// blame and status.
package report

import (
	"remit/governance/internal/change"
	"remit/governance/internal/violation"
)

// Service reports on one repository.
type Service struct {
	store      *change.Store
	violations *violation.Service
}

// New returns the service of one repository.
func New(store *change.Store, violations *violation.Service) *Service {
	return &Service{store: store, violations: violations}
}
