package guidance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/governance/internal/guidance/briefing"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/internal/workspace/state"
	"remit/trace"
)

// Selection is the answer to selecting an intent.
type Selection struct {
	Intent *intent.Intent `json:"intent"`
	Briefing
	Warnings []string `json:"warnings"`
}

// Text renders the selection as the <intent_context> block.
func (s *Selection) Text() string {
	in := s.Intent
	text := "<intent_context>\n" +
		briefing.Field("id", in.ID) +
		briefing.Field("name", words.Line(in.Name, 300)) +
		briefing.Field("status", string(in.Status)) +
		s.Context
	for _, warning := range s.Warnings[:min(len(s.Warnings), 10)] {
		text += briefing.Field("warning", words.Line(warning, 300))
	}
	return text + "</intent_context>"
}

// Connection describes the connection that selects an intent.
type Connection struct {
	ID        string
	Stateless bool
	// Keep remembers the selection, and shows it to other processes with [Service.Hold].
	Keep func() error
}

// Select starts an intent if it was pending, and gathers what an agent needs to
// know for it. The connection is nil at a door that has none.
func (s *Service) Select(ctx context.Context, cause gate.Cause, conn *Connection) (*Selection, error) {
	if err := s.completion.TakeUp(ctx, cause); err != nil {
		return nil, err
	}
	p, in, err := s.intents.Open(ctx, cause)
	if err != nil {
		return nil, err
	}
	selection := &Selection{Intent: in, Warnings: []string{}}
	if selection.Briefing, err = s.briefing(ctx, p, in); err != nil {
		return nil, err
	}
	if _, err := s.store.Note(ctx, change.Note{Cause: cause, Event: trace.Intent, Action: "selected"}); err != nil {
		return nil, err
	}
	own := ""
	if conn != nil && conn.Stateless {
		selection.Warnings = append(selection.Warnings,
			"This connection keeps no state: pass intent_id in each call, and expected_hash when replacing a file.")
	} else if conn != nil {
		own = conn.ID
		if err := conn.Keep(); err != nil {
			return nil, err
		}
	}
	overlaps, err := s.overlaps(p, in, own)
	selection.Warnings = append(selection.Warnings, overlaps...)
	selection.Warnings = append(selection.Warnings, p.Intents.WarningsAbout(in)...)
	return selection, err
}

// hold is the intents that one live connection has selected.
type hold struct {
	Connection string   `json:"connection"`
	Client     string   `json:"client,omitempty"`
	Intents    []string `json:"intents"`
}

func (s *Service) holds() state.Table[hold] { return state.Of[hold](s.store.StateDir, "holds") }

// Hold shows other processes which intents a connection has selected.
func (s *Service) Hold(connection, client string, intents []string) error {
	return s.holds().Put(connection, hold{Connection: connection, Client: client, Intents: intents})
}

// Release undoes [Service.Hold]. If it fails, the next connection to look does it.
func (s *Service) Release(connection string) { _ = s.holds().Delete(connection) }

// overlaps tells an agent who else may be changing the same files.
func (s *Service) overlaps(p *gate.Policy, in *intent.Intent, ownConnection string) ([]string, error) {
	var warnings []string
	holds, err := s.holds().All()
	for _, h := range holds {
		ours := h.Connection == ownConnection
		if !ours && !state.Alive(s.store.StateDir, h.Connection) {
			s.Release(h.Connection)
			continue
		}
		for _, id := range h.Intents {
			other, closed := p.Open(id)
			switch {
			case closed != nil || ours && id == in.ID:
			case ours:
				warnings = append(warnings, fmt.Sprintf("This connection has also selected %s, so pass intent_id %q in each read and change.", id, in.ID))
			case in.Scope().Overlaps(other.Scope()):
				warnings = append(warnings, fmt.Sprintf(
					"The scope overlaps that of %s, which another live connection (%s) holds. Read a file just before you change it.",
					id, cmp.Or(h.Client, "an unnamed client")))
			}
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings), err
}
