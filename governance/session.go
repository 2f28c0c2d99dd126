package governance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"remit/governance/internal/files"
	"remit/internal/fault"
	"remit/internal/workspace/state"
)

// Pin is the authority that a server was started with, and cannot leave.
type Pin struct {
	Intent string
	Task   string // set for the connection of a delegated agent
}

// Session is what belongs to one connection. Several agents may share one, so
// once it has chosen more than one workspace or intent, each change must name its own.
type Session struct {
	Hub       *Hub
	Pin       Pin
	Stateless bool // it lasts for one call, so nothing can be selected
	// Follows is set if the client is on this machine, so that the session can follow it from worktree to worktree.
	Follows bool
	id      string
	*choices

	// What a hook has announced of one call. See [Session.During].
	callRepo   *Repo
	callIntent string
}

// choices is what a connection's calls leave for later ones.
type choices struct {
	mu           sync.Mutex
	here         *Repo              // where the client was last known to be, if it has said
	conversation string             // the last that a hook announced
	chosen       []*Repo            // the workspaces selected, the latest last
	selected     map[*Repo][]string // the intents selected, the latest last
	held         map[*Repo]*state.Presence
	views        map[*Repo]*files.Views
}

// Connect starts a session.
func (h *Hub) Connect(pin Pin) *Session {
	return &Session{
		Hub: h, Pin: pin, id: state.NewID("con"),
		choices: &choices{selected: map[*Repo][]string{}, held: map[*Repo]*state.Presence{}, views: map[*Repo]*files.Views{}},
	}
}

// URL identifies the connection in the ledger.
func (s *Session) URL() string { return "remit://connections/" + s.id }

// Close releases the session's intents.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r, presence := range s.held {
		r.guidance.Release(s.id)
		presence.End()
	}
	clear(s.held)
}

// viewsOf returns what the connection has seen of a repository's files, or nil
// if there is no connection.
func (s *Session) viewsOf(r *Repo) *files.Views {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.views[r] == nil {
		s.views[r] = new(files.Views)
	}
	return s.views[r]
}

// keepSelection remembers the intent that a call has selected, and shows it to
// other processes.
func (s *Session) keepSelection(w *Work) error {
	r := w.Repo
	s.Choose(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	known := slices.Contains(s.selected[r], w.Intent)
	s.selected[r] = moveLast(s.selected[r], w.Intent)
	if known {
		return nil
	}
	if s.held[r] == nil {
		presence, err := state.Announce(r.StateDir, s.id)
		if err != nil {
			return err
		}
		s.held[r] = presence
	}
	return r.guidance.Hold(s.id, w.Actor.Client, s.selected[r])
}

// Choose selects a workspace.
func (s *Session) Choose(r *Repo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chosen = moveLast(s.chosen, r)
}

// followed returns the workspace that the client is in, or nil if it has not said.
func (s *Session) followed() *Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.callRepo, s.here)
}

// Repo returns the named workspace, or else the one that the client is in, or the one that was selected last.
func (s *Session) Repo(name string) (*Repo, error) {
	// An agent that has moved to a worktree still calls the repository by the name that it learnt before.
	if r := s.followed(); r != nil && (name == "" || s.Hub.home != nil && name == s.Hub.home.Name) {
		return r, nil
	} else if name != "" {
		return s.Hub.Find(name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch repos := s.Hub.Repos(); {
	case len(s.chosen) > 0:
		return s.chosen[len(s.chosen)-1], nil
	case len(repos) == 1:
		return repos[0], nil
	case len(repos) == 0:
		return nil, errNoRoot()
	default:
		return nil, fault.New(fault.NoWorkspace, "there are %d workspaces, and none is selected", len(repos)).
			With("workspaces", names(repos)).Then("Call workspace_select, or pass workspace in this call.")
	}
}

// Work returns a call's workspace and intent: those that it names, or else those
// that the connection selected. A call that changes something must leave no
// doubt about either. The intent may be empty or closed, for the gate to refuse.
func (s *Session) Work(workspace string, cause Cause, changes bool) (*Work, error) {
	r, err := s.Repo(workspace)
	if err != nil {
		return nil, err
	}
	cause.Actor.URL, cause.Actor.Task = s.URL(), s.Pin.Task
	w := &Work{Repo: r, Cause: cause, session: s, named: cause.Intent != ""}
	if err := s.checkPin(cause.Intent); err != nil {
		return w, err
	}
	s.mu.Lock()
	chosen, selected := slices.Clone(s.chosen), slices.Clone(s.selected[r])
	s.mu.Unlock()
	switch {
	case changes && workspace == "" && len(chosen) > 1 && s.followed() == nil:
		return nil, fault.New(fault.NoWorkspace, "this connection has selected several workspaces, so each change must name its own").
			With("workspaces", names(chosen)).Then("Repeat the call with workspace set to the one that you selected.")
	case s.Pin.Intent != "":
		w.Intent = s.Pin.Intent
	case !w.named && s.callIntent != "":
		w.Intent = s.callIntent
	case !w.named && len(selected) > 0:
		w.Intent, err = soleIntent(r, selected)
	case changes:
		w.Intent = r.IntentOrDefault(w.Intent)
	}
	if !changes {
		return w, nil
	}
	return w, err
}

func (s *Session) checkPin(id string) error {
	if s.Pin.Intent == "" || id == "" || id == s.Pin.Intent {
		return nil
	}
	return fault.New(fault.Forbidden, "this server is pinned to %s, and cannot work under %.100s", s.Pin.Intent, id).
		Then("Work under %s.", s.Pin.Intent)
}

// soleIntent returns the one selected intent that is still open or, if none is,
// the last, so that the refusal can say what became of it.
func soleIntent(r *Repo, selected []string) (string, error) {
	last := selected[len(selected)-1]
	if len(selected) == 1 {
		return last, nil
	}
	p, err := r.Policy()
	if err != nil {
		return "", err
	}
	open := slices.DeleteFunc(selected, func(id string) bool { _, err := p.Open(id); return err != nil })
	switch len(open) {
	case 0:
		return last, nil
	case 1:
		return open[0], nil
	}
	return "", p.IntentRequired(fmt.Sprintf("This connection has selected %s, so each change must name its own.", strings.Join(open, " and "))).
		Then("Repeat the call with intent_id set to the intent that you selected, and pass it to read_file too.")
}

func moveLast[T comparable](items []T, item T) []T {
	return append(slices.DeleteFunc(items, func(other T) bool { return other == item }), item)
}
