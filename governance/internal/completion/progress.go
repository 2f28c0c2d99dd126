package completion

import (
	"cmp"
	"context"
	"errors"
	"time"

	"remit/governance/internal/approval"
	"remit/governance/internal/gate"

	"remit/internal/fault"
	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/workspace/state"
	"remit/trace"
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

// forget drops an intent's start and progress, so that it can begin again.
func (s *Service) forget(id string) error {
	return errors.Join(s.progressTable().Delete(id), s.intents.ForgetStart(id))
}

// Health is how the work under an intent is going.
type Health struct {
	State   string          `json:"state"` // unchecked, passing, failing or stuck
	Cause   string          `json:"cause,omitempty"`
	Checks  []receipt.Check `json:"checks,omitempty"`  // those that were run last
	History []string        `json:"history,omitempty"` // newest first
}

// Health returns how an intent's checks last ended, and whether its agent is stuck.
func (s *Service) Health(id string) (Health, error) {
	pr, err := s.Progress(id)
	h := Health{State: "unchecked", History: pr.History}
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

// Reopen lets a person open an intent for work again. A completed intent takes the
// present state as its new start, and so does any other if afresh is set.
func (s *Service) Reopen(ctx context.Context, cause gate.Cause, afresh bool) error {
	if err := approval.PersonOnly("reopen an intent"); err != nil {
		return err
	}
	p, err := s.store.Policy()
	if err != nil {
		return err
	}
	in := p.Intents.Find(cause.Intent)
	switch {
	case in == nil:
		return fault.New(fault.NotFound, "there is no intent %.100q", cause.Intent).Then("`remit intent list` shows them.")
	case in.Closed() == "" && !afresh:
		return fault.New(fault.Validation, "%s is already %s", in.ID, in.Status).Then("With --afresh it starts again from the present state.")
	}
	return s.store.Locked(ctx, func(writer *trace.Writer) error {
		if afresh || in.Status == intent.Completed {
			if err := cmp.Or(s.forget(in.ID), s.intents.KeepStart(ctx, in.ID)); err != nil {
				return err
			}
		}
		if err := s.Advance(in.ID, func(pr *Progress) { pr.Stuck = "" }); err != nil {
			return err
		}
		return s.intents.SetStatusLocked(writer, cause, intent.InProgress)
	})
}
