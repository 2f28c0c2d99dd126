package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// Merge works out what a task's changes make of the user's present files. It
// writes nothing. A file that already holds the result is left out, and one
// where the user's own edits are in the way is listed as a conflict.
func Merge(ctx context.Context, w *workspace.Workspace, changes []FileDiff) (merged []FileDiff, conflicts []string, err error) {
	for _, c := range changes {
		present, err := w.Read(c.Path)
		if errors.Is(err, workspace.ErrFolder) {
			// The task may replace a folder with a file, if it also changed what was in the
			// folder.
			changedInside := slices.ContainsFunc(changes, func(o FileDiff) bool { return strings.HasPrefix(o.Path, c.Path+"/") })
			if c.Before != nil || !changedInside {
				conflicts = append(conflicts, c.Path)
				continue
			}
		} else if err != nil {
			return nil, nil, err
		}
		after, ok, err := mergeFile(ctx, w.Git, c, present)
		switch {
		case err != nil:
			return nil, nil, err
		case !ok:
			conflicts = append(conflicts, c.Path)
		case workspace.Differ(after, present):
			merged = append(merged, FileDiff{Path: c.Path, Before: present, After: after})
		}
	}
	return merged, conflicts, nil
}

func mergeFile(ctx context.Context, repo *git.Repo, c FileDiff, present *workspace.Content) (after *workspace.Content, ok bool, err error) {
	switch {
	case present.Same(c.Before), present.Same(c.After):
		return withMode(c.After, c, present), true, nil
	case present == nil || present.IsLink() || c.Before == nil || c.Before.IsLink():
		return nil, false, nil
	case c.Before.Same(c.After): // the task changed only its mode
		return withMode(present, c, present), true, nil
	}
	// Merge the contents as git stores them, so that their line ends agree.
	ours, err := store(ctx, repo, present.Data, "--path="+c.Path)
	if err != nil {
		return nil, false, err
	}
	if c.After == nil || c.After.IsLink() {
		return c.After, ours == c.before.ID, nil
	}
	objects := runner(repo).Objects(ctx)
	defer objects.Close()
	var sides [3][]byte
	for i, object := range []string{ours, c.before.ID, c.after.ID} {
		if sides[i], err = objects.Read(object); err != nil {
			return nil, false, err
		}
	}
	data, ok, err := mergeText(ctx, repo, sides)
	if !ok {
		return nil, false, err
	}
	after = &workspace.Content{Data: data}
	switch { // Convert the result back to the line ends and filters of the user's file.
	case bytes.Equal(sides[0], present.Data):
	case bytes.Equal(withCRLF(sides[0]), present.Data):
		after.Data = withCRLF(data)
	default:
		object, err := store(ctx, repo, data, "--no-filters")
		if err != nil {
			return nil, false, err
		}
		if after, err = checkedOut(ctx, repo, git.Entry{Mode: c.after.Mode, ID: object}, c.Path); err != nil {
			return nil, false, err
		}
	}
	return withMode(after, c, present), true, nil
}

func withCRLF(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) }

// withMode gives content the permissions of the user's file, except that it sets or
// clears the executable bit if the task did.
func withMode(content *workspace.Content, c FileDiff, present *workspace.Content) *workspace.Content {
	if content == nil || content.IsLink() {
		return content
	}
	mode := content.Mode
	executable := c.after.Mode == git.ModeExecutable
	switch {
	case present == nil || present.IsLink():
		if !executable {
			mode = 0 // the default for a new file
		}
	case executable == (c.before.Mode == git.ModeExecutable):
		mode = present.Mode
	case executable:
		mode = present.Mode | present.Mode&0o444>>2
	default:
		mode = present.Mode &^ fs.FileMode(0o111)
	}
	return &workspace.Content{Data: content.Data, Mode: mode}
}

func store(ctx context.Context, repo *git.Repo, data []byte, filters string) (string, error) {
	return git.Trimmed(runner(repo).Pipe(ctx, data, "hash-object", "-w", "--stdin", filters))
}

// mergeText merges ours, base and theirs, in that order.
func mergeText(ctx context.Context, repo *git.Repo, sides [3][]byte) ([]byte, bool, error) {
	if slices.ContainsFunc(sides[:], textdiff.Binary) {
		return sides[2], bytes.Equal(sides[0], sides[1]), nil
	}
	return runner(repo).MergeFile(ctx, sides)
}
