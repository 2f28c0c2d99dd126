package history

import (
	"slices"

	"remit/internal/git"
	"remit/internal/workspace"
)

// A source is a change that git can apply to the working tree: the difference between
// two commits.
type source struct {
	base, tip string
	// undone means that the work was taken out again, as by a stash or an abort:
	// the files that it touches go back to what HEAD has.
	undone bool
	edits  map[string]git.Difference
}

// maxRenamed bounds the search for a file that our side has renamed.
const maxRenamed = 200

func (c *comparison) load(s *source) error {
	if s.edits != nil {
		return nil
	}
	edits, err := c.diff(c.git.DiffWithRenames, s.base, s.tip)
	s.edits = make(map[string]git.Difference, len(edits))
	for _, e := range edits {
		if _, reused := s.edits[e.From]; !reused { // A rename also removes the old path.
			s.edits[e.From] = git.Difference{Path: e.From, From: e.From, Before: e.Before}
		}
		s.edits[e.Path] = e
	}
	return err
}

// explains reports whether applying the source gives the file's new content. It tries
// both the file's earlier content and its content in the commit onto.
func (c *comparison) explains(s *source, f File, onto string) (bool, error) {
	if err := c.load(s); err != nil {
		return false, err
	}
	if e, ok := s.edits[f.Path]; ok {
		ours, err := c.Stored(onto, e.From)
		if err != nil {
			return false, err
		}
		if s.undone {
			ours, err = c.Stored(onto, f.Path)
			return same(ours, f.After), err
		}
		return c.applies(e, f, f.Before, ours)
	}
	if s.undone || f.Before == nil || len(s.edits) > maxRenamed {
		return false, nil
	}
	// Our side may have renamed the file, so try each edited file that it lacks.
	for _, e := range s.edits {
		if !e.Before.Exists() || !e.After.Exists() {
			continue
		}
		ours, err := c.Stored(onto, e.From)
		if err != nil {
			return false, err
		}
		if ours == nil {
			if ok, err := c.applies(e, f, f.Before); ok || err != nil {
				return ok, err
			}
		}
	}
	return false, nil
}

// applies reports whether merging a difference into any of ours gives the file's new content.
func (c *comparison) applies(e git.Difference, f File, ours ...*workspace.Content) (bool, error) {
	theirs, err := c.content(e.After)
	if err != nil {
		return false, err
	}
	modeChanged := f.Before != nil && f.After != nil && executable(f.Before) != executable(f.After)
	if modeChanged && executable(f.After) != executable(theirs) {
		return false, nil
	}
	if same(f.After, theirs) {
		return true, nil
	}
	base, err := c.content(e.Before)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(ours, func(ours *workspace.Content) bool { return couldBeMerge(f.After, base, ours, theirs) }) ||
		c.checksOutAs(f.Path, e.After, theirs, f.After), nil
}

func (c *comparison) judgeWorkingTree() error {
	sources := c.workingTreeSources()
	for _, f := range c.Files {
		if c.authored[f.Path] {
			continue
		}
		for _, s := range sources {
			explained, err := c.explains(s, f, c.After.head())
			if err != nil {
				return err
			}
			if explained {
				c.FromCommits[f.Path] = true
				break
			}
		}
	}
	return nil
}

func (c *comparison) workingTreeSources() []*source {
	head := c.After.head()
	sources := []*source{{base: c.Before.head(), tip: head}}
	pending := func(name, id string, undone bool) {
		s := c.pendingSource(name, id, head)
		s.undone = undone
		sources = append(sources, s)
	}
	for name, id := range c.After.Pending {
		if c.Before.Pending[name] != id {
			pending(name, id, false)
		}
	}
	for name, id := range c.Before.Pending {
		if c.After.Pending[name] != id {
			pending(name, id, true)
		}
	}
	stash := func(id string, undone bool) {
		sources = append(sources, &source{base: c.parentOf(id, "1"), tip: id, undone: undone},
			&source{tip: c.parentOf(id, "3"), undone: undone}) // A stash's third parent holds its untracked files.
	}
	for _, id := range c.After.Stashes {
		if !slices.Contains(c.Before.Stashes, id) {
			stash(id, true)
		}
	}
	for _, id := range slices.Backward(c.Before.Stashes) {
		if c.Stashes || !slices.Contains(c.After.Stashes, id) {
			stash(id, false)
		}
	}
	return sources
}

// pendingSource returns the change that an entry of [State.Pending] applies to the commit head.
func (c *comparison) pendingSource(name, id, head string) *source {
	if name == "MERGE_HEAD" || name == "SQUASH_MSG" {
		return &source{base: c.mergeBase(head, id), tip: id}
	}
	return &source{base: c.parentOf(id, "1"), tip: id}
}
