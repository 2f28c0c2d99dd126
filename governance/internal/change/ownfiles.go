package change

import (
	"path/filepath"
	"time"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/internal/workspace/state"
)

// WriteOwn replaces one of remit's own files. The caller holds the lock. The temporary
// file is made in the state folder, so that a crash leaves nothing in the working
// tree. If that fails, as across file systems, it is made beside the target.
func (s *Store) WriteOwn(rel string, data []byte) error {
	defer s.expirePolicy()
	kind, exists := s.Kind(rel)
	special := exists && !kind.IsRegular()
	if special || atomicfile.WriteVia(filepath.Join(s.StateDir, "next"), s.Path(rel), data, 0o644) != nil {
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

// recordOwnWrite remembers that remit wrote a protected file, so that an unsandboxed
// command running at the same time is not blamed for it.
func (s *Store) recordOwnWrite(path string, data []byte) {
	// If this fails, the write may be reported as a standing violation, which is the
	// safe side.
	_ = s.ownFiles().Put(path, ownWrite{workspace.Hash(data), time.Now()})
}

// NoteRestored remembers that a file with a standing violation has its old content again,
// so that an unsandboxed command running at the same time is not blamed for that.
func (s *Store) NoteRestored(path string, content *workspace.Content) {
	_ = s.ownFiles().Put(path, ownWrite{content.Hash(), time.Now()}) // as in recordOwnWrite
}
