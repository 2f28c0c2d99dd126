package files

import (
	"sync"

	"remit/governance/internal/gate"
)

// Caller is who makes a call, with what their connection has seen of the files.
type Caller struct {
	gate.Cause
	Views *Views // nil at a door that has no connection
	// Named is set if the call named its intent, and did not rely on a selection.
	Named bool
}

// Views holds the hash that one connection last saw of each file. An empty hash
// is a file that did not exist. The zero value is ready for use.
type Views struct {
	mu     sync.Mutex
	byPath map[string]view
}

// view is what one connection has seen of one file. Agents that share a connection are
// told apart by their intents: what one wrote, or read with its intent_id, does not
// count as seen by the others.
type view struct {
	shared   *string // from a read that named no intent
	byIntent map[string]string
}

// saw notes that the caller was shown a file.
func (c Caller) saw(path, hash string) {
	if c.Named {
		c.Wrote(path, hash)
	} else {
		c.Views.update(path, func(v *view) { *v = view{shared: &hash} })
	}
}

// Wrote notes that the caller, and no other agent, knows what a file now holds.
func (c Caller) Wrote(path, hash string) {
	c.Views.update(path, func(v *view) {
		if v.byIntent == nil {
			v.byIntent = map[string]string{}
		}
		v.byIntent[c.Intent] = hash
	})
}

// LastSeenHash returns the hash that a file had when the caller last saw it.
func (c Caller) LastSeenHash(path string) (hash string, seen bool) {
	if c.Views == nil {
		return "", false
	}
	c.Views.mu.Lock()
	defer c.Views.mu.Unlock()
	v := c.Views.byPath[path]
	if hash, seen = v.byIntent[c.Intent]; !seen && v.shared != nil {
		return *v.shared, true
	}
	return hash, seen
}

func (vs *Views) update(path string, change func(*view)) {
	if vs == nil {
		return
	}
	vs.mu.Lock()
	defer vs.mu.Unlock()
	if vs.byPath == nil {
		vs.byPath = map[string]view{}
	}
	v := vs.byPath[path]
	change(&v)
	vs.byPath[path] = v
}
