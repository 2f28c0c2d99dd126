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

// untracked caches the files and folders under which one version of the index tracks
// nothing. Reading the index is slow in a large repository, and builds write to the
// same few places again and again.
type untracked struct {
	Index stamp    `json:"index"`
	Paths []string `json:"paths"`
}

// maxPathspecs limits the paths on one command line, and in the cache.
const maxPathspecs = 200

// tracked lists the tracked files at or beneath some paths, and maybe others.
func (s Site) tracked(ctx context.Context, paths map[string]bool) ([]string, error) {
	repo := s.Workspace.Git
	table := state.Of[untracked](s.Workspace.StateDir, "untracked")
	known, _, _ := table.Get("paths") // An unreadable cache is treated as empty.
	index, indexErr := os.Lstat(filepath.Join(repo.Dir, "index"))
	// A submodule has an index of its own, whose changes the cache would miss.
	_, gitmodulesErr := os.Lstat(s.Workspace.Path(".gitmodules"))
	cached := indexErr == nil && gitmodulesErr != nil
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
	known.Paths = append(known.Paths, ask...)
	if err == nil && len(out) == 0 && cached && len(known.Paths) <= maxPathspecs {
		_ = table.Put("paths", known)
	}
	return git.Fields(out), err
}
