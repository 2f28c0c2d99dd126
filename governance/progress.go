package governance

import (
	"errors"
	"time"

	"remit/internal/git/snapshot"
	"remit/internal/workspace/state"
)

// progress is how far the work under an intent has come in this checkout.
type progress struct {
	Workflow string         `json:"workflow,omitempty"` // to which Phase belongs
	Phase    string         `json:"phase,omitempty"`
	Entered  snapshot.Point `json:"entered,omitzero"` // when the phase began
	// Red is when a phase last showed a test to fail. That test may be newer
	// than the intent's start, and must not be weakened either.
	Red snapshot.Point `json:"red,omitzero"`

	Last     *Examination      `json:"last,omitempty"`
	LastKey  string            `json:"last_key,omitempty"` // of the content and the checks
	Awaiting bool              `json:"awaiting,omitempty"` // Last is what a person has been asked about
	Streaks  map[string]streak `json:"streaks,omitempty"`
	Stuck    string            `json:"stuck,omitempty"`   // the monitor's last sign, until checks pass
	History  []string          `json:"history,omitempty"` // newest first
}

func (r *Repo) progresses() state.Table[progress] { return state.Of[progress](r.StateDir, "progress") }

func (r *Repo) progress(id string) (progress, error) {
	pr, _, err := r.progresses().Get(id)
	return pr, err
}

func (r *Repo) advance(id string, change func(*progress)) error {
	return r.progresses().Update(id, func(pr *progress, _ bool) error {
		change(pr)
		return nil
	})
}

const logTime = "2006-01-02 15:04 "

// log adds to what the next agent is told has been tried.
func (pr *progress) log(event string) {
	const kept = 20
	pr.History = append([]string{time.Now().UTC().Format(logTime) + event}, pr.History[:min(len(pr.History), kept-1)]...)
}

// forget drops an intent's start and progress, so that it can begin again.
func (r *Repo) forget(id string) error {
	return errors.Join(r.progresses().Delete(id), r.starts().Delete(id))
}
