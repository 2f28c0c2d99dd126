package state

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Presence shows other processes that a job or a connection of this process is
// alive. It is a file lock, so the kernel releases it however the process dies.
type Presence struct{ lock *flock.Flock }

// Announce starts a presence under an id from [NewID].
func Announce(stateDir, id string) (*Presence, error) {
	path := presencePath(stateDir, id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	return &Presence{lock}, lock.Lock()
}

// End ends the presence.
func (p *Presence) End() {
	p.lock.Close()
	os.Remove(p.lock.Path())
}

// Alive reports whether a presence is still held, and deletes its file if it is not.
func Alive(stateDir, id string) bool {
	lock := flock.New(presencePath(stateDir, id), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		(&Presence{lock}).End()
	}
	return err == nil && !free
}

func presencePath(stateDir, id string) string {
	return filepath.Join(stateDir, "alive", filepath.Base(id))
}

// NewID returns a prefix, an underscore and ten random characters.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:10]) }
