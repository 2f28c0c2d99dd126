package git

import (
	"context"
	"os"
	"path/filepath"
)

// MergeFile merges three versions of a text, in the order ours, base and theirs, with
// options of git merge-file. It reports false if conflicts remain.
func (r Runner) MergeFile(ctx context.Context, sides [3][]byte, options ...string) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "remit-merge-")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	args := append([]string{"merge-file", "--stdout", "--quiet"}, options...)
	for i, name := range []string{"ours", "base", "theirs"} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, sides[i], 0o600); err != nil {
			return nil, false, err
		}
		args = append(args, path)
	}
	merged, err = r.Run(ctx, args...)
	if conflicts := ExitCode(err); conflicts > 0 && conflicts < 128 {
		return nil, false, nil
	}
	return merged, err == nil, err
}
