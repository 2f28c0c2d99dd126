package enforce

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
)

// pendingWrite is what the hook before a write leaves for the hook after it. It is
// of no use once the client has gone, so it is stored without waiting for the disk.
type pendingWrite struct {
	Version int    `json:"version"`
	Intent  string `json:"intent"`
	gate.Consent
	Asked string `json:"asked,omitempty"` // what the client was told to ask
	// Cleared counts the writes that the consent was given for, and that have not been made.
	Cleared int         `json:"cleared,omitempty"`
	Exists  bool        `json:"exists,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`

	before *workspace.Content // stored after the line of JSON
}

const (
	pendingVersion = 1
	pendingDir     = "hooks-pending"
	pendingAge     = 24 * time.Hour
)

func (s *Service) pendingPath(key, path string) string {
	return filepath.Join(s.store.StateDir, pendingDir, fmt.Sprintf("%.10x", sha256.Sum256([]byte(key+"\x00"+path))))
}

func (s *Service) keepPending(key, path string, p pendingWrite) error {
	p.Version = pendingVersion
	if p.before != nil {
		p.Exists, p.Mode = true, p.before.Mode
	}
	head, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return state.WriteUnsynced(s.pendingPath(key, path), slices.Concat(head, []byte("\n"), p.before.Bytes()))
}

func (s *Service) pending(key, path string) (p pendingWrite, found bool, err error) {
	data, err := os.ReadFile(s.pendingPath(key, path))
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
		p.before = &workspace.Content{Data: content, Mode: p.Mode}
	}
	return p, true, nil
}

// SweepWrites forgets the writes that no hook will come back for.
func (s *Service) SweepWrites() {
	state.Sweep(filepath.Join(s.store.StateDir, pendingDir), pendingAge)
}
