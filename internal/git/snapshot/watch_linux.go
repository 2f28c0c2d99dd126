package snapshot

import (
	"io/fs"
	"syscall"
)

// identity returns the change time, which no program can set back, and the inode.
func identity(info fs.FileInfo) (changed int64, inode uint64) {
	s := info.Sys().(*syscall.Stat_t)
	return s.Ctim.Nano(), s.Ino
}
