// Package worktree gives a task a git worktree of its own, and brings the work
// back.
//
// Work moves as commits. [Snapshot] makes one of the user's present files,
// [Tree.Add] checks it out, [Tree.Save] makes one of the result, and [Merge] works
// out what the user's files become. None of them touches the user's files,
// index, HEAD or stash, or runs a git hook.
package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"remit/internal/git"
)

// Snapshot returns a commit of a working tree's files as they are now, with
// those that are uncommitted or untracked and without those that git ignores.
// It is HEAD itself if nothing differs.
func Snapshot(ctx context.Context, repo *git.Repo) (string, error) {
	return snapshot(ctx, repo, true)
}

// SnapshotToSend is [Snapshot] without the edits that the user hides from git
// with assume-unchanged or skip-worktree: those are often local credentials.
func SnapshotToSend(ctx context.Context, repo *git.Repo) (string, error) {
	return snapshot(ctx, repo, false)
}

func snapshot(ctx context.Context, repo *git.Repo, withHidden bool) (string, error) {
	dir, err := os.MkdirTemp("", "remit-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	// With a copy of the user's index, git reads only the files that changed.
	s := stage{repo: repo, gitDir: repo.Dir, files: repo.Root, index: filepath.Join(dir, "index")}
	if err := git.CopyIndex(filepath.Join(repo.Dir, "index"), s.index); err != nil {
		return "", err
	}
	if withHidden {
		if err := s.git().RevealHiddenEdits(ctx); err != nil {
			return "", err
		}
	}
	// What git cannot add, such as a nested repository with no commit, is left out.
	if err := s.git().AddAll(ctx, []string{"--ignore-errors"}); err != nil && git.ExitCode(err) != 1 {
		return "", err
	}
	return s.commit(ctx, repo.Head().Revision, "Uncommitted work, from which a task started")
}

// A stage is a folder of files, with an index that only remit uses.
type stage struct {
	repo                 *git.Repo
	gitDir, files, index string
	// trusted makes git skip every file whose times match its index entry. Git does that
	// only for entries older than the index, so the index is dated ahead.
	trusted bool
}

// git returns the runner for the stage's next command.
func (s stage) git() git.Runner {
	if s.trusted {
		_ = os.Chtimes(s.index, time.Time{}, time.Now().Add(time.Hour)) // If this fails, git is only slower.
	}
	r := runner(s.repo)
	r.GitDir, r.WorkTree, r.Index = s.gitDir, s.files, s.index
	return r
}

// commit returns a commit of the index, or parent if it holds the same.
func (s stage) commit(ctx context.Context, parent, message string) (string, error) {
	tree, err := s.git().Text(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		before, err := runner(s.repo).Text(ctx, "rev-parse", "--verify", parent+"^{tree}")
		if err != nil || before == tree {
			return parent, err
		}
		args = append(args, "-p", parent)
	}
	committer := runner(s.repo)
	committer.AsRemit = true
	return git.Trimmed(committer.Pipe(ctx, []byte(strings.ReplaceAll(message, "\x00", "")+"\n"), args...))
}

// runner returns the runner for all of this package's git commands. It runs no hooks,
// leaves submodules alone, and checks files out in parallel.
func runner(repo *git.Repo) git.Runner {
	return git.Runner{
		Repo: repo, NoHooks: true, DieWithParent: true,
		Config: []string{"core.untrackedCache=false", "submodule.recurse=false", "checkout.workers=0"},
	}
}
