package transact

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"remit/internal/git"
	"remit/internal/workspace/state"
)

// untracked lists files and folders in which one version of the index has
// nothing. Reading the index takes longer the larger the repository, and builds
// write to the same few places again and again.
type untracked struct {
	Index stamp    `json:"index"`
	Paths []string `json:"paths"`
}

// maxPathspecs bounds a command line, and what is remembered.
const maxPathspecs = 200

// tracked lists the tracked files at or beneath some paths, and maybe others.
func (s Site) tracked(ctx context.Context, paths map[string]bool) ([]string, error) {
	repo := s.Workspace.Git
	table := state.Of[untracked](s.Workspace.StateDir, "untracked")
	known, _, _ := table.Get("paths") // only a cache
	index, noIndex := os.Lstat(filepath.Join(repo.Dir, "index"))
	// A submodule has an index of its own.
	_, noSubmodules := os.Lstat(s.Workspace.Path(".gitmodules"))
	cached := noIndex == nil && noSubmodules != nil
	if !cached {
		known.Paths = nil
	} else if known.Index != stampOf(index) {
		known = untracked{Index: stampOf(index)}
	}
	ask := slices.DeleteFunc(slices.Collect(maps.Keys(paths)), func(p string) bool { return slices.Contains(known.Paths, p) })
	if len(ask) == 0 {
		return nil, nil
	}
	args := []string{"--literal-pathspecs", "ls-files", "-z", "--recurse-submodules", "--"}
	if len(ask) <= maxPathspecs {
		args = append(args, ask...)
	}
	out, err := repo.Run(ctx, args...)
	if known.Paths = append(known.Paths, ask...); err == nil && len(out) == 0 && cached && len(known.Paths) <= maxPathspecs {
		_ = table.Put("paths", known)
	}
	return git.Fields(out), err
}
