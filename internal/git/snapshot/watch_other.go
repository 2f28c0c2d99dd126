//go:build !linux && !darwin

package snapshot

import "io/fs"

// identity falls back to the modification time on this platform.
func identity(info fs.FileInfo) (changed int64, inode uint64) {
	return info.ModTime().UnixNano(), 0
}
