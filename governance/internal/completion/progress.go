package completion

import (
	"time"

	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/workspace/state"
)

// Progress is how far the work under an intent has come in this checkout.
type Progress struct {
	Workflow string         `json:"workflow,omitempty"` // the workflow that Phase belongs to
	Phase    string         `json:"phase,omitempty"`
	Entered  snapshot.Point `json:"entered,omitzero"` // when the phase began
	// Red is when a phase last showed a test to fail. That test may be newer
	// than the intent's start, and must not be weakened either.
	Red snapshot.Point `json:"red,omitzero"`

	Last     *Examination      `json:"last,omitempty"`
	LastKey  string            `json:"last_key,omitempty"` // identifies what Last checked; see examiner.key
	Awaiting bool              `json:"awaiting,omitempty"` // a person has been asked to sign off on Last
	Streaks  map[string]streak `json:"streaks,omitempty"`
	Stuck    string            `json:"stuck,omitempty"`   // why the agent seems stuck; cleared when checks pass
	History  []string          `json:"history,omitempty"` // newest first

	Rejection *Rejection `json:"rejection,omitempty"`
}

func (s *Service) progressTable() state.Table[Progress] {
	return state.Of[Progress](s.store.StateDir, "progress")
}

// Progress returns an intent's progress, which is zero before any work.
func (s *Service) Progress(id string) (Progress, error) {
	pr, _, err := s.progressTable().Get(id)
	return pr, err
}

// Advance applies a change to an intent's stored progress, atomically.
func (s *Service) Advance(id string, change func(*Progress)) error {
	return s.progressTable().Update(id, func(pr *Progress, _ bool) error {
		change(pr)
		return nil
	})
}

// LogTime is the layout of the time that starts each line of [Progress.History].
const LogTime = "2006-01-02 15:04 "

// Log adds an event to the history, which tells the next agent what has been tried.
func (pr *Progress) Log(event string) {
	const kept = 20
	pr.History = append([]string{time.Now().UTC().Format(LogTime) + event}, pr.History[:min(len(pr.History), kept-1)]...)
}

// Health is how the work under an intent is going.
type Health struct {
	State   string          `json:"state"` // unchecked, passing, failing or stuck
	Cause   string          `json:"cause,omitempty"`
	Checks  []receipt.Check `json:"checks,omitempty"`  // those that were run last
	History []string        `json:"history,omitempty"` // newest first

	Rejection *Rejection `json:"rejection,omitempty"`
}

// Health returns how an intent's checks last ended, and whether its agent is stuck.
func (s *Service) Health(id string) (Health, error) {
	pr, err := s.Progress(id)
	h := Health{State: "unchecked", History: pr.History}
	if err == nil {
		h.Rejection, err = s.rejectionOf(id, pr)
	}
	if pr.Last != nil {
		h.State, h.Checks = "passing", pr.Last.Checks
		if failed := pr.Last.Failed(); len(failed) > 0 {
			h.State, h.Cause = "failing", failed[0].Headline()
		}
	}
	if pr.Stuck != "" {
		h.State, h.Cause = "stuck", pr.Stuck
	}
	return h, err
}
