package oracle

import (
	"context"
	"fmt"
	"slices"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/source"
)

// Committed returns the graph of the code at HEAD, given the graph of the working
// tree. Before the first commit, it returns the graph that it was given.
func (o *Oracle) Committed(ctx context.Context, g *source.Graph) (*source.Graph, error) {
	if o.ws.Head().Revision == "" {
		return g, nil
	}
	base, changed, err := o.changedSince(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	contents, err := o.contentsAt(ctx, base, changed)
	if err != nil {
		return nil, err
	}
	return g.With(ctx, contents)
}

// changedSince returns the merge base of HEAD and a revision, and the files that now
// differ from it, committed or not. Before the first commit, that is all files.
func (o *Oracle) changedSince(ctx context.Context, revision string) (base string, changed []string, err error) {
	repo := o.ws.Git
	if repo == nil {
		return "", nil, fault.New(fault.Validation, "without git, remit cannot tell what changed").Then("Check everything, or name the paths.")
	}
	if revision == "HEAD" && repo.Head().Revision == "" {
		changed, err = repo.Files(ctx)
		return "", changed, err
	}
	base, err = git.Runner{Repo: repo}.Text(ctx, "merge-base", "--end-of-options", revision, "HEAD")
	if err != nil {
		return "", nil, fault.New(fault.Validation, "%s is not a revision that shares history with HEAD", revision).
			Then("Name a branch, tag or commit. In a shallow clone, fetch its history first.")
	}
	tracked, err := repo.Run(ctx, "diff", "--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules", base, "--")
	if err != nil {
		return "", nil, err
	}
	untracked, err := repo.Run(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return base, slices.Concat(git.Fields(tracked), git.Fields(untracked)), err
}

// contentsAt returns an overlay that gives the paths the content that they have in a
// commit.
func (o *Oracle) contentsAt(ctx context.Context, commit string, paths []string) (source.Overlay, error) {
	contents := source.Overlay{}
	for _, path := range paths {
		contents[path] = nil
	}
	if commit == "" || len(paths) == 0 {
		return contents, nil
	}
	runner := git.Runner{Repo: o.ws.Git}
	entries, err := runner.ListWithSizes(ctx, commit)
	if err != nil {
		return nil, err
	}
	objects := runner.Objects(ctx)
	defer objects.Close()
	for _, e := range entries {
		if _, wanted := contents[e.Path]; !wanted || !e.IsBlob() || e.Size > source.MaxSize {
			continue
		}
		if contents[e.Path], err = objects.Read(e.ID); err != nil {
			return nil, fmt.Errorf("git cannot read %s at %s: %w", e.Path, commit, err)
		}
	}
	return contents, nil
}
