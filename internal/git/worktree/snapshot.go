// Package worktree gives a task a git worktree of its own, and brings the work
// back.
//
// Work moves as commits. [Snapshot] makes one of the user's present files,
// [Tree.Add] checks it out, [Tree.Save] makes one of the result, and [Merge] works
// out what the user's files become. None of them touches the user's files,
// index, HEAD or stash, or runs a git hook.
package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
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
	if err := copyFile(filepath.Join(repo.Dir, "index"), s.index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if withHidden {
		if err := s.reveal(ctx); err != nil {
			return "", err
		}
	}
	// What git cannot add, such as a nested repository with no commit, is left out.
	if _, err := s.run(ctx, "add", "--all", "--ignore-errors"); err != nil && exitCode(err) != 1 {
		return "", err
	}
	return s.commit(ctx, repo.Head().Revision, "Uncommitted work, from which a task started")
}

// stage runs git on some files with an index that only remit uses.
type stage struct {
	repo                 *git.Repo
	gitDir, files, index string
	// trusted makes git believe each entry whose times match its file's, which it
	// does for those that are older than the index.
	trusted bool
}

func (s stage) run(ctx context.Context, args ...string) (string, error) {
	return text(s.command(ctx, args...))
}

func (s stage) command(ctx context.Context, args ...string) *exec.Cmd {
	if s.trusted {
		_ = os.Chtimes(s.index, time.Time{}, time.Now().Add(time.Hour)) // or git is merely slower
	}
	cmd := command(ctx, s.repo, args...)
	cmd.Dir = s.files
	cmd.Env = append(cmd.Env, "GIT_DIR="+s.gitDir, "GIT_WORK_TREE="+s.files, "GIT_INDEX_FILE="+s.index)
	return cmd
}

// reveal makes git read the files that the index tells it to pass over.
func (s stage) reveal(ctx context.Context) error {
	listed, err := git.Output(s.command(ctx, "ls-files", "--stage", "-v", "-z"))
	if err != nil {
		return err
	}
	var hidden bytes.Buffer
	for _, entry := range git.Fields(listed) {
		_, path, _ := strings.Cut(entry, "\t")
		switch entry[0] {
		case 'S', 's':
			if _, err := os.Lstat(filepath.Join(s.files, path)); err != nil {
				continue // outside a sparse checkout, and not deleted
			}
			fallthrough
		case 'h':
			hidden.WriteString(entry[2:] + "\x00")
		}
	}
	if hidden.Len() == 0 {
		return nil
	}
	cmd := s.command(ctx, "update-index", "-z", "--index-info") // the same entries, without their flags
	cmd.Stdin = &hidden
	_, err = git.Output(cmd)
	return err
}

// commit returns a commit of the index, or parent if it holds the same.
func (s stage) commit(ctx context.Context, parent, message string) (string, error) {
	tree, err := s.run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		before, err := text(command(ctx, s.repo, "rev-parse", "--verify", parent+"^{tree}"))
		if err != nil || before == tree {
			return parent, err
		}
		args = append(args, "-p", parent)
	}
	cmd := command(ctx, s.repo, args...)
	cmd.Stdin = bytes.NewReader(bytes.ReplaceAll([]byte(message+"\n"), []byte{0}, nil))
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_NAME=remit", "GIT_AUTHOR_EMAIL=remit@localhost",
		"GIT_COMMITTER_NAME=remit", "GIT_COMMITTER_EMAIL=remit@localhost")
	return text(cmd)
}

// command is git without the settings that run programs, or that refuse what
// the user has on disk.
func command(ctx context.Context, repo *git.Repo, args ...string) *exec.Cmd {
	cmd := repo.Command(ctx, args...)
	cmd.Env = append(cmd.Env, "GIT_CONFIG_PARAMETERS='core.hooksPath="+os.DevNull+"' 'core.fsmonitor=false' "+
		"'core.safecrlf=false' 'core.splitIndex=false' 'core.untrackedCache=false' 'submodule.recurse=false' "+
		"'core.ignoreStat=false' 'checkout.workers=0' "+os.Getenv("GIT_CONFIG_PARAMETERS"))
	dieWithParent(cmd)
	return cmd
}

func text(cmd *exec.Cmd) (string, error) {
	out, err := git.Output(cmd)
	return string(bytes.TrimSpace(out)), err
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return -1
}

// copyFile keeps the mode, and the time, by which git knows which entries of an
// index it cannot trust.
func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
