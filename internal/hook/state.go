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

func conversations(r *governance.Repo) state.Table[conversation] {
	return state.Of[conversation](r.StateDir, conversationsTable)
}

// id names the conversation without giving away the client's own id, which
// would otherwise be committed with the records.
func (c *call) id() string { return c.client + "-" + digest(c.Session) }

func digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }

// conversation returns what is stored for the call's conversation. REMIT_INTENT
// overrides its intent, as --intent does for a server.
func (c *call) conversation(r *governance.Repo) (conversation, error) {
	conv, _, err := conversations(r).Get(c.id())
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
		return conversations(c.home).Put(c.id(), conversation{Intent: in.ID, CheckedAt: time.Now()})
	}
	return nil
}

const (
	seenDir  = "hooks-seen"
	firedDir = "hooks-fired"
)

// sweep deletes hook state that is too old to be needed.
func sweep(r *governance.Repo) {
	const day = 24 * time.Hour
	r.SweepWrites()
	state.Sweep(filepath.Join(r.StateDir, seenDir), day)
	state.Sweep(filepath.Join(r.StateDir, conversationsTable), 90*day)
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

func seenPath(r *governance.Repo, key string) string {
	return filepath.Join(r.StateDir, seenDir, digest(key))
}

// markSeen notes that the hook before a command ran, where that leaves nothing to
// compare: the command was refused, or handed to remit exec.
func markSeen(r *governance.Repo, key string) {
	_ = state.WriteUnsynced(seenPath(r, key), nil) // without it, the hook afterwards gives a needless warning
}

// takeSeen reports whether [markSeen] was called with a key, and forgets it.
func takeSeen(r *governance.Repo, key string) bool { return os.Remove(seenPath(r, key)) == nil }
