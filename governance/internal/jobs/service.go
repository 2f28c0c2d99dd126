// Package jobs lets a call go on after its client has stopped waiting, and keeps
// its result for any process to read.
package jobs

import (
	"remit/governance/internal/change"
)

// Service keeps the jobs of one repository.
type Service struct {
	store *change.Store
}

// New returns the service of one repository.
func New(store *change.Store) *Service {
	return &Service{store: store}
}
