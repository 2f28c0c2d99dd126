// Package git is the only place where remit starts git, builds its environment or
// reads its objects. What every write needs (where the repository is, and HEAD) is
// read from git's files, which is faster than starting a process. Everything else goes
// through a [Runner].
package git

import (
	"os"
	"path/filepath"
	"strings"
)

// Repo is one working tree of a repository.
type Repo struct {
	Root      string // the top of the working tree
	Dir       string // this working tree's git directory
	CommonDir string // the directory that all its working trees share
}

// At returns the working tree whose top is root, or nil if there is none.
func At(root string) *Repo {
	dir := filepath.Join(root, ".git")
	if target, ok := strings.CutPrefix(firstLine(dir), "gitdir: "); ok {
		dir = relativeTo(root, target)
	}
	if _, err := os.Lstat(filepath.Join(dir, "HEAD")); err != nil {
		return nil
	}
	repo := &Repo{Root: root, Dir: dir, CommonDir: dir}
	if common := firstLine(filepath.Join(dir, "commondir")); common != "" {
		repo.CommonDir = relativeTo(dir, common)
	}
	return repo
}

// Around returns the innermost working tree that holds dir, or nil.
func Around(dir string) *Repo {
	for {
		if repo := At(dir); repo != nil {
			return repo
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil
		}
		dir = parent
	}
}

func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}

func relativeTo(base, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return filepath.Clean(path)
}
