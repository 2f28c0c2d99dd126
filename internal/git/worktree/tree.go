package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"remit/internal/git"
)

// worktreeListLock guards git's list of worktrees, because git fails if it reads an
// entry that another git process is still writing.
var worktreeListLock sync.Mutex

// Tree is a task's worktree. Its HEAD is detached.
type Tree struct {
	Dir    string
	GitDir string // its own folder within the repository's git directory

	// An agent in the tree can rewrite its .git file, index and settings, so remit uses
	// the repository's git directory and an index of its own instead.
	stage stage
}

// At returns the tree at dir, which need not exist. The folder's name must be
// unique among the repository's worktrees.
func At(repo *git.Repo, dir string) *Tree {
	return &Tree{
		Dir:    dir,
		GitDir: filepath.Join(repo.CommonDir, "worktrees", filepath.Base(dir)),
		stage:  stage{repo: repo, gitDir: repo.Dir, files: dir, index: dir + ".index"},
	}
}

// Add checks a commit out, in place of whatever an earlier tree left.
func (t *Tree) Add(ctx context.Context, commit string) error {
	if err := t.Remove(); err != nil {
		return err
	}
	worktreeListLock.Lock()
	_, err := runner(t.stage.repo).Text(ctx, "worktree", "add", "--detach", "--no-checkout", t.Dir, commit)
	worktreeListLock.Unlock()
	if err != nil {
		return err
	}
	if _, err := t.stage.git().Run(ctx, "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	if err := git.CopyIndex(t.stage.index, filepath.Join(t.GitDir, "index")); err != nil {
		return err
	}
	return os.WriteFile(t.readyFile(), nil, 0o600)
}

// readyFile names the file that is written when the checkout is complete.
func (t *Tree) readyFile() string { return t.Dir + ".ready" }

// Intact reports whether the tree was checked out completely and is still there.
func (t *Tree) Intact() bool {
	return !slices.ContainsFunc([]string{t.readyFile(), t.stage.index, t.Dir, t.GitDir}, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// Save returns a commit, on top of base, of the tree's files as they are now.
// It is base itself if nothing differs. Commits made in the tree do not count.
func (t *Tree) Save(ctx context.Context, base, message string) (string, error) {
	_ = os.Remove(t.stage.index + ".lock") // left by a git that was killed
	s := t.stage
	s.trusted = true
	if err := t.markWrittenFiles(ctx, s); err != nil {
		return "", err
	}
	if err := s.git().AddAll(ctx, nil); err != nil {
		return "", err
	}
	return s.commit(ctx, base, message)
}

// Track makes [Tree.Save] include those of some ignored files that exist.
func (t *Tree) Track(ctx context.Context, paths []string) error {
	_, err := t.stage.git().Pipe(ctx, []byte(strings.Join(paths, "\x00")+"\x00"), "update-index", "--add", "--remove", "-z", "--stdin")
	return err
}

// markWrittenFiles makes git read each file that was written after the checkout.
// git keeps times to the second, so by itself it would read every file of the
// checkout's last second, which may be all of them.
func (t *Tree) markWrittenFiles(ctx context.Context, s stage) error {
	ready, err := os.Stat(t.readyFile())
	if err != nil {
		return err
	}
	listed, err := s.git().Run(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	var written bytes.Buffer
	for _, entry := range git.Fields(listed) {
		_, path, _ := strings.Cut(entry, "\t")
		if info, err := os.Lstat(filepath.Join(t.Dir, path)); err == nil && !info.ModTime().Before(ready.ModTime()) {
			written.WriteString(entry + "\x00")
		}
	}
	// Adding an entry again drops its recorded times.
	_, err = s.git().Pipe(ctx, written.Bytes(), "update-index", "-z", "--index-info")
	return err
}

// Remove removes the tree, in whatever state it is.
func (t *Tree) Remove() error {
	// The ready file is removed first, so that a half-removed tree is not Intact.
	err := errors.Join(os.RemoveAll(t.readyFile()), os.RemoveAll(t.stage.index), os.RemoveAll(t.stage.index+".lock"))
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	if info, err := os.Lstat(t.Dir); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(t.Dir) // If this fails, so does removeAll below.
		for _, entry := range entries {
			group.Go(func() error { return removeAll(filepath.Join(t.Dir, entry.Name())) })
		}
	}
	err = errors.Join(err, group.Wait(), removeAll(t.Dir))
	// Also remove remit's local state for the tree, such as the snapshots of its checks.
	err = errors.Join(err, removeAll(filepath.Join(t.stage.repo.CommonDir, "remit", "worktrees", filepath.Base(t.GitDir))))
	worktreeListLock.Lock()
	defer worktreeListLock.Unlock()
	return errors.Join(err, os.RemoveAll(t.GitDir))
}

// removeAll also removes read-only folders, such as Go's module cache has.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // If this fails, so does RemoveAll below.
		}
		return nil
	})
	return os.RemoveAll(path)
}

// SetBranch points a branch at a commit.
func SetBranch(ctx context.Context, repo *git.Repo, branch, commit string) error {
	ref := "refs/heads/" + branch
	_ = os.Remove(filepath.Join(repo.CommonDir, ref+".lock")) // Only remit writes this branch, so a lock was left by a git that was killed.
	_, err := runner(repo).Text(ctx, "update-ref", ref, commit)
	return err
}

// DropBranch deletes a branch, unless someone has moved it from a commit or has
// it checked out. It reports whether the branch is gone.
func DropBranch(ctx context.Context, repo *git.Repo, branch, commit string) bool {
	at, err := runner(repo).Text(ctx, "for-each-ref", "--format=%(objectname)%(worktreepath)", "refs/heads/"+branch)
	if err == nil && at == commit {
		at, err = runner(repo).Text(ctx, "update-ref", "-d", "refs/heads/"+branch, commit)
	}
	return err == nil && at == ""
}
