// Package command runs an agent's shell commands, and finds out what they changed.
//
// In the sandbox (sandboxed.go) the change is held back until the gate admits it.
// Without it (unsandboxed.go) the gate previews the writes that the text shows,
// and reconciles the rest afterwards. An agent's own shell (ownshell.go) is
// treated in the same way, with the two halves in two processes. A server or a watcher
// (background.go) works on the real files, and is reconciled while it runs.
package command

import (
	"sync/atomic"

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

	unsandboxed atomic.Int32 // how many commands this process is running without the sandbox
}

// New returns the service of one repository.
func New(store *change.Store, intents *intents.Service, violations *violation.Service, enforcer *enforce.Service) *Service {
	return &Service{store: store, intents: intents, violations: violations, enforcer: enforcer}
}
