package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// WriteUnsynced writes a file, and makes its folder, without waiting for the
// disk. It is for what is of no use after a power cut.
func WriteUnsynced(path string, data []byte) error {
	// Removed first: ext4 waits for the disk when a file is truncated and rewritten.
	_ = os.Remove(path)
	err := os.WriteFile(path, data, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, data, 0o600)
		}
	}
	return err
}

// Sweep removes the files in a folder that are older than some age, except for
// lock files. What it cannot remove is left for the next sweep.
func Sweep(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > age && !strings.Contains(entry.Name(), "lock") {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
