package command

import (
	"io/fs"
	"path/filepath"

	"remit/governance/internal/gate"
	"remit/internal/command/shell"
	"remit/internal/workspace"
)

// removedBy returns the paths that a command's destructive steps say they delete.
func (s *Service) removedBy(analysis *shell.Analysis) []string {
	named, anything := analysis.Removes()
	if anything {
		return []string{"."}
	}
	var paths []string
	for _, path := range named {
		if rel, err := s.store.ResolveEntry(path); err == nil {
			paths = append(paths, rel)
		}
	}
	return paths
}

// isScratch reports whether some files and folders, given by absolute path, hold
// only the intent's own scratch files.
func (x *run) isScratch(paths []string) bool {
	const most = 200 // a larger folder is asked about
	contents := map[string]*workspace.Content{}
	for _, top := range paths {
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			} else if len(contents) == most {
				return fs.ErrInvalid
			}
			rel, err := x.s.store.ResolveEntry(path)
			if err == nil {
				contents[rel], err = x.s.store.Read(rel)
			}
			return err
		})
		if err != nil {
			return false
		}
	}
	g := gate.Gate{Policy: x.policy, Scratch: x.s.store.ScratchFiles(x.Intent, contents)}
	for path := range contents {
		if !g.MayDelete(path) {
			return false
		}
	}
	return len(contents) > 0
}
