// Package snapshot remembers what a working tree held. A snapshot is a git
// tree, so it names content exactly as a commit would, and costs space only for
// what is not committed. That goes to a store in remit's local state: the
// repository's own index and objects are never written.
package snapshot

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"remit/internal/git"
	"remit/internal/workspace"
)

// Tree names a snapshot: every file that git does not ignore, outside .orchestration.
type Tree string

// Store holds the snapshots of one workspace.
type Store struct {
	repo  *git.Repo
	dir   string
	plain bool // the workspace has no git repository
}

// Open returns a workspace's store. It touches no file.
func Open(ws *workspace.Workspace) *Store {
	s := &Store{repo: ws.Git, dir: filepath.Join(ws.StateDir, "snapshots"), plain: ws.Git == nil}
	if s.plain {
		s.repo = &git.Repo{Root: ws.Root}
	}
	return s
}

// session is a series of git commands that share a scratch index.
type session struct {
	*Store
	scratch string
}

func (s *Store) begin(ctx context.Context) (*session, error) {
	if err := os.MkdirAll(filepath.Join(s.dir, "objects"), 0o700); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(s.dir, "HEAD")); s.plain && err != nil {
		if _, err := s.repo.Run(ctx, "init", "--quiet", "--bare", "--template=", s.dir); err != nil {
			return nil, err
		}
	}
	scratch, err := os.MkdirTemp("", "remit-snapshot-")
	return &session{s, scratch}, err
}

func (s *session) end() { os.RemoveAll(s.scratch) }

func (s *session) index() string { return filepath.Join(s.scratch, "index") }

func (s *session) git(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	cmd := s.repo.Command(ctx, args...)
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+s.index(), "GIT_OBJECT_DIRECTORY="+filepath.Join(s.dir, "objects"),
		`GIT_CONFIG_PARAMETERS='core.splitIndex=false' 'core.safecrlf=false' 'core.ignoreStat=false' 'core.fsmonitor=false' 'core.hooksPath=`+os.DevNull+`'`)
	if s.plain {
		cmd.Env = append(cmd.Env, "GIT_DIR="+s.dir, "GIT_WORK_TREE="+s.repo.Root)
	} else {
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(s.repo.CommonDir, "objects")) + `"`
		cmd.Env = append(cmd.Env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+quoted)
	}
	return git.Output(cmd)
}

// run runs one command in a session of its own.
func (s *Store) run(ctx context.Context, args ...string) ([]byte, error) {
	session, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer session.end()
	return session.git(ctx, nil, args...)
}

// Take returns a snapshot of the working tree as it is now.
func (s *Store) Take(ctx context.Context) (Tree, error) {
	session, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer session.end()
	if !s.plain {
		if err := session.borrowIndex(ctx); err != nil {
			return "", err
		}
	}
	if _, err := session.git(ctx, nil, "add", "--all", "--", ".", ":(exclude,glob)[.]orchestration/**"); err != nil {
		return "", err
	}
	return session.write(ctx)
}

// borrowIndex starts from a copy of the repository's index, so that only
// changed files are read, and clears the flags that would hide a change.
func (s *session) borrowIndex(ctx context.Context) error {
	own := filepath.Join(s.repo.Dir, "index")
	info, err := os.Stat(own)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(own)
	if err != nil {
		return err
	}
	// Git judges by the index's own time whether an entry can be trusted.
	if err := errors.Join(os.WriteFile(s.index(), data, 0o600), os.Chtimes(s.index(), time.Time{}, info.ModTime())); err != nil {
		return err
	}
	listed, err := s.git(ctx, nil, "ls-files", "-v", "-z")
	if err != nil {
		return err
	}
	var hidden []byte
	for _, entry := range git.Fields(listed) {
		tag, path := entry[0], entry[2:]
		if tag == 'S' || tag == 's' { // absent ones are outside a sparse checkout
			if _, err := os.Lstat(filepath.Join(s.repo.Root, path)); err != nil {
				continue
			}
		} else if tag != 'h' {
			continue
		}
		hidden = append(append(hidden, path...), 0)
	}
	if hidden == nil {
		return nil
	}
	for _, flag := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if _, err := s.git(ctx, hidden, "update-index", flag, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) write(ctx context.Context) (Tree, error) {
	if _, err := s.git(ctx, nil, "rm", "-r", "--quiet", "--force", "--cached", "--ignore-unmatch", "--", workspace.Orchestration); err != nil {
		return "", err
	}
	id, err := s.git(ctx, nil, "write-tree", "--missing-ok")
	return Tree(bytes.TrimSpace(id)), err
}

// OfCommit returns the snapshot that a commit holds. With no revision, it is empty.
func (s *Store) OfCommit(ctx context.Context, revision string) (Tree, error) {
	session, err := s.begin(ctx)
	if err != nil {
		return "", err
	}
	defer session.end()
	if revision != "" {
		if _, err := session.git(ctx, nil, "read-tree", "--end-of-options", revision); err != nil {
			return "", err
		}
	}
	return session.write(ctx)
}

// Changed returns the paths that differ between two snapshots.
func (s *Store) Changed(ctx context.Context, from, to Tree) ([]string, error) {
	out, err := s.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", string(from), string(to))
	return git.Fields(out), err
}

// List returns a snapshot's files in the format of `git ls-tree -r -z`.
func (s *Store) List(ctx context.Context, tree Tree) ([]byte, error) {
	return s.run(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", string(tree))
}

// Export writes a snapshot's files into a folder.
func (s *Store) Export(ctx context.Context, tree Tree, dir string) error {
	session, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer session.end()
	if _, err := session.git(ctx, nil, "read-tree", string(tree)); err != nil {
		return err
	}
	_, err = session.git(ctx, nil, "checkout-index", "--all", "--force", "--prefix="+filepath.ToSlash(dir)+"/")
	return err
}

// Prune forgets the uncommitted content that no snapshot has held since a moment.
func (s *Store) Prune(before time.Time) {
	objects, _ := filepath.Glob(filepath.Join(s.dir, "objects", "??", "*"))
	for _, object := range objects {
		// Git renews an object's time whenever it would write it again.
		if info, err := os.Stat(object); err == nil && info.ModTime().Before(before) {
			os.Remove(object)
		}
	}
}
