//go:build linux || darwin

package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// Exact says that no program can change a file and leave its [Entry] as it was.
const Exact = true

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// List returns a folder's entries, sorted by name. It leaves out those that cannot be examined.
func List(dir string) ([]Entry, error) {
	fd, err := retried(func() (int, error) { return unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	var names []string
	for {
		n, err := retried(func() (int, error) { return unix.ReadDirent(fd, buffer[:]) })
		if err != nil {
			return nil, &fs.PathError{Op: "readdir", Path: dir, Err: err}
		} else if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	slices.Sort(names)
	entries := make([]Entry, len(names))
	inShares(len(names), func(from, to int) {
		var stat unix.Stat_t
		for i := from; i < to; i++ {
			if _, err := retried(func() (int, error) { return 0, unix.Fstatat(fd, names[i], &stat, unix.AT_SYMLINK_NOFOLLOW) }); err == nil {
				entries[i] = Entry{names[i], modeOf(&stat), stat.Size, stat.Ctim.Nano(), stat.Ino}
			}
		}
	})
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == "" }), nil
}

// Stat returns the entry of one file or folder. It follows a link.
func Stat(path string) (Entry, error) {
	var stat unix.Stat_t
	if _, err := retried(func() (int, error) { return 0, unix.Stat(path, &stat) }); err != nil {
		return Entry{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return Entry{filepath.Base(path), modeOf(&stat), stat.Size, stat.Ctim.Nano(), stat.Ino}, nil
}

// modeOf converts a mode as package os does.
func modeOf(stat *unix.Stat_t) fs.FileMode {
	mode := fs.FileMode(stat.Mode & 0o777)
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFBLK:
		mode |= fs.ModeDevice
	case unix.S_IFCHR:
		mode |= fs.ModeDevice | fs.ModeCharDevice
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFIFO:
		mode |= fs.ModeNamedPipe
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	case unix.S_IFSOCK:
		mode |= fs.ModeSocket
	}
	if stat.Mode&unix.S_ISUID != 0 {
		mode |= fs.ModeSetuid
	}
	if stat.Mode&unix.S_ISGID != 0 {
		mode |= fs.ModeSetgid
	}
	if stat.Mode&unix.S_ISVTX != 0 {
		mode |= fs.ModeSticky
	}
	return mode
}

// ReadSmall reads a regular file of an open folder into a buffer. It is not ok for a file
// that does not fit, for any other kind of entry, or after an error: the caller then
// reads it in the ordinary way, which can say why.
func ReadSmall(dir *os.File, name string, buffer []byte) (data []byte, ok bool) {
	fd, err := unix.Openat(int(dir.Fd()), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size >= int64(len(buffer)) {
		return nil, false
	}
	n, err := unix.Read(fd, buffer)
	return buffer[:max(n, 0)], err == nil && int64(n) == stat.Size
}

// retried repeats a system call that a signal has interrupted.
func retried(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
