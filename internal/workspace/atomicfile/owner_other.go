//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// KeepOwner does nothing here: a new file inherits its folder's permissions.
func KeepOwner(*os.File, fs.FileInfo) {}
