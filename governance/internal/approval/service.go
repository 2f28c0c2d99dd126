// Package approval is how remit asks a person for something.
//
// A [Request] is stored on disk, so that any process can show it or settle it.
// The call that needs it fails with APPROVAL_REQUIRED, and succeeds when it is
// repeated after the approval. People hear of requests through notices.
package approval

import (
	"remit/governance/internal/change"
	"remit/governance/internal/intents"
)

// Service keeps the requests of one repository.
type Service struct {
	store   *change.Store
	intents *intents.Service
}

// New returns the service of one repository.
func New(store *change.Store, intents *intents.Service) *Service {
	return &Service{store: store, intents: intents}
}
