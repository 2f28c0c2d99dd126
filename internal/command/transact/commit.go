package transact

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
	"remit/internal/workspace"
)

// Empty reports whether the command changed nothing, apart from git refreshing its
// index.
func (t *Tx) Empty() bool {
	return len(t.changes)+len(t.objects)+len(t.Git) == 0 && !slices.ContainsFunc(t.records, func(c sandbox.Entry) bool {
		return filepath.Base(c.Path) != "index"
	})
}

// Commit applies the command's changes to the workspace. It takes git's locks, checks
// that nobody else changed the same files, and calls apply, which must write all of
// Files or none. Only if apply succeeds does the rest follow: ignored output, files
// from existing commits, and last the refs.
func (t *Tx) Commit(ctx context.Context, apply func() error) error {
	obstacles, rest, err := t.unrecorded()
	if err != nil {
		return err
	}
	held, err := t.site.lockGit(t.records)
	if err != nil {
		return err
	}
	defer held.release("")
	if err := t.refuseStale(ctx); err != nil {
		return err
	}
	// Objects can go first, because they have no effect until a ref points at them.
	if err := t.landObjects(); err != nil {
		return err
	}
	if err := t.view.Land(obstacles); err != nil {
		return err
	}
	if err := apply(); err != nil {
		return err
	}
	err = t.landTree(rest)
	t.keepTimes()
	for _, c := range t.records {
		if c.New == nil && c.Old.IsDir() {
			held.release(c.Path) // Lock files left inside would keep the folder from being removed.
		}
		err = errors.Join(err, t.view.Land([]sandbox.Entry{c}))
	}
	if err != nil {
		return fault.New(fault.Internal, "the command's changes landed only in part: %w", err).
			Then("Fix the cause, and look at `git status` before going on.")
	}
	return nil
}

// unrecorded lists the changes to the working tree that are not in Files. The
// obstacles are removals of build output from a folder that one of Files replaces.
func (t *Tx) unrecorded() (obstacles, rest []sandbox.Entry, err error) {
	own := map[string]bool{}
	for _, f := range t.Files {
		own[f.Path] = true
	}
	replaced := func(name string) bool {
		for name != "." && !own[name] {
			name = path.Dir(name)
		}
		return own[name]
	}
	for _, c := range t.changes {
		name := t.name(c)
		switch {
		case own[name]:
			for _, info := range []fs.FileInfo{c.New, c.Old} { // the journal keeps both
				if info != nil && info.Size() > workspace.MaxFileBytes {
					return nil, nil, fault.From(workspace.TooLarge(name, info.Size())).
						Then("Nothing was changed. Ask a person to change that file, or to have git ignore it.")
				}
			}
		case t.output[name] && c.New == nil && !c.IsDir() && replaced(name):
			// An obstacle is removed even if the change then fails, so it must be a file that a
			// build can make again.
			if t.userFiles[name] {
				return nil, nil, fault.New(fault.Validation, "a file would replace a folder that holds the ignored file %s", name).
					With("path", name).Then("Nothing was changed. Remove the folder in a command of its own first.")
			}
			obstacles = append(obstacles, c)
		case t.output[name] || !c.Touched:
			rest = append(rest, c)
		}
	}
	return obstacles, rest, nil
}

// landObjects adds the command's new git objects. It syncs packs to disk first, as git
// does.
func (t *Tx) landObjects() error {
	// Git uses a pack as soon as its .idx file exists, so that file goes last.
	slices.SortStableFunc(t.objects, func(a, b sandbox.Entry) int {
		return strings.Compare(filepath.Ext(b.Path), filepath.Ext(a.Path))
	})
	for _, c := range t.objects {
		if filepath.Ext(c.Path) == "" {
			continue
		}
		f, err := os.Open(c.Source)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return t.view.Land(t.objects)
}

// landTree applies changes to the working tree. It does not overwrite output that
// someone else, such as a second test run, has written meanwhile.
func (t *Tx) landTree(changes []sandbox.Entry) error {
	changes = slices.DeleteFunc(changes, func(c sandbox.Entry) bool {
		existingOutput := t.output[t.name(c)] && !c.IsDir() && c.Old != nil
		return existingOutput && (c.Stale || c.New == nil && t.view.ChangedMeanwhile(c.Path))
	})
	if err := t.view.Land(changes); err != nil {
		return err
	}
	var made []string
	for _, c := range changes {
		if name := t.name(c); t.output[name] && !c.Touched && !t.userFiles[name] {
			made = append(made, name)
		}
	}
	return t.site.noteGenerated(made)
}

// keepTimes gives files the modification times that they had in the sandbox, so that
// build tools such as make find the output up to date.
func (t *Tx) keepTimes() {
	for _, c := range t.changes {
		name := t.name(c)
		if c.New == nil || !c.New.Mode().IsRegular() || t.output[name] || c.Stale || t.site.guarded(name) {
			continue
		}
		if !c.Touched || !c.New.ModTime().Equal(c.Old.ModTime()) {
			_ = os.Chtimes(c.Path, time.Time{}, c.New.ModTime())
		}
	}
}
