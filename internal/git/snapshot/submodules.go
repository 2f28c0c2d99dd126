package snapshot

import (
	"context"
	"path/filepath"
	"strings"

	"remit/internal/git"
)

// submodules maps each submodule's folder, with a closing slash, to a reader of the commit that a snapshot names.
type submodules map[string]func(path string) []byte

func (s submodules) add(ctx context.Context, root string, link git.TreeEntry) {
	dir := filepath.Join(root, filepath.FromSlash(link.Path))
	runner := git.Runner{Repo: &git.Repo{Root: dir}, GitDir: filepath.Join(dir, ".git"), WorkTree: dir, NoHooks: true, NoInheritedConfig: true}
	s[link.Path+"/"] = func(path string) []byte {
		data, _ := runner.ReadObject(ctx, link.ID+":"+path) // a submodule that is not checked out has no files
		return data
	}
}

func (s submodules) file(path string) []byte {
	for dir, read := range s {
		if rest, ok := strings.CutPrefix(path, dir); ok {
			return read(rest)
		}
	}
	return nil
}
