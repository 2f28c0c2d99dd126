package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// Removes says which deletions the command's text announces. They are the
// absolute paths that its destructive steps name, with all beneath them. Or they
// may be anything: a destructive step names none, or git alone moves content
// between commits and the working tree.
func (a *Analysis) Removes() (paths []string, anything bool) {
	for _, step := range a.Steps {
		if step.Risk == Destructive {
			paths = append(paths, step.removes...)
			anything = anything || len(step.removes) == 0
		}
	}
	return paths, anything || a.History && a.onlyGit()
}

// onlyGit reports whether every step that may change something is git.
func (a *Analysis) onlyGit() bool {
	return !slices.ContainsFunc(a.Steps, func(s Step) bool { return s.Risk != ReadOnly && first(s.args) != "git" })
}

// AllowRemoving lowers the risk of each plain rm whose files are all named
// outright, if harmless accepts their absolute paths. It reports whether it
// lowered any.
func (a *Analysis) AllowRemoving(harmless func(paths []string) bool) (lowered bool) {
	risk := ReadOnly
	for i := range a.Steps {
		step := &a.Steps[i]
		if step.Risk == Destructive && len(step.removes) > 0 && harmless(step.removes) {
			step.Risk, step.Reason = Mutating, "deletes only files that this intent made"
			lowered = true
		}
		risk = max(risk, step.Risk)
	}
	if lowered {
		a.Risk = risk
	}
	return lowered
}

// AllowTakingSides lowers the risk of each git checkout --ours or --theirs whose files are
// all named outright, if conflicted accepts their absolute paths. It resolves a conflict
// as an edit would, whereas in any other file it discards the uncommitted changes.
func (a *Analysis) AllowTakingSides(conflicted func(paths []string) bool) {
	a.Risk, a.History = ReadOnly, false
	for i := range a.Steps {
		step := &a.Steps[i]
		if len(step.sides) > 0 && conflicted(step.sides) {
			step.Risk, step.Reason, step.History = Mutating, "takes one side of a conflict", false
		}
		a.Risk, a.History = max(a.Risk, step.Risk), a.History || step.History
	}
}

// removeNamed is remove for a command that deletes the files that it names, and no others.
func (w *walker) removeNamed(files ...string) verdict {
	v := w.remove(files...)
	v.removes = w.namedOutright(files)
	return v
}

// namedOutright returns the absolute paths of some files, or nil if any of them
// is a glob or is not known.
func (w *walker) namedOutright(files []string) (paths []string) {
	for _, name := range files {
		file := w.absolute(name)
		if !known(file) || strings.ContainsAny(file, "*?[") {
			return nil
		}
		paths = append(paths, filepath.FromSlash(file))
	}
	return paths
}
