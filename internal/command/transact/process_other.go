//go:build !linux

package transact

import (
	"io/fs"
	"os/exec"
)

// Only Linux has the sandbox, so nothing lands elsewhere and these are never called.

func openForWriting(string) bool { return false }
func linkCount(fs.FileInfo) int  { return 1 }
func detach(*exec.Cmd)           {}
