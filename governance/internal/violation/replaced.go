package violation

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/git/history"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/trace"
)

// maxReplacedBytes bounds what all standing violations together keep of the files that they replaced.
const maxReplacedBytes = 256 << 20

func (s *Service) replacedDir() string { return filepath.Join(s.store.StateDir, "replaced") }

// replacedName names the file that holds what a violation replaced, by its digest.
func replacedName(b Breach) string {
	hash, _, _ := strings.Cut(b.Before, " ")
	return strings.TrimPrefix(hash, "sha256:")
}

// roomForReplaced returns how many more bytes may be kept.
func (s *Service) roomForReplaced() int64 {
	room := int64(maxReplacedBytes)
	entries, _ := os.ReadDir(s.replacedDir())
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			room -= info.Size()
		}
	}
	return room
}

// keepReplaced stores the content that a new violation replaced, if there is room. A
// violation stands all the same if it cannot be restored.
func (s *Service) keepReplaced(b *Breach, before *workspace.Content, room *int64) {
	if b.Path == trace.LedgerFile {
		return // No snapshot holds the ledger, and an older state would erase the records since.
	}
	if before == nil {
		b.Restorable = !b.Committed
		return
	}
	special := before.Mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	if b.Committed || special || history.IsDigest(before) || int64(len(before.Data)) > *room {
		return
	}
	*room -= int64(len(before.Data))
	b.BeforeMode = before.Mode
	b.Restorable = os.MkdirAll(s.replacedDir(), 0o700) == nil &&
		atomicfile.Write(filepath.Join(s.replacedDir(), replacedName(*b)), before.Data, 0o600) == nil
}

// replaced returns what a restorable violation replaced, which is nil if it made the file.
func (s *Service) replaced(b Breach) (*workspace.Content, error) {
	if b.Before == Fingerprint(nil, true) {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(s.replacedDir(), replacedName(b)))
	return &workspace.Content{Data: data, Mode: b.BeforeMode}, err
}

// dropReplaced deletes the contents that no standing violation needs.
func (s *Service) dropReplaced(standing map[string]Breach) {
	needed := map[string]bool{}
	for _, b := range standing {
		needed[replacedName(b)] = true
	}
	entries, _ := os.ReadDir(s.replacedDir())
	for _, e := range entries {
		if !needed[e.Name()] {
			_ = os.Remove(filepath.Join(s.replacedDir(), e.Name())) // the next update tries again
		}
	}
}
