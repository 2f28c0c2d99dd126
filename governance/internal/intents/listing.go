package intents

import "remit/internal/spec/intent"

// Listing is the declared intents at a glance.
type Listing struct {
	Intents []Listed `json:"intents"`
	// Default is the intent under which a change is made if none is selected.
	Default  string   `json:"default_intent,omitempty"`
	Warnings []string `json:"warnings"`
}

// Listed is one intent in a listing.
type Listed struct {
	ID         string        `json:"id"`
	Name       string        `json:"name"`
	Status     intent.Status `json:"status"`
	Declared   string        `json:"declared_status,omitempty"`
	OwnedScope []string      `json:"owned_scope"`
	Forbidden  []string      `json:"forbidden,omitempty"`
	Open       bool          `json:"open"`
	Closed     string        `json:"not_open_because,omitempty"`
}

// ListIntents returns the intents, and what remit does not act on in their files.
func (s *Service) ListIntents() (Listing, error) {
	p, err := s.store.Policy()
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Intents: []Listed{}, Default: p.Config.DefaultIntent, Warnings: p.Warnings()}
	for _, in := range p.Intents.Intents {
		why := p.Closed(in)
		listing.Intents = append(listing.Intents, Listed{in.ID, in.Name, in.Status, in.Declared, in.OwnedScope, in.Forbidden, why == "", why})
	}
	if !s.store.Governed() {
		listing.Warnings = append(listing.Warnings,
			"remit is not set up here. Reading works, and the first intent that a person approves or adds sets it up.")
	}
	return listing, nil
}
