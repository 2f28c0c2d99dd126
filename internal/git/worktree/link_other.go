//go:build !windows

package worktree

import "os"

// link makes a symbolic link.
func link(target, path string) error { return os.Symlink(target, path) }
