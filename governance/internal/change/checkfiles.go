package change

import (
	"path"
	"path/filepath"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/workspace"
	"remit/internal/workspace/journal"
)

// CheckFiles refuses a change if a file is too large, or if a path is outside the
// workspace or passes through anything but real folders.
func (s *Store) CheckFiles(files []gate.File) error {
	deleted := map[string]bool{}
	for _, f := range files {
		deleted[f.Path] = f.After == nil
	}
	for _, f := range files {
		if size := len(f.After.Bytes()); size > workspace.MaxFileBytes {
			return workspace.TooLarge(f.Path, int64(size))
		}
		if err := s.checkParents(f.Path, deleted); err != nil {
			return err
		}
	}
	return nil
}

// checkParents makes sure that only real folders lead to a file, so that the path
// that the gate judged is the one that changes.
func (s *Store) checkParents(file string, deleted map[string]bool) error {
	if !filepath.IsLocal(file) || path.Clean(file) != file {
		return fault.New(fault.OutsideWorkspace, "%s is not a path inside the workspace", file).Then("Use a path from the repository root.")
	}
	for i, char := range file {
		if char != '/' {
			continue
		}
		dir := file[:i]
		switch kind, exists := s.Kind(dir); {
		case !exists || deleted[dir]:
			return nil
		case kind.IsRegular():
			return fault.New(fault.Validation, "%s is a file, so %s cannot be made inside it", dir, file).Then("Choose another path.")
		case !kind.IsDir():
			return journal.Stale(dir)
		}
	}
	return nil
}
