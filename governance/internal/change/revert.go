package change

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
	"remit/internal/workspace"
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
	// Resolved lists the files in which the resolution of a conflict stays, since undoing it
	// would bring the conflict markers back.
	Resolved []string
}

// leftUncertain is the member of a revert's payload which says that such changes stayed.
const leftUncertain = "left_uncertain"

// leftAbsent is the member of a revert's payload that lists the edits which the checkout
// did not have. They may be on another branch, where they can still be undone.
const leftAbsent = "left_absent"

// edit is one file of a recorded change.
type edit struct {
	gate.File
	id editID
}

// editID names an edit by its record and its place among that record's files.
type editID struct {
	Record string `json:"record"`
	File   int    `json:"file"`
}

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
		edits, left, err := s.revertibleChanges(cause.Intent, o.Uncertain)
		if err != nil {
			return err
		}
		c.Payload = gate.Payload{}
		if done.Left = left; len(left) > 0 {
			c.Payload[leftUncertain] = true
		}
		var absent []editID
		if c.Files, absent, done.Resolved, err = s.undo(edits); len(absent) > 0 {
			c.Payload[leftAbsent] = absent
		}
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

// revertibleChanges returns an intent's edits that no revert has undone, oldest first.
// Unless uncertain is set it leaves out the files whose author is not certain, and lists them.
func (s *Store) revertibleChanges(id string, uncertain bool) (kept []edit, left []string, err error) {
	type change struct {
		files []trace.FileDetail
		only  map[int]bool // the files that a revert has left, or nil before any revert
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
		record := entry.Record()
		if record.ToolName != trace.RevertTool {
			wanted[record.ID] = change{files: record.Metadata.Files}
			continue
		}
		var stay []editID
		_ = json.Unmarshal([]byte(record.Detail(leftAbsent)), &stay) // without the member, none was absent
		if record.Detail(leftUncertain) != "" {
			for id, c := range wanted {
				for i, f := range c.files {
					if f.Uncertain && (c.only == nil || c.only[i]) {
						stay = append(stay, editID{id, i})
					}
				}
			}
		}
		earlier := wanted
		wanted = map[string]change{}
		for _, e := range stay {
			if c, known := earlier[e.Record]; known {
				if wanted[e.Record].only == nil {
					wanted[e.Record] = change{c.files, map[int]bool{}}
				}
				wanted[e.Record].only[e.File] = true
			}
		}
	}
	missing := len(wanted)
	for entry, err := range s.journal.Entries() {
		if err != nil {
			return nil, nil, err
		}
		c, found := wanted[entry.ID]
		if !found {
			continue
		}
		missing--
		for i, f := range entry.Files { // a record lists its files in the journal's order
			switch certain := i >= len(c.files) || !c.files[i].Uncertain; {
			case c.only != nil && !c.only[i]:
			case certain || uncertain:
				kept = append(kept, edit{f, editID{entry.ID, i}})
			default:
				left = append(left, f.Path)
			}
		}
	}
	if missing > 0 {
		return nil, nil, fault.New(fault.NotFound, "remit no longer has what %d of %s's %d changes replaced", missing, id, len(wanted)).
			Then("Nothing was changed. Undo them with git; `remit trace log --intent %s` lists them.", id)
	}
	slices.Sort(left)
	return kept, slices.Compact(left), nil
}

// undo works out what each file would hold without the edits. It also returns those that
// the files do not have, and the files in which it leaves the resolution of a conflict.
func (s *Store) undo(edits []edit) (changes []gate.File, absent []editID, resolved []string, err error) {
	files := map[string]*gate.File{}
	conflicts := map[string]bool{}
	for i, e := range slices.Backward(edits) {
		if files[e.Path] == nil {
			present, err := s.Read(e.Path)
			if err != nil {
				return nil, nil, nil, err
			}
			files[e.Path] = &gate.File{Path: e.Path, Before: present, After: present}
		}
		f := files[e.Path]
		// Markers that the intent wrote itself go again when that edit is undone.
		wroteMarkers := func(earlier edit) bool {
			return earlier.Path == e.Path && markers(earlier.After) > markers(earlier.Before)
		}
		if n := markers(e.Before); n > 0 && n > markers(f.After) && (n > markers(e.After) || slices.Contains(resolved, e.Path)) && !slices.ContainsFunc(edits[:i], wroteMarkers) {
			resolved = append(resolved, e.Path)
			continue
		}
		undone, ok := undoFile(e.File, f.After)
		if !ok {
			conflicts[e.Path] = true
		} else if !workspace.Differ(f.After, undone) {
			absent = append(absent, e.id)
		}
		f.After = undone
	}
	if paths := slices.Sorted(maps.Keys(conflicts)); len(paths) > 0 {
		stale := fault.New(fault.StaleFile, "Stale File: someone has since rewritten what the intent changed in %s.", words.List(paths))
		return nil, nil, nil, gate.WithPaths(paths, stale).
			Then("Nothing was changed. Revert the later intent first, or undo those lines by hand and run this again.")
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if f := files[path]; workspace.Differ(f.Before, f.After) {
			changes = append(changes, *f)
		}
	}
	slices.Sort(resolved)
	return changes, absent, slices.Compact(resolved), nil
}

// markers counts the lines with which git starts and ends a conflict.
func markers(c *workspace.Content) (n int) {
	for line := range bytes.Lines(c.Bytes()) {
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			n++
		}
	}
	return n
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
