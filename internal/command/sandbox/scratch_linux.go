package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const scratchPrefix = "remit-view-"

// newScratch creates and locks the folder for a view's layers. It prefers the state folder, which is on the
// workspace's file system, so that changes can be landed by renaming.
func newScratch(state string) (dir string, lock *os.File, err error) {
	parents := []string{os.TempDir(), "/dev/shm"}
	if state != "" {
		views := filepath.Join(state, "views")
		_ = os.MkdirAll(views, 0o700) // in a read-only checkout, the next parent is used
		parents = append([]string{views}, parents...)
	}
	for _, parent := range parents {
		if !holdsLayers(parent) {
			continue
		}
		sweep(parent)
		if dir, err = os.MkdirTemp(parent, scratchPrefix); err != nil {
			return "", nil, err
		}
		if unix.Setxattr(dir, "user.remit", nil, 0) != nil {
			_ = os.Remove(dir)
			continue
		}
		lock, err = lockDir(dir)
		return dir, lock, err
	}
	return "", nil, fmt.Errorf("%w: an overlay needs a local file system with extended attributes, and none of %s is on one",
		ErrUnavailable, strings.Join(parents, ", "))
}

func holdsLayers(dir string) bool {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || unix.Access(dir, unix.W_OK) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case unix.OVERLAYFS_SUPER_MAGIC, unix.NFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC,
		unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC:
		return false
	}
	return true
}

func lockDir(dir string) (*os.File, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// sweep removes the views of processes that were killed, and those that were kept too long. It skips new ones, whose
// process may not have locked them yet.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		lifetime := time.Minute
		if strings.HasPrefix(e.Name(), keptPrefix) {
			lifetime = keptLifetime
		} else if !strings.HasPrefix(e.Name(), scratchPrefix) {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) >= lifetime {
			removeUnused(filepath.Join(parent, e.Name()))
		}
	}
}

func removeUnused(dir string) {
	if lock, err := lockDir(dir); err == nil {
		_ = removeAll(dir)
		lock.Close()
	}
}
