package transact

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"remit/internal/git"
)

// ignoreQuery asks git, once, which paths it ignores in a working tree that holds
// only the given rules. Git reads a .gitignore only when a path leads to it, so it
// can start up before the rules are known. The query must be closed.
type ignoreQuery struct {
	repo      *git.Repo
	tree      string
	cmd       *exec.Cmd
	paths     io.WriteCloser
	out, errs bytes.Buffer
}

// start makes the working tree in parent, by default the temporary folder.
func (q *ignoreQuery) start(ctx context.Context, parent string) (err error) {
	if q.tree, err = os.MkdirTemp(parent, "remit-ignore-"); err != nil {
		return err
	}
	runner := git.Runner{Repo: q.repo, GitDir: q.repo.Dir, WorkTree: q.tree, Buffered: true}
	cmd := runner.Command(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	cmd.Stdout, cmd.Stderr = &q.out, &q.errs
	if q.paths, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err = git.Start(cmd); err == nil {
		q.cmd = cmd
	}
	return err
}

// ask returns which of the paths git ignores. files holds the content of each folder's
// .gitignore.
func (q *ignoreQuery) ask(ctx context.Context, paths []string, files map[string][]byte) (map[string]bool, error) {
	if q.cmd == nil {
		if err := q.start(ctx, ""); err != nil {
			return nil, err
		}
	}
	for dir, data := range files {
		if data != nil {
			dir = filepath.Join(q.tree, dir)
			if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, ".gitignore"), data, 0o600)); err != nil {
				return nil, err
			}
		}
	}
	// With "./", a name that starts with a colon is not taken for a pattern.
	_, _ = io.WriteString(q.paths, "./"+strings.Join(paths, "\x00./")+"\x00") // If git has exited, wait reports why.
	if err := q.wait(); err != nil && git.ExitCode(err) != 1 {
		return nil, fmt.Errorf("git check-ignore: %s (%w)", bytes.TrimSpace(q.errs.Bytes()), err)
	}
	ignored := map[string]bool{}
	for _, p := range git.Fields(q.out.Bytes()) {
		ignored[strings.TrimPrefix(p, "./")] = true
	}
	return ignored, nil
}

func (q *ignoreQuery) wait() error {
	cmd := q.cmd
	q.cmd = nil
	q.paths.Close()
	return cmd.Wait()
}

func (q *ignoreQuery) close() {
	if q.cmd != nil {
		_ = q.wait() // nothing was asked
	}
	_ = os.RemoveAll(q.tree)
}
