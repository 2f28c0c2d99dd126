package command

import (
	"context"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/command/transact"
	"remit/internal/git"
	"remit/internal/workspace"
)

// readHistory notes whether the command only brings in the default branch.
func (x *run) readHistory(ctx context.Context) {
	store := x.s.store
	if !x.analysis.History || store.Git == nil {
		return
	}
	if names := store.Git.DefaultBranch(ctx); x.analysis.AllowSync(names, store.Head().Branch) {
		x.syncsWith = names
	}
}

// ownsConflicts reports whether each of some files, given by absolute path, is in the
// intent's scope and has an unresolved conflict.
func (x *run) ownsConflicts(ctx context.Context, paths []string) bool {
	in, closed := x.policy.Open(x.Intent)
	if closed != nil || x.s.store.Git == nil {
		return false
	}
	unmerged, err := x.s.store.Git.Run(ctx, "diff-files", "-z", "--name-only", "--diff-filter=U")
	return err == nil && !slices.ContainsFunc(paths, func(path string) bool {
		rel, err := x.s.store.ResolveEntry(path)
		return err != nil || !in.Scope().Owns(rel) || !slices.Contains(git.Fields(unmerged), rel)
	})
}

// commitReader reads a file of a commit, as a checkout would write it.
type commitReader interface {
	ReadFiltered(ctx context.Context, name, path string) ([]byte, error)
}

// published returns the default branch's versions of the protected files that
// such a command has brought.
func (x *run) published(ctx context.Context, commits commitReader, fromCommits []gate.File) (versions []gate.File) {
	for _, f := range fromCommits {
		if !x.policy.Protected(f.Path) || transact.IsLedger(f.Path) {
			continue
		}
		for _, name := range x.syncsWith {
			// A version that cannot be read is not vouched for, so a person is asked.
			if data, err := commits.ReadFiltered(ctx, name+":"+f.Path, f.Path); err == nil {
				versions = append(versions, gate.File{Path: f.Path, After: &workspace.Content{Data: data}})
			}
		}
	}
	return versions
}
