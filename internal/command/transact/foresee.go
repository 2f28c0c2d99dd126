package transact

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/shell"
	"remit/internal/fault"
)

// Foreseen is what the writes in a command's text would change.
type Foreseen struct {
	Files   []string   // governed paths that it writes or deletes
	Emptied [][]string // for each folder from which it deletes, the governed files there
	// Deleted holds those of all the above that it deletes, and Moved those that it
	// gives another governed path.
	Deleted, Moved   map[string]bool
	IgnoredUserFiles []string
}

// maxEmptied bounds the look into one folder.
const maxEmptied = 2000

// Foresee sorts the writes that parsing shows. It refuses one outside the
// workspace, unless the sandbox would have let it through.
func (s Site) Foresee(ctx context.Context, writes []shell.Write) (Foreseen, error) {
	f := Foreseen{Deleted: map[string]bool{}, Moved: map[string]bool{}}
	destinations := map[string]string{} // of what is deleted; "" if it leaves the workspace, or is not moved
	for _, w := range writes {
		resolve := s.Workspace.Resolve
		if w.Delete {
			resolve = s.Workspace.ResolveEntry
		}
		p, err := resolve(w.Path)
		name, inGit := s.gitName(w.Path)
		switch {
		case inGit:
			f.Files = append(f.Files, name)
		case fault.Is(err, fault.OutsideWorkspace) && s.writable(w.Path):
		case err != nil:
			return f, err
		case !w.Dir || s.guarded(p):
			f.Files = append(f.Files, p)
			if w.Delete {
				destinations[p], _ = s.Workspace.Resolve(w.To)
			}
		case w.Delete:
			files := s.beneath(p)
			f.Emptied = append(f.Emptied, files)
			for _, file := range files {
				if destinations[file], _ = s.Workspace.Resolve(w.To); destinations[file] != "" {
					destinations[file] += file[len(p):]
				}
			}
		}
	}
	moves := slices.DeleteFunc(slices.Collect(maps.Values(destinations)), func(to string) bool { return to == "" })
	output, err := s.output(ctx, slices.Concat(f.Files, slices.Concat(f.Emptied...), moves), s.presentRules, s.presentRules)
	for p, to := range destinations {
		f.Moved[p] = to != "" && !output[to]
		f.Deleted[p] = !f.Moved[p]
	}
	made := s.made()
	for _, p := range f.Files {
		if info, err := os.Lstat(s.Workspace.Path(p)); err == nil && output[p] && made.isUserFile(p, stampOf(info)) {
			f.IgnoredUserFiles = append(f.IgnoredUserFiles, p)
		}
	}
	isOutput := func(p string) bool { return output[p] }
	f.Files = slices.DeleteFunc(f.Files, isOutput)
	for i, files := range f.Emptied {
		f.Emptied[i] = slices.DeleteFunc(files, isOutput)
	}
	return f, err
}

func (s Site) beneath(dir string) []string {
	var files []string
	_ = fs.WalkDir(os.DirFS(s.Workspace.Root), dir, func(p string, entry fs.DirEntry, err error) error {
		switch {
		case len(files) == maxEmptied:
			return fs.SkipAll
		case err != nil:
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, p)
		}
		return nil
	})
	return files
}

// writable reports whether a path outside the workspace is a device, a
// configured path, a cache, or temporary. The part of a temporary folder that
// holds the workspace is not.
func (s Site) writable(path string) bool {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	} else if real, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(real, filepath.Base(path))
	}
	top := func(dir, path string) (string, bool) {
		if real, err := filepath.EvalSymlinks(dir); err == nil {
			dir = real
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", false
		}
		rel, err := filepath.Rel(dir, path)
		first, _, _ := strings.Cut(filepath.ToSlash(rel), "/")
		return first, err == nil && filepath.IsLocal(rel)
	}
	for _, dir := range s.Writable {
		if _, ok := top(dir, path); ok {
			return true
		}
	}
	cache, _ := os.UserCacheDir()
	return slices.ContainsFunc([]string{os.TempDir(), "/tmp", "/dev", cache}, func(dir string) bool {
		first, inside := top(dir, path)
		own, _ := top(dir, s.Workspace.Root)
		return dir != "" && inside && first != own
	})
}
