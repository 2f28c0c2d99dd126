package governance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/internal/spec/intent"
	"remit/internal/workspace/state"
	"remit/trace"
)

// Selection is the answer to selecting an intent.
type Selection struct {
	Intent *intent.Intent `json:"intent"`
	Briefing
	Warnings []string `json:"warnings"`
}

// hold is the intents that one live connection has selected.
type hold struct {
	Connection string   `json:"connection"`
	Client     string   `json:"client,omitempty"`
	Intents    []string `json:"intents"`
}

func (r *Repo) holds() state.Table[hold] { return state.Of[hold](r.StateDir, "holds") }

// Select makes the work's intent its connection's, starts it if it was pending,
// and gathers what an agent needs to know for it.
func (w *Work) Select(ctx context.Context) (*Selection, error) {
	p, in, err := w.Open(ctx)
	if err != nil {
		return nil, err
	}
	selection := &Selection{Intent: in, Warnings: []string{}}
	if selection.Briefing, err = w.Repo.brief(ctx, p, in); err != nil {
		return nil, err
	}
	if _, err := w.Repo.Note(ctx, Note{Cause: w.Cause, Event: trace.Intent, Action: "selected"}); err != nil {
		return nil, err
	}
	if err := w.session.hold(w); err != nil {
		return nil, err
	}
	company, err := w.company(p, in)
	selection.Warnings = append(append(selection.Warnings, company...), p.Intents.WarningsAbout(in)...)
	return selection, err
}

// hold remembers a selection, and shows it to other processes.
func (s *Session) hold(w *Work) (err error) {
	if s == nil || s.Stateless {
		return nil
	}
	s.Choose(w.Repo)
	s.mu.Lock()
	defer s.mu.Unlock()
	known := slices.Contains(s.selected[w.Repo], w.Intent)
	s.selected[w.Repo] = moveLast(s.selected[w.Repo], w.Intent)
	if known {
		return nil
	}
	if s.held[w.Repo] == nil {
		presence, err := state.Announce(w.Repo.StateDir, s.id)
		if err != nil {
			return err
		}
		s.held[w.Repo] = presence
	}
	return w.Repo.holds().Put(s.id, hold{Connection: s.id, Client: w.Actor.Client, Intents: s.selected[w.Repo]})
}

// company tells an agent who else may be changing the same files.
func (w *Work) company(p *Policy, in *intent.Intent) ([]string, error) {
	var warnings []string
	if w.session != nil && w.session.Stateless {
		warnings = append(warnings, "This connection keeps no state: pass intent_id in each call, and expected_hash when replacing a file.")
	}
	holds, err := w.Repo.holds().All()
	for _, h := range holds {
		ours := w.session != nil && h.Connection == w.session.id
		if !ours && !state.Alive(w.Repo.StateDir, h.Connection) {
			_ = w.Repo.holds().Delete(h.Connection) // tried again at the next look
			continue
		}
		for _, id := range h.Intents {
			switch other, err := p.Open(id); {
			case err != nil || ours && id == in.ID:
			case ours:
				warnings = append(warnings, fmt.Sprintf("This connection has also selected %s, so pass intent_id %q in each read and change.", id, in.ID))
			case in.Scope().Overlaps(other.Scope()):
				warnings = append(warnings, fmt.Sprintf("The scope overlaps that of %s, which another live connection (%s) holds. Read a file just before you change it.",
					id, cmp.Or(h.Client, "an unnamed client")))
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings), err
}
