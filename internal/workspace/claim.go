package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// claimFile is in both the state folder and the git directory of a linked worktree. Git
// deletes its copy with the worktree, and may give the name to another.
const claimFile = "remit-worktree"

// ClaimState ties the state folder, which must exist, to this worktree. If that fails, a
// later worktree of the same name inherits the state.
func (w *Workspace) ClaimState() {
	if w.Git == nil || w.Git.Dir == w.Git.CommonDir {
		return
	}
	ours := filepath.Join(w.StateDir, claimFile)
	if _, err := os.Lstat(ours); err != nil && os.WriteFile(filepath.Join(w.Git.Dir, claimFile), nil, 0o644) == nil {
		_ = os.WriteFile(ours, nil, 0o600)
	}
}

// setAsideInheritedState renames the state that an earlier worktree of this name left.
func (w *Workspace) setAsideInheritedState() {
	// The claims are made in the other order, so one that is being made is not taken for stale.
	if _, err := os.Lstat(filepath.Join(w.StateDir, claimFile)); err != nil {
		return
	}
	if _, err := os.Lstat(filepath.Join(w.Git.Dir, claimFile)); errors.Is(err, fs.ErrNotExist) {
		_ = os.Rename(w.StateDir, w.StateDir+"~"+rand.Text()[:8]) // git allows no ~ in a worktree's name
	}
}
