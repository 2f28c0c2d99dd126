package git

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// IndexToCommit returns the index file that git would commit. Inside a hook, that is
// often a temporary one.
func (r *Repo) IndexToCommit() string {
	path := os.Getenv("GIT_INDEX_FILE")
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Root, path)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err != nil || dir != r.Dir {
		return filepath.Join(r.Dir, "index") // The variable is unset, or is another repository's.
	}
	return path
}

// CopyIndex copies an index file, if there is one. Starting from such a copy, git
// reads only the files that have changed. The copy keeps the modification time, from
// which git knows which entries are too recent to trust.
func CopyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

// RevealHiddenEdits clears the assume-unchanged and skip-worktree flags in the
// runner's index, so that git sees edits to those files. A file that a sparse
// checkout left out keeps its flag, or it would count as deleted.
func (r Runner) RevealHiddenEdits(ctx context.Context) error {
	listed, err := r.Run(ctx, "ls-files", "--stage", "-v", "-z")
	if err != nil {
		return err
	}
	var flagged bytes.Buffer
	for _, line := range Fields(listed) {
		tag, entry := line[0], line[2:]
		hidden := tag == 'h'
		if tag == 'S' || tag == 's' {
			_, path, _ := strings.Cut(entry, "\t")
			_, err := os.Lstat(filepath.Join(r.workTree(), path))
			hidden = err == nil
		}
		if hidden {
			flagged.WriteString(entry + "\x00")
		}
	}
	if flagged.Len() > 0 { // Adding an entry again drops its flags.
		_, err = r.Pipe(ctx, flagged.Bytes(), "update-index", "-z", "--index-info")
	}
	return err
}
