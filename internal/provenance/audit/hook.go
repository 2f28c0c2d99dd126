package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/workspace/atomicfile"
	"remit/trace"
)

// hookMarker is the line by which remit recognises a hook that it wrote.
const hookMarker = "# Written by `remit audit --install-hook`."

// InstallHook writes git's pre-commit hook, and returns its path. The hook runs the
// given binary, or the remit on the PATH if that binary no longer exists.
func InstallHook(ctx context.Context, repo *git.Repo, binary string, requireTrace bool) (string, error) {
	arguments := "audit --staged --stage-records"
	if requireTrace {
		arguments += " --require-trace"
	}
	path, present, err := ownHook(ctx, repo)
	if fault.Is(err, fault.AlreadyExists) {
		return "", fault.From(err).Then("Add this line to it: remit %s", arguments)
	} else if err != nil {
		return "", err
	}
	script := fmt.Sprintf(`#!/bin/sh
%s
[ -d .orchestration ] || exit 0
remit='%s'
[ -x "$remit" ] || remit=remit
exec "$remit" %s
`, hookMarker, strings.ReplaceAll(filepath.ToSlash(binary), "'", `'\''`), arguments)
	if err := atomicfile.Write(path, []byte(script), 0o755); err != nil || !present {
		return path, err
	}
	return path, os.Chmod(path, 0o755) // Replacing a file keeps its old mode.
}

// RemoveHook removes the hook that [InstallHook] wrote, and returns its path, or
// "" if there was none.
func RemoveHook(ctx context.Context, repo *git.Repo) (string, error) {
	path, present, err := ownHook(ctx, repo)
	if err != nil || !present {
		return "", err
	}
	return path, os.Remove(path)
}

// ownHook finds the pre-commit hook. It returns an error if remit did not write it.
func ownHook(ctx context.Context, repo *git.Repo) (path string, present bool, err error) {
	out, err := repo.Run(ctx, "rev-parse", "--git-path", "hooks/pre-commit")
	if err != nil {
		return "", false, err
	}
	path = strings.TrimSpace(string(out))
	if !filepath.IsAbs(path) {
		path = filepath.Join(repo.Root, path)
	}
	script, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return path, false, nil
	} else if err == nil && !bytes.Contains(script, []byte(hookMarker)) {
		err = fault.New(fault.AlreadyExists, "%s is a hook that remit did not write", path).Then("Edit it by hand.")
	}
	return path, true, err
}

// StageRecords adds the new files under trace/ to the commit that is being made.
func StageRecords(ctx context.Context, repo *git.Repo) error {
	if entries, _ := os.ReadDir(filepath.Join(repo.Root, trace.SharedDir)); len(entries) == 0 {
		return nil
	}
	indexes := []string{repo.IndexToCommit()}
	// `git commit PATH` commits from a temporary index, and keeps the next real one
	// under its lock. If that lacked the records, they would show as deleted.
	if strings.HasPrefix(filepath.Base(indexes[0]), "next-index-") {
		indexes = append(indexes, filepath.Join(repo.Dir, "index.lock"))
	}
	for _, index := range indexes {
		runner := git.Runner{Repo: repo, Index: index}
		if _, err := runner.Run(ctx, "add", "--force", "--ignore-removal", "--", trace.SharedDir+"/*.jsonl"); err != nil {
			return err
		}
	}
	return nil
}
