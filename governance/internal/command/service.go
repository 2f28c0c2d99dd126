// Package command runs an agent's shell commands, and finds out what they changed.
//
// In the sandbox (sandboxed.go) the change is held back until the gate admits it.
// Without it (unsandboxed.go) the gate previews the writes that the text shows,
// and reconciles the rest afterwards. An agent's own shell (ownshell.go) is
// treated in the same way, with the two halves in two processes.
package command

import (
	"remit/governance/internal/change"
	"remit/governance/internal/enforce"
	"remit/governance/internal/intents"
	"remit/governance/internal/violation"
)

// Service runs the commands of one repository.
type Service struct {
	store      *change.Store
	intents    *intents.Service
	violations *violation.Service
	enforcer   *enforce.Service
}

// New returns the service of one repository.
func New(store *change.Store, intents *intents.Service, violations *violation.Service, enforcer *enforce.Service) *Service {
	return &Service{store: store, intents: intents, violations: violations, enforcer: enforcer}
}
