package governance

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/git"
)

type viewKey struct {
	repo *Repo
	path string
}

// view is what a connection lastSeenHash that a file holds, as hashes. Agents that
// share a connection are told apart by their intents: what one of them wrote, or
// read under its intent's name, the others have not seen.
type view struct {
	all      *string
	byIntent map[string]string
}

// saw notes that the call's agent was shown a file. An empty hash is a missing one.
func (w *Work) saw(path, hash string) {
	if w.named {
		w.wrote(path, hash)
	} else {
		w.updateView(path, func(v *view) { *v = view{all: &hash} })
	}
}

// wrote notes that the call's agent, and no other, knows what a file now holds.
func (w *Work) wrote(path, hash string) {
	w.updateView(path, func(v *view) {
		if v.byIntent == nil {
			v.byIntent = map[string]string{}
		}
		v.byIntent[w.Intent] = hash
	})
}

func (w *Work) updateView(path string, update func(*view)) {
	if s := w.session; s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		key := viewKey{w.Repo, path}
		if s.views[key] == nil {
			s.views[key] = &view{}
		}
		update(s.views[key])
	}
}

// lastSeenHash returns the hash that the call's agent last knew a file by, if any.
func (w *Work) lastSeenHash(path string) (hash string, seen bool) {
	if w.session == nil {
		return "", false
	}
	w.session.mu.Lock()
	defer w.session.mu.Unlock()
	v := w.session.views[viewKey{w.Repo, path}]
	if v == nil {
		return "", false
	}
	if hash, seen = v.byIntent[w.Intent]; !seen && v.all != nil {
		return *v.all, true
	}
	return hash, seen
}

// checkFresh refuses a change that was planned on other content than the file's.
// replaces is set if the change keeps nothing of that content.
func (w *Work) checkFresh(ctx context.Context, path string, present *Content, expected string, replaces bool) error {
	hash := present.Hash()
	believed, seen := w.lastSeenHash(path)
	why := ""
	switch {
	case expected != "":
		if "sha256:"+strings.TrimPrefix(strings.ToLower(strings.TrimSpace(expected)), "sha256:") != hash {
			why = "does not match expected_hash"
		}
	case seen && believed != hash:
		why = "has changed since you last read it"
	case !seen && replaces && present != nil && !w.recoverable(ctx, path, present):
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
func (w *Work) recoverable(ctx context.Context, path string, present *Content) bool {
	patient, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	touches, _ := w.Repo.Index.OfPath(patient, path) // without an answer, the write is stale
	for _, touch := range touches {
		if touch.Intent == w.Intent && touch.Hash == present.Hash() {
			return true
		}
	}
	if w.Repo.Git == nil {
		return false
	}
	inner := git.Around(filepath.Dir(w.Repo.Path(path))) // the file may be a submodule's
	if inner == nil {
		return false
	}
	rel, err := filepath.Rel(inner.Root, w.Repo.Path(path))
	return err == nil && inner.Committed(ctx, filepath.ToSlash(rel), present.Data)
}
