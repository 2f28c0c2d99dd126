package completion

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"remit/internal/git"
	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/trace"
)

// checkSubmodules adds a failed check if the intent has uncommitted work in a submodule. A snapshot knows a submodule
// only by its commit, so no receipt could name that work.
func (x *examiner) checkSubmodules(ctx context.Context) error {
	files, err := uncommittedInSubmodules(ctx, x.s.store.Git)
	if err != nil {
		return err
	}
	var own []string
	for _, file := range x.inScope(files) {
		touches, err := x.s.store.Index.OfPath(ctx, file)
		if err != nil {
			return err
		} else if slices.ContainsFunc(touches, func(t trace.Touch) bool { return t.Intent == x.in.ID }) {
			own = append(own, file)
		}
	}
	if len(own) > 0 {
		x.note(receipt.Check{Name: "content", Summary: "commit " + words.List(own) + " inside the submodule, since a receipt names a submodule by its commit"})
	}
	return nil
}

// uncommittedInSubmodules lists the changed files of a repository's submodules, at any depth.
func uncommittedInSubmodules(ctx context.Context, repo *git.Repo) (files []string, err error) {
	if repo == nil {
		return nil, nil
	}
	dirs, err := repo.Submodules(ctx)
	for _, dir := range dirs {
		inner := git.At(filepath.Join(repo.Root, dir))
		if inner == nil {
			continue
		}
		status, err := inner.Status(ctx)
		if err != nil {
			return nil, err
		}
		deeper, err := uncommittedInSubmodules(ctx, inner)
		if err != nil {
			return nil, err
		}
		for _, file := range slices.Concat(status.Modified, status.Untracked, deeper) {
			files = append(files, dir+"/"+file)
		}
	}
	return files, err
}

// reaches reports whether an entry of a snapshot is in the intent's scope, or is a submodule with files that are.
func (x *examiner) reaches(path string, entry git.Entry) bool {
	scope := x.in.Scope()
	return scope.Owns(path) || entry.Mode == git.ModeSubmodule && scope.Overlaps(intent.Scope{path + "/**"})
}

// writtenInSubmodules returns the files that the intent wrote inside submodules, and that differ between two snapshots.
func (x *examiner) writtenInSubmodules(before, after *snapshot.Reader) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x.ignored)), func(path string) bool {
		return after.File(path) == nil || bytes.Equal(before.File(path), after.File(path))
	})
}
