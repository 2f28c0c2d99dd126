package gate

import (
	"slices"
	"strings"

	"remit/internal/command/shell"
	"remit/internal/spec/intent"
)

// candidate is a plan or a change in the one form that the rules read, so that
// no entry of the gate can apply fewer rules than another.
type candidate struct {
	intent           string
	within           intent.Scope
	items            []item
	ignoredUserFiles []string
	files            []File // those of the working tree, where their contents are known
	effects          Effects
	sandboxed        bool
	// needsIntent is false for a command that is not expected to change a governed file.
	needsIntent bool
	review      []string
	command     *shell.Analysis
	announced   []string
	inTask      bool
	entry       entry
}

// entry is the method of the gate that is judging a candidate.
type entry int

const (
	previewing entry = iota
	admitting
	reconciling
)

func (c candidate) isAnnounced(path string) bool {
	return slices.ContainsFunc(c.announced, func(top string) bool { return top == "." || path == top || strings.HasPrefix(path, top+"/") })
}

// item is one path that changes.
type item struct {
	File
	place   place
	unknown bool // the contents are not known, and File has only the path
	deleted bool // and its content does not live on under another name
}

// place is where a changed path is.
type place int

const (
	workingTree place = iota
	gitDirectory
	unseen // see [Effects]
)

func (it item) committedOnly() bool {
	isFolder := it.After != nil && it.After.Mode.IsDir()
	return it.place == unseen && !isFolder
}

func (g Gate) readPlan(plan Plan) candidate {
	c := candidate{intent: plan.Intent, ignoredUserFiles: plan.IgnoredUserFiles, command: plan.Command, announced: plan.Announced, entry: previewing, sandboxed: plan.Sandboxed}
	c.effects.DroppedStashes, c.effects.FromCommits = plan.DroppedStashes, plan.FromCommits
	itemOf := func(t Target) item { return item{File: File{Path: t.Path}, unknown: true, deleted: t.Deleted} }
	for _, t := range plan.Targets {
		c.items = append(c.items, itemOf(t))
	}
	// Some of a folder's files will go. That is sure to be refused only if none
	// of them may, so otherwise only those that may are judged further.
	for _, folder := range plan.Emptied {
		var all, allowed []item
		for _, t := range folder {
			it := itemOf(t)
			all = append(all, it)
			if _, err := g.refuse(candidate{intent: c.intent, items: []item{it}, needsIntent: true}); err == nil {
				allowed = append(allowed, it)
			}
		}
		if len(allowed) == 0 {
			allowed = all
		}
		c.items = append(c.items, allowed...)
	}
	// Outside the sandbox a change could not be taken back, so only the commands
	// that are known to leave the files alone may run with no intent.
	c.needsIntent = plan.Command == nil || len(c.items) > 0
	if _, closed := g.Policy.Open(c.intent); closed != nil && !c.needsIntent && !plan.Sandboxed {
		verify := g.Policy.Config.Verify
		c.needsIntent = !plan.Command.OnlyDelivers(slices.Concat(verify.Build, verify.Test, verify.Lint).Commands())
	}
	return c
}

func readChange(change Change) candidate {
	c := candidate{
		intent: change.Intent, within: change.Within, review: change.Review, command: change.Command,
		ignoredUserFiles: change.IgnoredUserFiles, files: change.Files, effects: change.Effects,
		announced: change.Announced, inTask: change.Actor.Task != "", entry: admitting,
	}
	for _, f := range change.GitFiles {
		c.items = append(c.items, item{File: f, place: gitDirectory, unknown: true})
	}
	lost := Deleted(change.Files)
	for _, f := range change.Files {
		c.items = append(c.items, item{File: f, deleted: lost[f.Path] != nil})
	}
	for _, f := range change.Unseen {
		c.items = append(c.items, item{File: f, place: unseen})
	}
	c.needsIntent = change.Command == nil && len(change.GitSettings) == 0 || len(c.items) > 0
	return c
}

func (c candidate) paths() []string { return c.pathsWhere(func(item) bool { return true }) }

// pathsWhere returns the paths of the items that pass a test, each once.
func (c candidate) pathsWhere(test func(item) bool) []string {
	var paths []string
	for _, it := range c.items {
		if test(it) {
			paths = append(paths, it.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
