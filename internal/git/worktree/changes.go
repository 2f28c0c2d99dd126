package worktree

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/workspace"
)

// FileDiff is what happens to one file. A nil content is no file.
type FileDiff struct {
	Path          string
	Before, After *workspace.Content

	before, after git.Entry
}

// Changes lists the files in which two commits differ, with their contents as a
// checkout would write them.
func Changes(ctx context.Context, repo *git.Repo, base, commit string) ([]FileDiff, error) {
	differences, err := runner(repo).Diff(ctx, base, commit)
	if err != nil {
		return nil, err
	}
	var changes []FileDiff
	for _, d := range differences {
		c := FileDiff{Path: d.Path, before: d.Before, after: d.After}
		if d.HasSubmodule() {
			return nil, fault.New(fault.Validation, "%s is a git repository of its own, and a task cannot add, change or remove one", c.Path).
				Then("Put it back as it was.")
		}
		changes = append(changes, c)
	}
	if err := checkSizes(ctx, repo, changes); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range changes {
		c := &changes[i]
		group.Go(func() (err error) { c.Before, err = checkedOut(ctx, repo, c.before, c.Path); return })
		group.Go(func() (err error) { c.After, err = checkedOut(ctx, repo, c.after, c.Path); return })
	}
	return changes, group.Wait()
}

func checkSizes(ctx context.Context, repo *git.Repo, changes []FileDiff) error {
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.before.ID, c.after.ID)
	}
	sizes, err := runner(repo).Sizes(ctx, ids)
	for _, c := range changes {
		if size := max(sizes[c.before.ID], sizes[c.after.ID]); size > workspace.MaxFileBytes {
			return workspace.TooLarge(c.Path, size)
		}
	}
	return err
}

// checkedOut returns an entry as a checkout would write it at path, or nil for no entry.
func checkedOut(ctx context.Context, repo *git.Repo, e git.Entry, path string) (c *workspace.Content, err error) {
	if !e.Exists() {
		return nil, nil
	}
	c = &workspace.Content{Mode: e.Mode.FileMode()}
	if e.Mode == git.ModeLink {
		c.Data, err = runner(repo).ReadObject(ctx, e.ID)
	} else {
		c.Data, err = runner(repo).ReadFiltered(ctx, e.ID, path)
	}
	return c, err
}
