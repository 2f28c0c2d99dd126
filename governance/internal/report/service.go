// Package report answers questions about a repository from its ledger: audit,
// blame and status.
package report

import (
	"remit/governance/internal/change"
	"remit/governance/internal/completion"
	"remit/governance/internal/violation"
	"remit/internal/workspace"
)

// Service reports on one repository.
type Service struct {
	store      *change.Store
	violations *violation.Service
	checksOf   ChecksOf
}

// ChecksOf opens the checks of another workspace, until release is called.
type ChecksOf func(*workspace.Workspace) (checks *completion.Service, release func())

// New returns the service of one repository.
func New(store *change.Store, violations *violation.Service, checksOf ChecksOf) *Service {
	return &Service{store: store, violations: violations, checksOf: checksOf}
}
