package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// Names is a quicker [Workspace.Files], whose cost does not grow with the records under trace/. It may lack those, and
// may have files that were deleted.
func (w *Workspace) Names(ctx context.Context) ([]string, error) {
	if w.Git == nil {
		return w.Files(ctx)
	}
	return w.Git.NamesOutside(ctx, Orchestration+"/trace")
}

// Files lists every file that git does not ignore, as sorted slash-separated
// paths from the root. Without git, .gitignore files still apply.
func (w *Workspace) Files(ctx context.Context) ([]string, error) {
	if w.Git != nil {
		return w.Git.Files(ctx)
	}
	var files []string
	var ignored []gitignore.Pattern
	err := fs.WalkDir(os.DirFS(w.Root), ".", func(rel string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var names []string
		if rel != "." {
			names = strings.Split(rel, "/")
		}
		internal := entry.Name() == ".git" || w.Path(rel) == w.StateDir
		skip := internal || rel != "." && gitignore.NewMatcher(ignored).Match(names, entry.IsDir())
		switch {
		case skip && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			rules, _ := os.ReadFile(filepath.Join(w.Path(rel), ".gitignore"))
			for line := range strings.Lines(string(rules)) {
				line = strings.TrimRight(line, "\r\n")
				if strings.TrimSpace(line) != "" && line[0] != '#' {
					ignored = append(ignored, gitignore.ParsePattern(line, names))
				}
			}
		case !skip:
			files = append(files, rel)
		}
		return ctx.Err()
	})
	slices.Sort(files)
	return files, err
}
