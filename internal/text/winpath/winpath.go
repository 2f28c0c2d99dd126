// Package winpath turns the ways in which programs on Windows spell a path into the one that Windows uses.
package winpath

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Native returns a path as Windows knows it. Git Bash writes C:/repo as /c/repo, and the user's temporary folder as
// /tmp; editors write /c:/repo or c:/repo. On other systems every path stays as it is.
func Native(path string) string {
	if runtime.GOOS != "windows" {
		return path
	}
	return native(path, filepath.ToSlash(os.TempDir()))
}

func native(path, temp string) string {
	if rest, ok := strings.CutPrefix(path, "/tmp"); ok && (rest == "" || rest[0] == '/') {
		return temp + rest
	}
	if len(path) >= 2 && path[1] == ':' && isLetter(path[0]) {
		return strings.ToUpper(path[:1]) + path[1:]
	}
	fromRoot, absolute := strings.CutPrefix(path, "/")
	drive, rest, _ := strings.Cut(strings.TrimPrefix(fromRoot, "cygdrive/"), "/")
	if drive = strings.TrimSuffix(drive, ":"); absolute && len(drive) == 1 && isLetter(drive[0]) {
		return strings.ToUpper(drive) + ":/" + rest
	}
	return path
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
