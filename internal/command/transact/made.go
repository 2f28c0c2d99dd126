package transact

import (
	"os"

	"remit/internal/command/shell"
	"remit/internal/workspace/state"
)

// made holds the ignored files outside build folders, such as bin/tool or
// test.log, that commands have made and nobody has changed since.
type made map[string]stamp

const madeKey = "files"

func (s Site) madeTable() state.Table[made] { return state.Of[made](s.Workspace.StateDir, "output") }

func (s Site) made() made {
	m, _, _ := s.madeTable().Get(madeKey) // without it, remit only asks more
	return m
}

// precious reports whether an ignored file may be someone's, and hard to get back.
func (m made) precious(path string, st stamp) bool {
	return !st.mode().IsDir() && !shell.Rebuildable(path) && m[path] != st
}

// noteMade remembers output that a command has just written.
func (s Site) noteMade(paths []string) error {
	files := made{}
	for _, path := range paths {
		if shell.Rebuildable(path) {
			continue
		}
		if info, err := os.Lstat(s.Workspace.Path(path)); err == nil && !info.IsDir() {
			files[path] = stampOf(info)
		}
	}
	if len(files) == 0 {
		return nil
	}
	return s.madeTable().Update(madeKey, func(known *made, _ bool) error {
		for path, old := range *known {
			if info, err := os.Lstat(s.Workspace.Path(path)); err == nil && stampOf(info) == old {
				files[path] = old
			}
		}
		*known = files
		return nil
	})
}
