package transact

import (
	"os"

	"remit/internal/command/shell"
	"remit/internal/workspace/state"
)

// generatedFiles holds the ignored files outside build folders, such as bin/tool or
// test.log, that commands have made and nobody has changed since.
type generatedFiles map[string]stamp

const generatedKey = "files"

func (s Site) generatedTable() state.Table[generatedFiles] {
	return state.Of[generatedFiles](s.Workspace.StateDir, "output")
}

func (s Site) made() generatedFiles {
	m, _, _ := s.generatedTable().Get(generatedKey) // Without the list, remit only asks more often.
	return m
}

// userFiles reports whether an ignored file may be someone's, and hard to get back.
func (m generatedFiles) isUserFile(path string, st stamp) bool {
	return !st.mode().IsDir() && !shell.Rebuildable(path) && m[path] != st
}

// noteGenerated remembers output that a command has just written. replaced holds the old
// stamps of the user files that it changed. What may be one of those under a new name is
// no output: anything if one is gone, and otherwise a file of the same size.
func (s Site) noteGenerated(paths []string, replaced map[string]stamp) error {
	sizes := map[int64]bool{}
	for path, old := range replaced {
		if _, err := os.Lstat(s.Workspace.Path(path)); err != nil {
			return nil
		}
		sizes[old.size()] = true
	}
	files := generatedFiles{}
	for _, path := range paths {
		if shell.Rebuildable(path) {
			continue
		}
		if info, err := os.Lstat(s.Workspace.Path(path)); err == nil && !info.IsDir() && !sizes[info.Size()] {
			files[path] = stampOf(info)
		}
	}
	if len(files) == 0 {
		return nil
	}
	return s.generatedTable().Update(generatedKey, func(known *generatedFiles, _ bool) error {
		for path, old := range *known {
			if info, err := os.Lstat(s.Workspace.Path(path)); err == nil && stampOf(info) == old {
				files[path] = old
			}
		}
		*known = files
		return nil
	})
}
