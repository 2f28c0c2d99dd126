package transact

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/text/words"
)

// Build tools trust output that is newer than its sources. A command builds from its own
// view of the sources, so when two commands overlap, or part of a change is dropped, the
// output may not match the sources that end up beside it. Such output is dated long ago,
// and the next build makes it again.

// longAgo is older than any source, and not so old that an archive cannot store it.
var longAgo = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// outputPlan is how the changes that have no record will land.
type outputPlan struct {
	changes []sandbox.Entry
	touched []sandbox.Entry // output of which only the time changes
	// conflicts is the output that someone else wrote too, from other sources.
	conflicts []sandbox.Entry
	outdated  bool // the output may not match the sources
	any       bool // the command wrote some output
}

// sourcesStamp is touched whenever a command's changes to sources land.
func (s Site) sourcesStamp() string { return filepath.Join(s.landingDir(), "sources") }

// planOutput decides what becomes of the output. It never overwrites output that someone
// else, such as a second test run, has written meanwhile.
func (t *Tx) planOutput(changes []sandbox.Entry) outputPlan {
	out := outputPlan{outdated: t.partial || t.view.ChangedMeanwhile(t.site.sourcesStamp())}
	otherSources := out.outdated || len(t.Files)+len(t.FromCommits) > 0
	for _, c := range changes {
		name := t.name(c)
		if !t.output[name] || c.IsDir() {
			out.changes = append(out.changes, c)
			continue
		}
		out.any = true
		// The workspace may have changed again since the changes were listed.
		theirs := c.Stale || t.view.ChangedMeanwhile(c.Path) && !isFolder(c.Path)
		switch {
		case theirs && otherSources && !t.userFiles[name] && !installed(name):
			out.conflicts = append(out.conflicts, c)
		case theirs:
		case c.Touched:
			out.touched = append(out.touched, c)
		default:
			out.changes = append(out.changes, c)
		}
	}
	if out.outdated = out.outdated || len(out.conflicts) > 0; out.outdated {
		for _, c := range out.changes {
			if name := t.name(c); t.output[name] && c.New != nil && c.New.Mode().IsRegular() && !t.userFiles[name] && !installed(name) {
				_ = os.Chtimes(c.Source, time.Time{}, longAgo)
			}
		}
	}
	return out
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// installed reports whether a path is part of an installed package, which is not built
// from the project's sources.
func installed(name string) bool {
	return strings.Contains("/"+name, "/node_modules/") || strings.Contains(name, "/site-packages/")
}

// landOutput carries out the plan, and remembers which files a command made.
func (t *Tx) landOutput(out outputPlan) error {
	if err := t.view.Land(out.changes); err != nil {
		return err
	}
	for _, c := range out.touched {
		if c.New.Mode().IsRegular() && !out.outdated && !c.New.ModTime().Equal(c.Old.ModTime()) {
			_ = os.Chtimes(c.Path, time.Time{}, c.New.ModTime())
		}
	}
	var removed []string
	for _, c := range out.conflicts {
		if name := t.name(c); !c.Touched && shell.Rebuildable(name) && !openForWriting(c.Path) && os.Remove(c.Path) == nil {
			removed = append(removed, name)
		} else if info, err := os.Lstat(c.Path); err == nil && info.Mode().IsRegular() {
			_ = os.Chtimes(c.Path, time.Time{}, longAgo)
		}
	}
	if len(out.conflicts) > 0 {
		warning := "Something else wrote the same output meanwhile, from other sources. It is marked as out of date"
		if len(removed) > 0 {
			warning += ", and " + words.List(removed) + " was removed"
		}
		t.Warnings = append(t.Warnings, warning+". Build again before you use it.")
	}
	var made []string
	replaced := map[string]stamp{}
	for _, c := range slices.Concat(out.changes, out.touched, out.conflicts) {
		if name := t.name(c); t.output[name] && !t.userFiles[name] {
			made = append(made, name)
		} else if t.userFiles[name] && !c.Touched {
			replaced[name] = stampOf(c.Old)
		}
	}
	return t.site.noteGenerated(made, replaced)
}

// keepTimes gives sources the modification times that they had in the sandbox, so that
// build tools such as make find the command's output up to date. If there is no such
// output, a source that was just written gets the present time: someone else may have
// built from its old content since.
func (t *Tx) keepTimes(out outputPlan) {
	now, sources := time.Now(), false
	for _, c := range t.changes {
		name := t.name(c)
		if t.output[name] || c.IsDir() || t.site.guarded(name) {
			continue
		}
		sources = sources || !c.Touched
		if c.New == nil || !c.New.Mode().IsRegular() || c.Stale || c.Touched && c.New.ModTime().Equal(c.Old.ModTime()) {
			continue
		}
		modified := c.New.ModTime()
		if !c.Touched && (out.outdated || !out.any) && modified.After(t.view.Opened()) && modified.Before(now) {
			modified = now
		}
		_ = os.Chtimes(c.Path, time.Time{}, modified)
	}
	if sources {
		_ = os.WriteFile(t.site.sourcesStamp(), []byte{'\n'}, 0o600)
	}
}
