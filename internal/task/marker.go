package task

import (
	"path/filepath"
	"strings"

	"remit/internal/workspace/state"
)

// Marker tells a hook that runs in a task's worktree which task and intent it belongs to. The agent can rewrite it, so
// it is used only to refuse early what would not land anyway.
type Marker struct {
	Task   string   `json:"task"`
	Intent string   `json:"intent"`
	Root   string   `json:"root"`            // the root of the repository whose policy applies
	Scope  []string `json:"scope,omitempty"` // narrows the intent's
}

func markers(gitDir string) state.Table[Marker] { return state.Of[Marker](gitDir, "remit") }

// Leave puts the marker in a worktree's own git directory.
func (m Marker) Leave(gitDir string) error { return markers(gitDir).Put("task", m) }

// Enclosing returns the marker of the worktree that has this git directory, if
// it is a task's.
func Enclosing(gitDir string) (Marker, bool) {
	if !strings.HasPrefix(filepath.Base(gitDir), idPrefix) {
		return Marker{}, false
	}
	m, found, err := markers(gitDir).Get("task")
	return m, found && err == nil
}
