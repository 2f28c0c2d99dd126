// Package atomicfile replaces remit's own files and settings files so that a
// reader, or a crash, sees the old content or the new and never a mixture.
// Changes to a workspace's files go through package journal instead.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"remit/internal/workspace/busy"
)

// Write replaces the file durably, making its folder if need be. An existing
// file keeps its mode, and a symbolic link to it stays a link.
func Write(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp := filepath.Join(filepath.Dir(path), ".remit-"+rand.Text()[:10]+".tmp")
	return WriteVia(temp, path, data, perm)
}

// WriteVia is [Write] through the given temporary file. A caller that holds a
// lock can use one name every time, so that crashes leave at most one such file.
func WriteVia(temp, path string, data []byte, perm fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if old, statErr := os.Stat(path); statErr == nil {
		KeepOwner(f, old)
		err = errors.Join(err, f.Chmod(old.Mode().Perm()))
	}
	err = errors.Join(err, f.Sync(), f.Close())
	if err == nil {
		err = busy.Retry(func() error { return os.Rename(temp, path) })
	}
	if err != nil {
		os.Remove(temp)
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes the names in a folder durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" { // NTFS journals names, and refuses to flush a folder
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
