// Package snapshot remembers what a working tree held. A snapshot is a git
// tree, so it names content exactly as a commit would, and costs space only for
// what is not committed. That goes to a store in remit's local state: the
// repository's own index and objects are never written.
package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remit/internal/git"
	"remit/internal/workspace"
)

// Tree names a snapshot: every file that git does not ignore, outside .orchestration.
type Tree string

// Store holds the snapshots of one workspace.
type Store struct {
	repo       *git.Repo
	dir        string
	withoutGit bool
}

// Open returns a workspace's store. It touches no file.
func Open(ws *workspace.Workspace) *Store {
	s := &Store{repo: ws.Git, dir: filepath.Join(ws.StateDir, "snapshots"), withoutGit: ws.Git == nil}
	if s.withoutGit {
		s.repo = &git.Repo{Root: ws.Root}
	}
	return s
}

// session is a series of git commands that share a scratch index.
type session struct {
	*Store
	scratch string
	git     git.Runner
}

// create makes the store if it does not exist yet. In a workspace without git, the
// store is a bare repository.
func (s *Store) create(ctx context.Context) error {
	if err := os.MkdirAll(filepath.Join(s.dir, "objects"), 0o700); err != nil || !s.withoutGit {
		return err
	}
	_, err := os.Stat(filepath.Join(s.dir, "HEAD"))
	if err != nil {
		_, err = s.repo.Run(ctx, "init", "--quiet", "--bare", "--template=", s.dir)
	}
	return err
}

func (s *Store) begin(ctx context.Context) (*session, error) {
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "remit-snapshot-")
	runner := s.runner()
	runner.Index = filepath.Join(scratch, "index")
	return &session{s, scratch, runner}, err
}

func (s *session) end() { os.RemoveAll(s.scratch) }

// runner returns a runner of git that writes objects to the store.
func (s *Store) runner() git.Runner {
	r := git.Runner{Repo: s.repo, ObjectDir: filepath.Join(s.dir, "objects"), NoHooks: true, NoInheritedConfig: true}
	if s.withoutGit {
		r.GitDir, r.WorkTree = s.dir, s.repo.Root
	}
	return r
}

// Take returns a snapshot of the working tree as it is now.
func (s *Store) Take(ctx context.Context) (Tree, error) {
	session, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer session.end()
	if !s.withoutGit {
		if err := session.copyIndex(ctx); err != nil {
			return "", err
		}
	}
	if err := session.git.AddAll(ctx, nil, workspace.Orchestration); err != nil {
		return "", err
	}
	return session.write(ctx)
}

// copyIndex starts from a copy of the repository's index, so that only changed
// files are read, and clears the flags that would hide a change.
func (s *session) copyIndex(ctx context.Context) error {
	if err := git.CopyIndex(filepath.Join(s.repo.Dir, "index"), s.git.Index); err != nil {
		return err
	}
	if _, err := os.Stat(s.git.Index); err != nil { // Nothing has been staged yet.
		return nil
	}
	return s.git.RevealHiddenEdits(ctx)
}

func (s *session) write(ctx context.Context) (Tree, error) {
	if _, err := s.git.Run(ctx, "rm", "-r", "--quiet", "--force", "--cached", "--ignore-unmatch", "--", workspace.Orchestration); err != nil {
		return "", err
	}
	id, err := s.git.Text(ctx, "write-tree", "--missing-ok")
	return Tree(id), err
}

// OfCommit returns the snapshot that a commit holds. With no revision, it is empty.
func (s *Store) OfCommit(ctx context.Context, revision string) (Tree, error) {
	session, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer session.end()
	if revision != "" {
		if _, err := session.git.Run(ctx, "read-tree", "--end-of-options", revision); err != nil {
			return "", err
		}
	}
	return session.write(ctx)
}

// Mix returns a snapshot in which some paths are as in another.
func (s *Store) Mix(ctx context.Context, tree, other Tree, paths []string) (Tree, error) {
	session, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer session.end()
	differences, err := session.git.Diff(ctx, string(tree), string(other))
	if err != nil {
		return "", err
	}
	return session.update(ctx, tree, slices.DeleteFunc(differences, func(d git.Difference) bool { return !slices.Contains(paths, d.Path) }))
}

// update returns a snapshot in which each path of some differences is as it is after them.
func (s *session) update(ctx context.Context, tree Tree, differences []git.Difference) (Tree, error) {
	var entries bytes.Buffer
	for _, d := range differences {
		if !d.After.Exists() {
			d.After = git.Entry{Mode: "0", ID: d.Before.ID} // Mode 0 removes the path from the index.
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", d.After.Mode, d.After.ID, d.Path)
	}
	if _, err := s.git.Run(ctx, "read-tree", string(tree)); err != nil {
		return "", err
	}
	if _, err := s.git.Pipe(ctx, entries.Bytes(), "update-index", "--replace", "-z", "--index-info"); err != nil {
		return "", err
	}
	return s.write(ctx)
}

// Changed returns the paths that differ between two snapshots.
func (s *Store) Changed(ctx context.Context, from, to Tree) ([]string, error) {
	session, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer session.end()
	differences, err := session.git.Diff(ctx, string(from), string(to))
	paths := make([]string, len(differences))
	for i, d := range differences {
		paths[i] = d.Path
	}
	return paths, err
}

// List returns a snapshot's files in the format of `git ls-tree -r -z`.
func (s *Store) List(ctx context.Context, tree Tree) ([]byte, error) {
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	return s.runner().Listing(ctx, string(tree))
}

// renew marks an object as used, and reports whether the store has it.
func (s *Store) renew(id string) bool {
	now := time.Now()
	return os.Chtimes(filepath.Join(s.dir, "objects", id[:2], id[2:]), now, now) == nil
}

// Prune deletes the stored content that no snapshot has used since the given time.
func (s *Store) Prune(before time.Time) {
	objects, _ := filepath.Glob(filepath.Join(s.dir, "objects", "??", "*"))
	for _, object := range objects {
		// Git renews an object's time whenever it would write it again.
		if info, err := os.Stat(object); err == nil && info.ModTime().Before(before) {
			os.Remove(object)
		}
	}
}
