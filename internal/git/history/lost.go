package history

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// judgeOverwritten finds the uncommitted work that git replaced with content from commits.
func (c *comparison) judgeOverwritten() error {
	for _, f := range c.Files {
		if !c.FromCommits[f.Path] || f.Before == nil {
			continue
		}
		if err := c.noteIfLost(f); err != nil {
			return err
		}
	}
	return nil
}

// OnlyStaged returns the entries of the index that neither the commit head nor the working tree holds.
func (o *Objects) OnlyStaged(head string, present func(path string) (*workspace.Content, error)) (map[string]git.Entry, error) {
	staged, err := o.git.DiffIndex(o.ctx, head)
	entries := map[string]git.Entry{}
	for _, e := range staged {
		if !e.After.IsBlob() {
			continue
		}
		if tree, err := present(e.Path); err != nil || !isEntry(e, tree) { // A file that cannot be read is no copy.
			entries[e.Path] = e.After
		}
	}
	return entries, err
}

// judgeIndex finds the work that was only in the index, and that has been replaced there.
func (c *comparison) judgeIndex() error {
	for _, path := range slices.Sorted(maps.Keys(c.Move.OnlyStaged)) {
		e := c.Move.OnlyStaged[path]
		if staged, err := c.isStaged(e); err != nil {
			return err
		} else if staged {
			continue
		}
		work, err := c.content(e)
		if err != nil {
			return err
		}
		tree, changed := c.files[path]
		if !changed {
			if tree.After, err = c.Present(path); err != nil {
				return err
			}
		}
		if c.checksOutAs(path, e, work, tree.After) {
			continue
		}
		if err := c.noteIfLost(File{Path: path, Before: work, After: tree.After}); err != nil {
			return err
		}
	}
	return nil
}

// isStaged reports whether the index has an entry's content after the move, as a change to the earlier HEAD.
func (c *comparison) isStaged(e git.Entry) (bool, error) {
	if c.staged == nil {
		after := c.git
		after.Index = c.Index
		all, err := after.DiffIndex(c.ctx, c.Before.head())
		if err != nil {
			return false, err
		}
		c.staged = map[string]bool{}
		for _, each := range all {
			c.staged[each.After.ID] = true
		}
	}
	return c.staged[e.ID], nil
}

// noteIfLost adds a file to Overwritten, unless its earlier content is in a commit or a
// stash, is git's own result of an unfinished merge, or lives on in its new content.
func (c *comparison) noteIfLost(f File) error {
	head := c.Before.head()
	base, err := c.Stored(head, f.Path)
	if err != nil || isVersion(base, f.Before) {
		return err
	}
	keepers := slices.Concat(c.created, c.After.Autostashes)
	for _, id := range c.After.Stashes {
		keepers = append(keepers, id, id+"^2", id+"^3")
	}
	versions := []*workspace.Content{base}
	for _, id := range keepers {
		stored, err := c.Stored(id, f.Path)
		if err != nil || isVersion(stored, f.Before) {
			return err
		}
		if !slices.ContainsFunc(versions, stored.Same) {
			versions = append(versions, stored)
		}
	}
	for _, stored := range versions { // This starts git, so it comes after the plain comparisons.
		if stored != nil && c.checksOutAs(f.Path, git.Entry{ID: blobID(stored.Data, c.After.head())}, stored, f.Before) {
			return nil
		}
	}
	if c.unfinished == nil {
		for name, id := range c.Before.Pending {
			c.unfinished = append(c.unfinished, c.pendingSource(name, id, head))
		}
	}
	merge := File{Path: f.Path, After: f.Before}
	if base != nil {
		merge.Before = &workspace.Content{Data: base.Data, Mode: f.Before.Mode}
	}
	for _, s := range c.unfinished {
		if explained, err := c.explains(s, merge, head); explained || err != nil {
			return err
		}
	}
	if !c.includes(f.After, base, f.Before) {
		c.Overwritten = append(c.Overwritten, f)
	}
	return nil
}

// isVersion reports whether a file is what [Objects.Stored] returned, which has a link's target as plain text.
func isVersion(stored, file *workspace.Content) bool {
	return same(stored, file) || stored != nil && file.IsLink() && bytes.Equal(stored.Data, file.Data)
}

// includes reports whether result has the edits that turned base into work, whatever else it has.
func (c *comparison) includes(result, base, work *workspace.Content) bool {
	if result == nil || same(result, work) || textdiff.Binary(result.Data) || textdiff.Binary(work.Data) {
		return same(result, work)
	}
	var texts [3][]byte
	counts := map[string][3]int{}
	for side, content := range []*workspace.Content{result, base, work} {
		for _, line := range lines(content) {
			texts[side] = append(append(texts[side], line...), '\n')
			n := counts[line]
			n[side]++
			counts[line] = n
		}
	}
	// A conflict also shows the other side, which may have the lines that the work removed.
	conflicted := slices.ContainsFunc(lines(result), func(line string) bool { return strings.HasPrefix(line, "<<<<<<<") })
	edited, missing := false, false
	for _, n := range counts {
		r, b, w := n[0], n[1], n[2]
		edited = edited || w != b
		missing = missing || w > b && r < w || w < b && r >= b && !conflicted
	}
	if edited && !missing {
		return true
	}
	// Counting misses lines that moved, or that other edits repeat. Merging the work in again must then change nothing.
	merged, clean, _ := c.git.MergeFile(c.ctx, texts)
	return clean && bytes.Equal(merged, texts[0])
}
