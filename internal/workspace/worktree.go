package workspace

import "path/filepath"

// Linked reports whether the workspace is a worktree that was added to a repository's main checkout.
func (w *Workspace) Linked() bool { return w.Git != nil && w.Git.Dir != w.Git.CommonDir }

// SameRepository reports whether two workspaces are working trees of one git repository.
func (w *Workspace) SameRepository(other *Workspace) bool {
	return w.Git != nil && other.Git != nil && w.Git.CommonDir == other.Git.CommonDir
}

// SharedStateDir is the folder for the local state that all of a repository's worktrees have in common.
func (w *Workspace) SharedStateDir() string {
	if !w.Linked() {
		return w.StateDir
	}
	return filepath.Join(w.Git.CommonDir, "remit", "main")
}

// MainCheckout returns the checkout to which a linked worktree was added, or nil if there is none.
func (w *Workspace) MainCheckout() *Workspace {
	if !w.Linked() {
		return nil
	}
	if main, err := At(filepath.Dir(w.Git.CommonDir)); err == nil && main.SameRepository(w) {
		return main
	}
	return nil
}

// LinkedWorktrees returns the roots of the repository's linked worktrees, as git has noted them. Some may have gone.
func (w *Workspace) LinkedWorktrees() []string { return w.Git.LinkedWorktrees() }
