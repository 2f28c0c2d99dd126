package files

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/workspace"
)

// checkFresh refuses a change that was planned on other content than the file's.
// replaces is set if the change keeps nothing of that content.
func (s *Service) checkFresh(ctx context.Context, caller Caller, path string, present *workspace.Content, expected string, replaces bool) error {
	hash := present.Hash()
	lastSeen, seen := caller.LastSeenHash(path)
	why := ""
	switch {
	case expected != "":
		if "sha256:"+strings.TrimPrefix(strings.ToLower(strings.TrimSpace(expected)), "sha256:") != hash {
			why = "does not match expected_hash"
		}
	case seen && lastSeen != hash:
		why = "has changed since you last read it"
	case !seen && replaces && present != nil && !s.recoverable(ctx, caller, path, present):
		why = "holds uncommitted content that you have not read"
	}
	if why == "" {
		return nil
	}
	return fault.New(fault.StaleFile, "Stale File: %s %s.", path, why).With("path", path).
		Then("Call read_file, then redo the change on what it holds now, passing its hash as expected_hash.")
}

// recoverable reports whether replacing a file unseen can lose nothing: it is
// what this intent last wrote there, or what is committed.
func (s *Service) recoverable(ctx context.Context, caller Caller, path string, present *workspace.Content) bool {
	limited, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	touches, _ := s.store.Index.OfPath(limited, path) // without an answer, the write is stale
	for _, touch := range touches {
		if touch.Intent == caller.Intent && touch.Hash == present.Hash() {
			return true
		}
	}
	if s.store.Git == nil {
		return false
	}
	inner := git.Around(filepath.Dir(s.store.Path(path))) // the file may be a submodule's
	if inner == nil {
		return false
	}
	rel, err := filepath.Rel(inner.Root, s.store.Path(path))
	return err == nil && inner.Committed(ctx, filepath.ToSlash(rel), present.Data)
}
