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

// Empty reports whether the command changed nothing at all, but for git's
// refreshing of its index.
func (t *Tx) Empty() bool {
	return len(t.changes)+len(t.objects)+len(t.Git) == 0 && !slices.ContainsFunc(t.records, func(c sandbox.Entry) bool {
		return filepath.Base(c.Path) != "index"
	})
}

// Commit lands the command's changes. While git's locks are held, and once
// nothing has been found stale, apply must write Files, all or none. Only if it
// succeeds does the rest follow: output, what git brought, and last the refs.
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
	// An object that no ref leads to changes nothing.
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
			held.release(c.Path) // its refs have gone, and their locks would keep it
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
		switch name := t.name(c); {
		case own[name]:
			for _, info := range []fs.FileInfo{c.New, c.Old} { // the journal keeps both
				if info != nil && info.Size() > workspace.MaxFileBytes {
					return nil, nil, fault.From(workspace.TooLarge(name, info.Size())).
						Then("Nothing was changed. Ask a person to change that file, or to have git ignore it.")
				}
			}
		case t.output[name] && c.New == nil && !c.IsDir() && replaced(name):
			// An obstacle goes even if the change then fails, so it must be easy to get back.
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

// landObjects makes packs durable first, as git does.
func (t *Tx) landObjects() error {
	// A pack counts once its index is there.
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

// landTree lands changes to the working tree. Output that someone else has
// written meanwhile, such as a second test run, stays theirs.
func (t *Tx) landTree(changes []sandbox.Entry) error {
	changes = slices.DeleteFunc(changes, func(c sandbox.Entry) bool {
		return t.output[t.name(c)] && !c.IsDir() && c.Old != nil && (c.Stale || t.view.ChangedMeanwhile(c.Path) && c.New == nil)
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

// keepTimes gives files the times that they had in the view, so that make and
// its like find the output up to date.
func (t *Tx) keepTimes() {
	for _, c := range t.changes {
		name := t.name(c)
		if c.New != nil && c.New.Mode().IsRegular() && !t.output[name] && !c.Stale && !t.site.guarded(name) &&
			(!c.Touched || !c.New.ModTime().Equal(c.Old.ModTime())) {
			_ = os.Chtimes(c.Path, time.Time{}, c.New.ModTime())
		}
	}
}
