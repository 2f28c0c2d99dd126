package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/git"
)

// Ignored lists the files and folders that git ignores in a working tree and
// that match one of the globs.
func Ignored(ctx context.Context, repo *git.Repo, globs []string) ([]string, error) {
	if len(globs) == 0 {
		return nil, nil
	}
	out, err := runner(repo).Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	var found []string
	for _, path := range git.Fields(out) {
		path = strings.TrimSuffix(path, "/")
		within := len(found) > 0 && strings.HasPrefix(path, found[len(found)-1]+"/")
		if !within && slices.ContainsFunc(globs, func(glob string) bool {
			return doublestar.MatchUnvalidated(strings.Trim(glob, "/"), path)
		}) {
			found = append(found, path)
		}
	}
	return found, err
}

// Share gives the tree some of the working tree's ignored paths. A file is copied. A
// folder is created afresh with links to its subfolders, which is cheap, lets tools
// add their caches to it, and keeps it ignored.
func (t *Tree) Share(paths []string) error {
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(t.Dir, path)), 0o755); err != nil {
			return err
		}
		if err := t.share(filepath.FromSlash(path), true); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) share(path string, descend bool) error {
	from, to := filepath.Join(t.stage.repo.Root, path), filepath.Join(t.Dir, path)
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return copyFile(from, to, info)
	case !info.IsDir():
		// A monorepo's links to its own packages must lead to the task's copies.
		target, err := os.Readlink(from)
		if isJunction := info.Mode()&fs.ModeIrregular != 0; isJunction && err == nil { // its target is always absolute
			target, err = filepath.Rel(filepath.Dir(from), target)
		}
		staysInside := err == nil && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(path), target))
		if staysInside {
			return link(target, to)
		}
		return link(from, to)
	case !descend:
		return link(from, to)
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o755); err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name == ".cache" || name == ".tmp" || strings.HasPrefix(name, ".vite") {
			continue // tools write to these, so each tree has its own
		}
		if err := t.share(filepath.Join(path, name), name == ".bin" || strings.HasPrefix(name, "@")); err != nil {
			return err
		}
	}
	return nil
}

// copyFile copies a file with its permissions and its modification time.
func copyFile(from, to string, info fs.FileInfo) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
