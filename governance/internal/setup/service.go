// Package setup creates the files that remit keeps in a repository.
package setup

import (
	"remit/governance/internal/change"
)

// Service sets up one repository.
type Service struct {
	store *change.Store
}

// New returns the service of one repository.
func New(store *change.Store) *Service {
	return &Service{store: store}
}
