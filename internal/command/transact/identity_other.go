//go:build !linux && !darwin

package transact

import (
	"io/fs"
	"time"
)

// identity has only the modification time to go by.
func identity(info fs.FileInfo) (time.Time, uint64) { return info.ModTime(), 0 }
