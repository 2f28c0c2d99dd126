package change

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/internal/workspace/journal"
	"remit/trace"
)

// Revert undoes the changes of the cause's intent, and nobody else's. It undoes all of
// them, or none if someone has since rewritten the same lines. It returns the files
// that it changed, or would change on a dry run. Only a person reverts, so the
// intent's scope does not apply.
func (s *Store) Revert(ctx context.Context, cause gate.Cause, dryRun bool) ([]gate.File, error) {
	p, err := s.Policy()
	if err != nil {
		return nil, err
	}
	cause.Tool = trace.RevertTool
	c := gate.Change{Cause: cause, Revert: true}
	err = s.Locked(ctx, func(w *trace.Writer) error {
		entries, err := s.revertibleChanges(cause.Intent)
		if err != nil {
			return err
		}
		c.Files, err = s.undo(entries)
		if err != nil || dryRun || len(c.Files) == 0 {
			return err
		}
		permit, err := gate.Gate{Policy: p}.Admit(c, gate.Consent{})
		if err := cmp.Or(err, s.CheckFiles(c.Files)); err != nil {
			return err
		}
		_, err = s.Commit(w, permit)
		return err
	})
	return c.Files, err
}

// revertibleChanges returns an intent's changes since it was last reverted, oldest first.
func (s *Store) revertibleChanges(id string) ([]journal.Entry, error) {
	wanted := map[string]bool{}
	filter := trace.Filter{Intent: id, Event: trace.WriteEnd}
	for entry, err := range trace.ScanFile(s.Ledger.Path(), 0) {
		if err != nil {
			return nil, err
		}
		if !entry.Linked() || !filter.Match(entry) {
			continue
		}
		if record := entry.Record(); record.ToolName == trace.RevertTool {
			clear(wanted)
		} else {
			wanted[record.ID] = true
		}
	}
	var kept []journal.Entry
	for entry, err := range s.journal.Entries() {
		if err != nil {
			return nil, err
		}
		if wanted[entry.ID] {
			kept = append(kept, entry)
		}
	}
	if len(kept) < len(wanted) {
		return nil, fault.New(fault.NotFound, "remit no longer has what %d of %s's %d changes replaced", len(wanted)-len(kept), id, len(wanted)).
			Then("Nothing was changed. Undo them with git; `remit trace log --intent %s` lists them.", id)
	}
	return kept, nil
}

// undo works out what each file would hold without the changes.
func (s *Store) undo(entries []journal.Entry) ([]gate.File, error) {
	files := map[string]*gate.File{}
	conflicts := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		for _, f := range entry.Files {
			if files[f.Path] == nil {
				present, err := s.Read(f.Path)
				if err != nil {
					return nil, err
				}
				files[f.Path] = &gate.File{Path: f.Path, Before: present, After: present}
			}
			undone, ok := undoFile(f, files[f.Path].After)
			files[f.Path].After = undone
			if !ok {
				conflicts[f.Path] = true
			}
		}
	}
	if paths := slices.Sorted(maps.Keys(conflicts)); len(paths) > 0 {
		stale := fault.New(fault.StaleFile, "Stale File: someone has since rewritten what the intent changed in %s.", words.List(paths))
		return nil, gate.WithPaths(paths, stale).
			Then("Nothing was changed. Revert the later intent first, or undo those lines by hand and run this again.")
	}
	var changes []gate.File
	for _, path := range slices.Sorted(maps.Keys(files)) {
		f := files[path]
		if !f.Before.Same(f.After) || f.Before != nil && f.Before.Mode != f.After.Mode {
			changes = append(changes, *f)
		}
	}
	return changes, nil
}

// undoFile returns a file's present content with one change undone. It reports false
// if a later edit conflicts with that.
func undoFile(f gate.File, present *workspace.Content) (*workspace.Content, bool) {
	if present == nil || f.Before == nil || f.After == nil || present.IsLink() || f.Before.IsLink() || f.After.IsLink() {
		return f.Before, present.Same(f.After) || present.Same(f.Before)
	}
	undone, ok := &workspace.Content{Data: present.Data, Mode: present.Mode}, true
	if present.Mode == f.After.Mode {
		undone.Mode = f.Before.Mode
	}
	// A file that already holds its old content needs no undoing.
	if !present.Same(f.Before) {
		undone.Data, ok = textdiff.Undo(f.Before.Data, f.After.Data, present.Data)
	}
	return undone, ok
}
