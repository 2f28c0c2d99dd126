package hook

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/workspace/state"
)

// conversation is what remit remembers of one of a client's sessions.
type conversation struct {
	Intent string `json:"intent"`
	// Settled is when the agent last stopped for good, or else selected the
	// intent. Only a change after it makes a stop worth checking.
	Settled  time.Time `json:"settled"`
	SentBack int       `json:"sent_back,omitempty"` // since then
}

const conversationsTable = "conversations"

func conversations(r *governance.Repo) state.Table[conversation] {
	return state.Of[conversation](r.StateDir, conversationsTable)
}

// id names the conversation without giving away the client's own id, which
// would otherwise be committed with the records.
func (c *call) id() string { return c.client + "-" + digest(c.Session) }

func digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }

// conversation returns the call's. REMIT_INTENT pins it, as --intent does a server.
func (c *call) conversation(r *governance.Repo) (conversation, error) {
	conv, _, err := conversations(r).Get(c.id())
	if pinned := os.Getenv("REMIT_INTENT"); pinned != "" {
		conv.Intent = pinned
	}
	return conv, err
}

// bind gives the conversation the intent that its agent has selected.
func (c *call) bind(id string) error {
	if c.Session == "" {
		return unreadable(errors.New("it names no session"))
	}
	p, err := c.home.Policy()
	if err != nil {
		return err
	}
	// Not every client says that a tool was refused.
	if in, closed := p.Open(id); closed == nil {
		return conversations(c.home).Put(c.id(), conversation{Intent: in.ID, Settled: time.Now()})
	}
	return nil
}

// pending is what the hook before a tool leaves for the hook after it. It is of
// no use once the client has gone, so it is written without waiting for the disk.
type pending struct {
	Version int                `json:"version"`
	Intent  string             `json:"intent"`
	Grants  []governance.Grant `json:"grants,omitempty"`
	Asked   string             `json:"asked,omitempty"` // what the client was told to ask
	Exists  bool               `json:"exists,omitempty"`
	Mode    fs.FileMode        `json:"mode,omitempty"`

	before *governance.Content // stored after the line of JSON
}

const (
	pendingVersion = 1
	pendingDir     = "hooks-pending"
	firedDir       = "hooks-fired"
)

func (c *call) pendingPath(r *governance.Repo, subject string) string {
	return filepath.Join(r.StateDir, pendingDir, digest(c.id()+"\x00"+subject))
}

func (c *call) leave(r *governance.Repo, subject string, p pending) error {
	p.Version, p.Exists = pendingVersion, p.before != nil
	if p.Exists {
		p.Mode = p.before.Mode
	}
	head, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return writeState(c.pendingPath(r, subject), bytes.Join([][]byte{head, p.before.Bytes()}, []byte("\n")))
}

func (c *call) left(r *governance.Repo, subject string) (p pending, found bool, err error) {
	data, err := os.ReadFile(c.pendingPath(r, subject))
	head, content, _ := bytes.Cut(data, []byte("\n"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return p, false, nil
	case err != nil:
		return p, false, err
	case json.Unmarshal(head, &p) != nil:
		return p, false, nil
	case p.Version > pendingVersion:
		return p, false, state.Newer("a hook's note", p.Version)
	case p.Exists:
		p.before = &governance.Content{Data: content, Mode: p.Mode}
	}
	return p, true, nil
}

func writeState(path string, data []byte) error {
	// Removed first: ext4 waits for the disk when a file is truncated and rewritten.
	_ = os.Remove(path)
	err := os.WriteFile(path, data, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, data, 0o600)
		}
	}
	return err
}

// sweep forgets what no hook will come back for. What it cannot remove now it
// tries again at the next start.
func sweep(r *governance.Repo) {
	for dir, age := range map[string]time.Duration{pendingDir: 24 * time.Hour, conversationsTable: 90 * 24 * time.Hour} {
		entries, _ := os.ReadDir(filepath.Join(r.StateDir, dir))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age && !strings.Contains(entry.Name(), "lock") {
				_ = os.Remove(filepath.Join(r.StateDir, dir, entry.Name()))
			}
		}
	}
}

func firedPath(r *governance.Repo, client, event string) string {
	return filepath.Join(r.StateDir, firedDir, client+"."+event)
}

// noteFired keeps the time for doctor, which reports the lack of it too.
func noteFired(r *governance.Repo, client, event string) {
	path, now := firedPath(r, client, event), time.Now()
	if os.Chtimes(path, now, now) != nil {
		_ = writeState(path, nil)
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
