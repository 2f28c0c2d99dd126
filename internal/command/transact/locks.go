package transact

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
)

// lockTimeout is how long to wait for a lock that another git command holds.
const lockTimeout = 2 * time.Second

// locks are the lock files that this process has made.
type locks map[string]bool

// release removes the locks in a folder, or all of them if dir is empty.
func (l locks) release(dir string) {
	for lock := range l {
		if strings.HasPrefix(lock, dir+"/") {
			_ = os.Remove(lock)
			delete(l, lock)
		}
	}
}

// lockOwner is the target of the symbolic links that remit makes as git's lock files.
// A link is made in one step, so after a crash remit can tell its own locks from git's.
const lockOwner = "held-by-remit"

// locksFor lists the lock files that git would take to change some records.
func (s Site) locksFor(records []sandbox.Entry) []string {
	wanted := map[string]bool{}
	for _, c := range records {
		// A reflog is covered by its ref's lock, and git does not lock the state of a rebase
		// or a cherry-pick. Nobody can hold a lock in a folder that does not exist yet.
		name, _ := s.gitName(c.Path)
		neverLocked := strings.Contains(name, "/logs/") || strings.Contains(name, "/rebase-") || strings.Contains(name, "/sequencer/")
		if neverLocked || c.IsDir() {
			continue
		}
		if parent, err := os.Lstat(filepath.Dir(c.Path)); err == nil && parent.IsDir() {
			wanted[c.Path+".lock"] = true
		}
	}
	return slices.Sorted(maps.Keys(wanted))
}

// lockGit takes git's own locks, as git would: by creating NAME.lock.
func (s Site) lockGit(wanted []string) (locks, error) {
	held := locks{}
	deadline := time.Now().Add(lockTimeout)
	for _, lock := range wanted {
		err := os.Symlink(lockOwner, lock)
		for errors.Is(err, fs.ErrExist) && time.Now().Before(deadline) {
			time.Sleep(10 * time.Millisecond)
			err = os.Symlink(lockOwner, lock)
		}
		if err != nil {
			held.release("")
			if name, _ := s.gitName(lock); errors.Is(err, fs.ErrExist) {
				err = fault.New(fault.StaleFile, "Stale File: another git command holds %s", name).
					With("paths", []string{name}).Then("Nothing was changed. Run the command again when that one has finished.")
			}
			return nil, err
		}
		held[lock] = true
	}
	return held, nil
}
