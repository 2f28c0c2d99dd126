package change

import (
	"os"
	"path/filepath"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/command/transact"
	"remit/internal/spec/config"
)

// PrivateDir is the user's folder for what no governed command may read, such as
// the approval page's credential. It is "" where the user has no home.
func PrivateDir() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "remit", "private")
}

// Site says how commands run in the workspace.
func (s *Store) Site(p *gate.Policy) transact.Site {
	box := p.Config.Sandbox
	// Hide only paths that exist: the sandbox would create a folder for a missing one.
	hidden := slices.DeleteFunc(config.Absolute(box.Hidden), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	return transact.Site{
		Workspace: s.Workspace, Mode: transact.Mode(box.Mode), NoNetwork: box.Network != nil && !*box.Network,
		Writable: config.Absolute(box.Writable), Hidden: append(hidden, PrivateDir()),
		ResumeJournal: s.resumeJournal,
		Guarded:       func(path string) bool { return p.Protected(path) || p.Secret(path) },
	}
}
