package transact

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/workspace"
)

// Held is a transaction that has been set aside, so that it can land later without
// the command running again. It can be stored as JSON.
type Held struct {
	View    string         `json:"view"`
	Opened  time.Time      `json:"opened"`
	Ended   time.Time      `json:"ended"`
	Result  sandbox.Result `json:"result"`
	Stashes bool           `json:"stashes,omitempty"`
	// Settings, if set, are the absolute paths of all that is left to land: see [Tx.SplitSettings].
	Settings []string `json:"settings,omitempty"`
}

// Gone reports whether the held changes have been cleared away.
func (h Held) Gone() bool { return !isFolder(h.View) }

// Hold sets aside a transaction that has not been committed. It can only be closed afterwards.
func (t *Tx) Hold() (Held, error) {
	t.ignores.close()
	dir, err := t.view.Keep()
	return Held{View: dir, Opened: t.view.Opened(), Ended: time.Now(), Result: t.Result, Stashes: t.stashes}, err
}

// HoldSettings is [Tx.Hold] for the settings of a transaction whose rest has been committed.
func (t *Tx) HoldSettings() (Held, error) {
	h, err := t.Hold()
	for _, c := range t.settings {
		h.Settings = append(h.Settings, c.Path)
	}
	return h, err
}

// Resume takes up a held transaction, as [Site.Start] would have returned it. It returns
// nil, and discards the changes, if they are no longer fresh: if someone has changed what
// the command wrote, or any of the project's files, which it may have read.
func (s Site) Resume(ctx context.Context, h Held) *Tx {
	t := s.newTx(h.Stashes)
	t.Result = h.Result
	var err error
	if t.view, err = sandbox.Reopen(s.box(), h.View, h.Opened); err != nil {
		return nil
	}
	if !t.resume(ctx, h) {
		t.Close()
		return nil
	}
	return t
}

func (t *Tx) resume(ctx context.Context, h Held) (fresh bool) {
	if t.site.changedSince(ctx, h.Ended) {
		return false
	}
	if h.Settings != nil {
		all, err := t.view.Changes()
		t.settings = slices.DeleteFunc(all, func(c sandbox.Entry) bool { return c.Touched || !slices.Contains(h.Settings, c.Path) })
		return err == nil && len(t.settings) > 0 && !slices.ContainsFunc(t.settings, func(c sandbox.Entry) bool { return c.Stale })
	}
	// The present index stands in for the one from the start only if it is the same.
	if t.keepIndex(); t.index != nil && t.view.ChangedMeanwhile(t.index.Name()) {
		t.index.Close()
		t.index = nil
	}
	if t.sort(ctx) != nil {
		return false
	}
	stale, err := t.stale(ctx)
	return err == nil && len(stale) == 0
}

// Discard clears away a held transaction.
func (s Site) Discard(h Held) {
	if view, err := sandbox.Reopen(s.box(), h.View, h.Opened); err == nil {
		_ = view.Close()
	}
}

// changedSince reports whether HEAD, a file that git does not ignore, or the folder of
// one has changed since a time. It leaves out remit's own files, where a scope is widened.
func (s Site) changedSince(ctx context.Context, since time.Time) bool {
	changed := func(full string) bool {
		info, err := os.Lstat(full)
		return err == nil && changedAfter(info, since)
	}
	own := func(name string) bool { return strings.HasPrefix(name+"/", workspace.Orchestration+"/") }
	repo := s.Workspace.Git
	if repo == nil {
		return fs.WalkDir(os.DirFS(s.Workspace.Root), ".", func(name string, _ fs.DirEntry, err error) error {
			if err == nil && !own(name) && changed(s.Workspace.Path(name)) {
				return fs.ErrExist
			}
			return err
		}) != nil
	}
	files, err := repo.Files(ctx)
	if err != nil || changed(filepath.Join(repo.Dir, "HEAD")) || changed(filepath.Join(repo.Dir, "logs", "HEAD")) {
		return true
	}
	seen := map[string]bool{}
	for _, name := range append(slices.DeleteFunc(files, own), ".") {
		for ; !seen[name]; name = path.Dir(name) {
			if seen[name] = true; changed(s.Workspace.Path(name)) {
				return true
			}
		}
	}
	return false
}
