package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"remit/governance"
	"remit/internal/workspace/state"
)

// conversation is what remit remembers of one of a client's sessions.
type conversation struct {
	Intent string `json:"intent"`
	// CheckedAt is when the agent was last allowed to stop, or else when it selected the
	// intent. The stop hook runs the checks only if something has changed since.
	CheckedAt time.Time `json:"settled"`
	Retries   int       `json:"sent_back,omitempty"` // how often the stop hook has sent the agent back since
}

const conversationsTable = "conversations"

// conversations is one table for all of a repository's worktrees, since a conversation can move between them.
func conversations(r *governance.Repo) state.Table[conversation] {
	return state.Of[conversation](r.SharedStateDir(), conversationsTable)
}

// id names the conversation without giving away the client's own id, which
// would otherwise be committed with the records.
func (c *call) id() string { return c.client + "-" + digest(c.Session) }

// agentID is like id, but tells a sub-agent from the agent that started it.
func (c *call) agentID() string {
	if c.SubAgent == "" {
		return c.id()
	}
	return c.id() + "-" + digest(c.SubAgent)
}

func digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }

// conversation returns what is stored for the call's conversation. A sub-agent works under
// its parent's intent until it selects its own. REMIT_INTENT overrides both, as --intent
// does for a server.
func (c *call) conversation(r *governance.Repo) (conversation, error) {
	conv, found, err := conversations(r).Get(c.agentID())
	if !found && err == nil && c.SubAgent != "" {
		conv, found, err = conversations(r).Get(c.id())
	}
	if !found && err == nil && r.Linked() { // the first release kept a table for each worktree
		conv, _, err = state.Of[conversation](r.StateDir, conversationsTable).Get(c.id())
	}
	if pinned := os.Getenv("REMIT_INTENT"); pinned != "" {
		conv.Intent = pinned
	}
	return conv, err
}

// selectIntent gives the conversation the intent that its agent has selected.
func (c *call) selectIntent(id string) error {
	if c.Session == "" {
		return unreadable(errors.New("it names no session"))
	}
	p, err := c.home.Policy()
	if err != nil {
		return err
	}
	// Some clients do not report that the selection was refused, so check the intent
	// here.
	if in, closed := p.Open(id); closed == nil {
		return conversations(c.home).Put(c.agentID(), conversation{Intent: in.ID, CheckedAt: time.Now()})
	}
	return nil
}

const firedDir = "hooks-fired"

// sweep deletes hook state that is too old to be needed.
func sweep(r *governance.Repo) {
	const day = 24 * time.Hour
	r.SweepWrites()
	for _, dir := range []string{string(seen), string(refused), unsettledTable} {
		state.Sweep(filepath.Join(r.StateDir, dir), day)
	}
	state.Sweep(filepath.Join(r.SharedStateDir(), conversationsTable), 90*day)
}

func firedPath(r *governance.Repo, client, event string) string {
	return filepath.Join(r.StateDir, firedDir, client+"."+event)
}

// noteFired saves when a hook ran, for doctor. An error is ignored: doctor then
// reports that the hook has not run.
func noteFired(r *governance.Repo, client, event string) {
	path, now := firedPath(r, client, event), time.Now()
	if os.Chtimes(path, now, now) != nil {
		_ = state.WriteUnsynced(path, nil)
	}
}

// LastFired returns when a client last ran remit for an event in a workspace,
// or the zero time.
func LastFired(r *governance.Repo, client, event string) time.Time {
	info, err := os.Stat(firedPath(r, client, event))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// marker is what the hook before a tool tells the hook after it. Its value names the folder of such marks.
type marker string

const (
	seen    marker = "hooks-seen" // a command has passed, and left nothing to compare: it was handed to remit exec
	refused marker = "hooks-refused"
)

func (m marker) path(r *governance.Repo, key string) string {
	return filepath.Join(r.StateDir, string(m), digest(key))
}

func mark(r *governance.Repo, m marker, key string) {
	_ = state.WriteUnsynced(m.path(r, key), nil) // without it, the hook afterwards warns that none ran before
}

// unmark reports whether a key had the mark, and removes it.
func unmark(r *governance.Repo, m marker, key string) bool { return os.Remove(m.path(r, key)) == nil }
