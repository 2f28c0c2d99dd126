package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
)

// stamp is what stat says of a file. The zero stamp is that of a missing one.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
	mode                    fs.FileMode
	// racy is the time of the stat, if that was so soon after the last write
	// that another write could leave the same timestamps.
	racy int64
}

func stampOf(info fs.FileInfo, now time.Time) stamp {
	s := stamp{size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode()}
	s.changed, s.inode = identity(info)
	tick := 50 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds, or FAT's two
	}
	if now.UnixNano()-s.changed < int64(tick) {
		s.racy = now.UnixNano()
	}
	return s
}

// provesUnchanged reports whether the file has certainly not changed since s was taken.
func (s stamp) provesUnchanged(later stamp) bool { return s.racy == 0 && s == later }

func (s stamp) version() uint64 {
	return xxhash.Sum64(fmt.Appendf(nil, "%d %d %d %d %d", s.size, s.modified, s.changed, s.inode, s.racy))
}

// disk is the root folder.
type disk string

func (d disk) path(name string) string {
	return string(d) + string(filepath.Separator) + filepath.FromSlash(name)
}

// stat follows a link only if it stays in the workspace.
func (d disk) stat(name string, now time.Time) (stamp, error) {
	info, err := os.Lstat(d.path(name))
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if target, err := d.follow(name); err == nil {
			info = target
		}
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return stamp{}, nil
	} else if err != nil {
		return stamp{}, err
	}
	return stampOf(info, now), nil
}

func (d disk) follow(name string) (fs.FileInfo, error) {
	root, rootErr := filepath.EvalSymlinks(string(d))
	target, err := filepath.EvalSymlinks(d.path(name))
	if err := errors.Join(rootErr, err); err != nil {
		return nil, err
	}
	if rel, err := filepath.Rel(root, target); err != nil || !filepath.IsLocal(rel) {
		return nil, fs.ErrPermission
	}
	return os.Stat(target)
}

// read reads into buf the file that had stamp s, stopping just past MaxSize.
func (d disk) read(name string, s stamp, buf []byte) ([]byte, error) {
	switch {
	case s == stamp{}:
		return nil, fs.ErrNotExist
	case s.mode&fs.ModeSymlink != 0:
		return nil, errors.New("it is a link that is broken or leaves the workspace")
	case !s.mode.IsRegular():
		return nil, errors.New("it is not a regular file")
	case s.size > MaxSize:
		return nil, errors.New(huge(name, s.size).Message)
	}
	f, err := os.Open(d.path(name))
	if err != nil {
		return nil, errors.Unwrap(err) // without the absolute path
	}
	defer f.Close()
	buf = slices.Grow(buf[:0], int(s.size)+1)
	for len(buf) <= MaxSize {
		buf = slices.Grow(buf, 1)
		n, err := f.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errors.Unwrap(err)
		}
	}
	return buf, nil
}
