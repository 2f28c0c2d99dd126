package snapshot

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"remit/internal/git"
)

const (
	// rewriteDepth is how many commits a rewrite of history may replace without harm to
	// a kept snapshot.
	rewriteDepth = 20
	// largeIndex is the size of git's index, at about 2,500 files, above which a snapshot
	// is not copied whole.
	largeIndex = 256 << 10
)

// Keep copies into the store what a point borrows from recent commits and from the
// index, which git deletes once an amend or a rebase has made it unreachable. Files
// above 1 MB are left out. It returns the point's commit and its nearest ancestors,
// newest first, for [Store.Surviving].
func (s *Store) Keep(ctx context.Context, p Point) (commits []string, err error) {
	if s.withoutGit {
		return nil, nil
	}
	runner := s.runner()
	if p.Revision != "" {
		listed, err := runner.Text(ctx, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(rewriteDepth+1), p.Revision, "--")
		if err != nil {
			return nil, err
		}
		commits = strings.Fields(listed)
	}
	args := []string{"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--filter=blob:limit=1m", string(p.Tree)}
	index, err := os.Stat(filepath.Join(s.repo.Dir, "index"))
	isLarge := err == nil && index.Size() > largeIndex
	if len(commits) > rewriteDepth || isLarge && len(commits) > 0 {
		args = append(args, "^"+commits[len(commits)-1]+"^{tree}")
	}
	listed, err := runner.Run(ctx, append(args, "--")...)
	if err != nil {
		return commits, err
	}
	var missing bytes.Buffer
	for id := range strings.FieldsSeq(string(listed)) {
		if !s.renew(id) {
			missing.WriteString(id + "\n")
		}
	}
	if missing.Len() == 0 {
		return commits, nil
	}
	return commits, s.copyObjects(ctx, &missing)
}

// copyObjects copies the objects whose ids are listed from the repository to the store.
func (s *Store) copyObjects(ctx context.Context, ids *bytes.Buffer) error {
	pack := s.runner().Command(ctx, "pack-objects", "--stdout", "--quiet", "--window=0", "--compression=0")
	pack.Stdin = ids
	stream, err := pack.StdoutPipe()
	if err != nil {
		return err
	}
	// Git skips an object that it can already read, so this command must not see the repository's.
	unpack := git.Runner{Repo: s.repo}.Command(ctx, "unpack-objects", "-q")
	unpack.Env = append(unpack.Env, "GIT_OBJECT_DIRECTORY="+filepath.Join(s.dir, "objects"))
	unpack.Stdin = stream
	if err := git.Start(pack); err != nil {
		return err
	}
	_, err = git.Output(unpack)
	stream.Close()
	return errors.Join(err, pack.Wait())
}

// Surviving returns the first of some commits that git has not deleted, or "".
func (s *Store) Surviving(ctx context.Context, commits []string) string {
	for _, commit := range commits {
		if _, err := s.repo.Run(ctx, "cat-file", "-e", commit); err == nil {
			return commit
		}
	}
	return ""
}
