package approval

import (
	"strings"

	"remit/internal/workspace/state"
)

func (s *Service) messages() state.Table[string] {
	return state.Of[string](s.store.StateDir, "guidance")
}

// Tell keeps a person's words for the agent under an intent, which gets them with its next result.
func (s *Service) Tell(id, text string) error {
	return s.messages().Update(id, func(waiting *string, _ bool) error {
		*waiting = strings.TrimSpace(*waiting + "\n" + text)
		return nil
	})
}

// TakeTold returns what waits for the agent under an intent, or "". It returns the words
// only once it has deleted them, so that they are not repeated.
func (s *Service) TakeTold(id string) string {
	text, found, _ := s.messages().Get(id)
	if !found || s.messages().Delete(id) != nil {
		return ""
	}
	return text
}

// passOnNote tells the agent what a person wrote with an approval. A repeated call that
// succeeds would not show it. A task's agent gets its advice from the task queue instead.
func (s *Service) passOnNote(q Request) error {
	if q.Status != Approved || strings.TrimSpace(q.Text) == "" || q.Actor.Task != "" {
		return nil
	}
	id := q.Intent
	if q.Propose != nil {
		id = q.Propose.ID
	}
	return s.Tell(id, q.By+" approved "+q.Title+", and says: "+q.Text)
}
