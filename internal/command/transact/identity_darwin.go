package transact

import (
	"io/fs"
	"syscall"
	"time"
)

// identity returns when an inode last changed, and its number.
func identity(info fs.FileInfo) (time.Time, uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return time.Unix(stat.Ctimespec.Unix()), stat.Ino
}
