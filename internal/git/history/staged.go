package history

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"remit/internal/git"
	"remit/internal/workspace"
)

// Staged returns what a command has put into an index that neither the commit head nor
// the working tree holds. The next commit would take it along, and no file shows it.
// The repository's own index is the one from before the command. For a path that needs no
// judging, present reports false.
func (o *Objects) Staged(index, head string, present func(path string) (*workspace.Content, bool, error)) ([]File, error) {
	after := o.git
	after.Index = index
	staged, err := after.DiffIndex(o.ctx, head)
	if err != nil {
		return nil, err
	}
	// The usual `git add` needs no look at the old index.
	var candidates []git.Difference
	for _, e := range staged {
		tree, judged, err := present(e.Path)
		if err != nil {
			return nil, err
		} else if judged && !isEntry(e, tree) {
			candidates = append(candidates, e)
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	earlier, err := o.git.DiffIndex(o.ctx, head)
	if err != nil {
		return nil, err
	}
	old := map[string]git.Entry{}
	for _, e := range earlier {
		old[e.Path] = e.After
	}
	c := comparison{Objects: o}
	var unseen []File
	for _, e := range candidates {
		if entry, wasStaged := old[e.Path]; wasStaged && entry == e.After {
			continue
		}
		f := File{Path: e.Path}
		tree, _, err := present(e.Path)
		if err == nil {
			f.Before, err = o.content(e.Before)
		}
		if err == nil {
			f.After, err = o.content(e.After)
		}
		if err != nil {
			return nil, err
		}
		if !modeAgrees(e, tree) || !c.checksOutAs(e.Path, e.After, f.After, tree) {
			unseen = append(unseen, f)
		}
	}
	return unseen, nil
}

// modeAgrees compares only a change of mode, since some file systems have no modes.
func modeAgrees(e git.Difference, tree *workspace.Content) bool {
	newMode := e.Before.Exists() && e.After.IsRegular() && e.Before.Mode != e.After.Mode
	return !newMode || executable(tree) == (e.After.Mode == git.ModeExecutable)
}

// isEntry reports whether a file is, byte for byte, the new side of a difference.
func isEntry(e git.Difference, tree *workspace.Content) bool {
	if tree == nil || !e.After.Exists() {
		return tree == nil && !e.After.Exists()
	}
	return blobID(tree.Data, e.After.ID) == e.After.ID && tree.IsLink() == (e.After.Mode == git.ModeLink) && modeAgrees(e, tree)
}

// blobID returns git's name for some bytes, in the same hash format as the id like.
func blobID(data []byte, like string) string {
	sum := sha1.New()
	if len(like) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return hex.EncodeToString(sum.Sum(nil))
}

// judgeDroppedStashes finds the work that was only in a stash that is now gone.
func (c *comparison) judgeDroppedStashes() error {
	for _, id := range c.Before.Stashes {
		if slices.Contains(c.After.tips(), id) {
			continue
		}
		edits, err := c.diff(c.git.Diff, c.parentOf(id, "1"), id)
		if err != nil {
			return err
		}
		untracked, err := c.diff(c.git.Diff, "", c.parentOf(id, "3"))
		if err != nil {
			return err
		}
		for _, e := range slices.Concat(edits, untracked) {
			if err := c.judgeStashed(e); err != nil {
				return err
			}
		}
		if err := c.judgeStashedIndex(id); err != nil {
			return err
		}
	}
	return nil
}

// judgeStashedIndex judges what was staged when a stash was made, which is its second
// parent. It leaves out what the stash's own files include, since those are judged anyway.
func (c *comparison) judgeStashedIndex(id string) error {
	index := c.parentOf(id, "2")
	if index == "" {
		return nil
	}
	edits, err := c.diff(c.git.Diff, c.parentOf(id, "1"), index)
	if err != nil {
		return err
	}
	for _, e := range edits {
		if !e.After.IsBlob() {
			continue
		}
		file, fileErr := c.Stored(id, e.Path)
		base, baseErr := c.content(e.Before)
		work, workErr := c.content(e.After)
		staged, stagedErr := c.isStaged(e.After)
		err := cmp.Or(fileErr, baseErr, workErr, stagedErr)
		if err == nil && !staged && !isVersion(file, work) && !c.includes(file, base, work) {
			err = c.judgeStashed(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) judgeStashed(e git.Difference) (err error) {
	if !e.After.Exists() {
		return nil // a deletion holds nobody's work
	}
	tree, changed := c.files[e.Path]
	if !changed {
		if tree.After, err = c.Present(e.Path); err != nil {
			return err
		}
	}
	stashed, err := c.content(e.After)
	if err != nil {
		return err
	}
	base, err := c.content(e.Before)
	if err != nil {
		return err
	}
	merged := changed && !same(tree.After, base) && couldBeMerge(tree.After, base, tree.Before, stashed)
	if !merged && !c.checksOutAs(e.Path, e.After, stashed, tree.After) {
		c.Discarded = append(c.Discarded, File{Path: e.Path, Before: stashed, After: base})
	}
	return nil
}
