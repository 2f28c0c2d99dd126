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

// RevertOptions says how an intent's changes are undone.
type RevertOptions struct {
	DryRun bool
	// Uncertain also undoes the changes that someone else may have made while a command ran.
	Uncertain bool
}

// Reverted is what undoing an intent's changes did, or would do on a dry run.
type Reverted struct {
	Files []gate.File
	// Left lists the files whose changes stay, because their author is not certain.
	Left []string
}

// leftUncertain is the member of a revert's payload which says that such changes stayed.
const leftUncertain = "left_uncertain"

// Revert is [Store.RevertWith] for the changes whose author is certain.
func (s *Store) Revert(ctx context.Context, cause gate.Cause, dryRun bool) ([]gate.File, error) {
	done, err := s.RevertWith(ctx, cause, RevertOptions{DryRun: dryRun})
	return done.Files, err
}

// RevertWith undoes the changes of the cause's intent, and nobody else's. It undoes all of
// them, or none if someone has since rewritten the same lines. Only a person reverts, so
// the intent's scope does not apply.
func (s *Store) RevertWith(ctx context.Context, cause gate.Cause, o RevertOptions) (done Reverted, err error) {
	p, err := s.Policy()
	if err != nil {
		return done, err
	}
	cause.Tool = trace.RevertTool
	c := gate.Change{Cause: cause, Revert: true}
	err = s.Locked(ctx, func(w *trace.Writer) error {
		entries, left, err := s.revertibleChanges(cause.Intent, o.Uncertain)
		if err != nil {
			return err
		}
		if done.Left = left; len(left) > 0 {
			c.Payload = gate.Payload{leftUncertain: true}
		}
		c.Files, err = s.undo(entries)
		if err != nil || o.DryRun || len(c.Files) == 0 {
			return err
		}
		permit, err := gate.Gate{Policy: p}.Admit(c, gate.Consent{})
		if err := cmp.Or(err, s.CheckFiles(c.Files)); err != nil {
			return err
		}
		_, err = s.Commit(w, permit)
		return err
	})
	if fault.Is(err, fault.StaleFile) && len(done.Left) > 0 {
		err = fault.From(err).Then("%s If what changed in %s while a command ran is the agent's too, add --uncertain.", fault.From(err).Next, words.List(done.Left))
	}
	done.Files = c.Files
	return done, err
}

// revertibleChanges returns an intent's changes since it was last reverted, oldest first.
// Unless uncertain is set it leaves out the files whose author is not certain, and lists them.
func (s *Store) revertibleChanges(id string, uncertain bool) (kept []journal.Entry, left []string, err error) {
	type change struct {
		files   []trace.FileDetail
		partial bool // a revert has already undone its certain files
	}
	wanted := map[string]change{}
	filter := trace.Filter{Intent: id, Event: trace.WriteEnd}
	for entry, err := range s.Ledger.All() {
		if err != nil {
			return nil, nil, err
		}
		if !entry.Linked() || !filter.Match(entry) {
			continue
		}
		switch record := entry.Record(); {
		case record.ToolName != trace.RevertTool:
			wanted[record.ID] = change{files: record.Metadata.Files}
		case record.Detail(leftUncertain) == "":
			clear(wanted)
		default:
			for id, c := range wanted {
				wanted[id] = change{c.files, true}
			}
			maps.DeleteFunc(wanted, func(_ string, c change) bool {
				return !slices.ContainsFunc(c.files, func(f trace.FileDetail) bool { return f.Uncertain })
			})
		}
	}
	for entry, err := range s.journal.Entries() {
		if err != nil {
			return nil, nil, err
		}
		c, found := wanted[entry.ID]
		if !found {
			continue
		}
		var files []gate.File
		for i, f := range entry.Files { // a record lists its files in the journal's order
			switch certain := i >= len(c.files) || !c.files[i].Uncertain; {
			case certain && !c.partial, !certain && uncertain:
				files = append(files, f)
			case !certain:
				left = append(left, f.Path)
			}
		}
		entry.Files = files
		kept = append(kept, entry)
	}
	if len(kept) < len(wanted) {
		return nil, nil, fault.New(fault.NotFound, "remit no longer has what %d of %s's %d changes replaced", len(wanted)-len(kept), id, len(wanted)).
			Then("Nothing was changed. Undo them with git; `remit trace log --intent %s` lists them.", id)
	}
	slices.Sort(left)
	return kept, slices.Compact(left), nil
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
