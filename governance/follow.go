package governance

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remit/internal/workspace"
	"remit/internal/workspace/state"
)

// A client keeps its server running when it moves to another worktree, starts a new
// conversation, or sends a sub-agent to a worktree of its own. This file lets a
// session keep up: by what the hook before a call saw, or else by the client's roots.

// Origin is where a call of one of remit's tools comes from.
type Origin struct {
	Dir          string `json:"dir"`
	Conversation string `json:"conversation"`
	Intent       string `json:"intent,omitempty"` // the one that the conversation has selected
}

func (r *Repo) originsDir() string { return filepath.Join(r.SharedStateDir(), "hooks-calls") }

func (r *Repo) originPath(call string) string {
	return filepath.Join(r.originsDir(), fmt.Sprintf("%.10x", sha256.Sum256([]byte(call))))
}

// Announce leaves a call's origin for the server, under the id that the client gives both of them.
func (r *Repo) Announce(call string, o Origin) error {
	state.Sweep(r.originsDir(), 24*time.Hour)
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return state.WriteUnsynced(r.originPath(call), data)
}

// EndCall forgets what [Repo.Announce] left.
func (r *Repo) EndCall(call string) {
	_ = os.Remove(r.originPath(call)) // or else it is swept
}

// During returns the session as one call is to see it, and whether a hook has announced that call.
func (s *Session) During(call string) (*Session, bool) {
	home := s.Hub.home
	if !s.Follows || home == nil || call == "" {
		return s, false
	}
	var o Origin
	if data, err := os.ReadFile(home.originPath(call)); err != nil || json.Unmarshal(data, &o) != nil {
		return s, false
	}
	during := *s
	during.callRepo, during.callIntent = s.Follow([]string{o.Dir}), o.Intent
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conversation != "" && s.conversation != o.Conversation {
		clear(s.selected)
	}
	s.conversation = o.Conversation
	return &during, true
}

// MayHaveMoved reports whether it is worth asking the client for its roots.
func (s *Session) MayHaveMoved() bool {
	if !s.Follows || !s.Hub.unrooted {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	home := s.Hub.home
	return home == nil || s.here != nil && s.here != home || len(home.LinkedWorktrees()) > 0
}

// Follow moves the session, with the intents that it has selected, to the worktree
// around the first of some folders that it may work in. It returns that, or nil.
func (s *Session) Follow(dirs []string) *Repo {
	r := s.Hub.follow(dirs)
	if r == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	from := s.here
	if from == nil {
		from = s.Hub.home
	}
	if from != nil && from != r && from.SameRepository(r.Workspace) && len(s.selected[from]) > 0 {
		s.selected[r] = slices.Clone(s.selected[from])
	}
	s.here = r
	return r
}

// follow opens the workspace around the first of some folders that is the hub's
// repository or a worktree of it. A hub that was started in no repository takes any,
// and one that was given its roots stays with those.
func (h *Hub) follow(dirs []string) *Repo {
	if !h.unrooted {
		return nil
	}
	for _, dir := range dirs {
		if ws, err := workspace.Around(dir); err == nil && (h.home == nil || h.home.Root == ws.Root || h.home.SameRepository(ws)) {
			return h.add(ws)
		}
	}
	return nil
}

// AddWorktrees makes the hub serve the linked worktrees of its repositories too.
func (h *Hub) AddWorktrees() {
	for _, r := range h.Repos() {
		for _, root := range r.LinkedWorktrees() {
			if ws, err := workspace.At(root); err == nil && ws.SameRepository(r.Workspace) {
				h.add(ws)
			}
		}
	}
}
