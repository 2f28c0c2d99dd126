package change

import (
	"path/filepath"
	"time"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/internal/workspace/state"
)

// WriteOwn replaces one of remit's files while the lock is held. The temporary
// file waits in the state folder, where a crash leaves no litter in the tree,
// unless that is on another file system.
func (s *Store) WriteOwn(rel string, data []byte) error {
	kind, exists := s.Kind(rel)
	if exists && !kind.IsRegular() || atomicfile.WriteVia(filepath.Join(s.StateDir, "next"), s.Path(rel), data, 0o644) != nil {
		if err := atomicfile.Write(s.Path(rel), data, 0o644); err != nil {
			return workspace.Explain(rel, err)
		}
	}
	s.recordOwnWrite(rel, data)
	return nil
}

// ownWrite is remit's last write to one of its own files.
type ownWrite struct {
	Hash string    `json:"hash"`
	Time time.Time `json:"time"`
}

func (s *Store) ownFiles() state.Table[ownWrite] { return state.Of[ownWrite](s.StateDir, "own") }

// recordOwnWrite lets audit mode tell remit's own write to a protected file from a command's.
func (s *Store) recordOwnWrite(path string, data []byte) {
	_ = s.ownFiles().Put(path, ownWrite{workspace.Hash(data), time.Now()}) // without it, a person is asked to look
}
