// Package contracts runs the oracle on a repository: it checks the contracts, and
// discovers and saves new ones.
package contracts

import (
	"sync"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/setup"
	"remit/internal/oracle"
	"remit/internal/oracle/discover"
)

// Service checks one repository against its contracts.
type Service struct {
	store     *change.Store
	setup     *setup.Service
	approvals *approval.Service

	unsandboxed bool // see [Service.AllowUnsandboxed]

	once   sync.Once
	oracle *oracle.Oracle

	mu       sync.Mutex
	revision string // the commit from which proposed was drawn
	proposed *discover.Proposal
}

// New returns the service of one repository.
func New(store *change.Store, setup *setup.Service, approvals *approval.Service) *Service {
	return &Service{store: store, setup: setup, approvals: approvals}
}

// Oracle returns the working tree's oracle, which caches what it has read.
func (s *Service) Oracle() *oracle.Oracle {
	s.once.Do(func() { s.oracle = oracle.New(s.store.Workspace) })
	return s.oracle
}
