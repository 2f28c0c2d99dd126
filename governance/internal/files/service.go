// Package files is remit's own file tools: read, list, search, write, edit, move
// and delete. It refuses a change that was planned on outdated content.
package files

import (
	"remit/governance/internal/change"
	"remit/governance/internal/enforce"
)

// Service reads and changes the files of one repository.
type Service struct {
	store    *change.Store
	enforcer *enforce.Service
}

// New returns the service of one repository.
func New(store *change.Store, enforcer *enforce.Service) *Service {
	return &Service{store: store, enforcer: enforcer}
}
