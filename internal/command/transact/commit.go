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

	"remit/internal/command/sandbox"
	"remit/internal/fault"
	"remit/internal/text/words"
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
// from existing commits, and last the refs. If this process is killed on the way,
// [Site.Recover] lands all of the change or none.
func (t *Tx) Commit(ctx context.Context, apply func() error) error {
	if len(t.changes)+len(t.objects)+len(t.records) == 0 {
		return apply()
	}
	obstacles, rest, err := t.unrecorded()
	if err != nil {
		return err
	}
	unlock, err := t.site.lockLandings(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	out := t.planOutput(rest)
	plan := t.newLanding(out.changes)
	end, err := t.site.beginLanding(plan)
	if err != nil {
		return err
	}
	defer end()
	held, err := t.site.lockGit(plan.Locks)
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
	plan.unlockFolders()
	err = t.view.Land(obstacles)
	if err == nil {
		err = apply()
	}
	if err != nil {
		plan.relockFolders(false)
		return err
	}
	err = errors.Join(t.site.commitLanding(plan), t.landOutput(out))
	plan.relockFolders(true)
	t.keepTimes(out)
	t.warnOfHardLinks()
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

// warnOfHardLinks names the changed files that had other names. A file lands by being
// replaced, so those names keep the old content.
func (t *Tx) warnOfHardLinks() {
	var parted []string
	for _, c := range t.changes {
		if c.Old == nil || c.New == nil || c.Touched || !c.Old.Mode().IsRegular() || linkCount(c.Old) < 2 {
			continue
		}
		// Package managers and compilers link their output, and mean to replace it.
		if name := t.name(c); !t.output[name] || t.userFiles[name] {
			parted = append(parted, name)
		}
	}
	if len(parted) > 0 {
		t.Warnings = append(t.Warnings, "The other hard links to "+words.List(parted)+" keep the old content. Link them again if they must stay one file.")
	}
}
