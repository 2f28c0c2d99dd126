package snapshot

import (
	"bytes"
	"context"
	"path/filepath"

	"remit/internal/git"
)

// Export writes a snapshot's files into a folder, so that it is like the working tree: without what a sparse checkout
// leaves out, and with the submodules that are checked out.
func (s *Store) Export(ctx context.Context, tree Tree, dir string) error {
	session, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer session.end()
	return export(ctx, session.git, string(tree), dir)
}

// export replaces the runner's index.
func export(ctx context.Context, runner git.Runner, tree, dir string) error {
	entries, err := runner.List(ctx, tree)
	if err != nil {
		return err
	}
	absent, err := runner.Repo.LeftOut(ctx)
	if err != nil {
		return err
	}
	leftOut := map[string]bool{}
	for _, path := range absent {
		leftOut[path] = true
	}
	var paths bytes.Buffer
	for _, e := range entries {
		if !leftOut[e.Path] {
			paths.WriteString(e.Path + "\x00")
		}
	}
	runner.Config = append(runner.Config, "core.sparseCheckout=false")
	if _, err := runner.Run(ctx, "read-tree", "--no-recurse-submodules", tree); err != nil {
		return err
	}
	if _, err := runner.Pipe(ctx, paths.Bytes(), "checkout-index", "--force", "--prefix="+filepath.ToSlash(dir)+"/", "-z", "--stdin"); err != nil {
		return err
	}
	for _, e := range entries {
		if e.IsBlob() {
			continue
		}
		inner := git.Runner{Repo: git.At(filepath.Join(runner.Repo.Root, e.Path)), Index: runner.Index, NoHooks: true, NoInheritedConfig: true}
		if inner.Repo == nil {
			continue
		} else if _, err := inner.Run(ctx, "cat-file", "-e", e.ID); err != nil {
			continue // a shallow clone may lack the commit, and the folder then stays empty
		}
		if err := export(ctx, inner, e.ID, filepath.Join(dir, e.Path)); err != nil {
			return err
		}
	}
	return nil
}
