//go:build !linux && !darwin

package folder

import (
	"os"
	"path/filepath"
	"slices"
)

// Exact says that no program can change a file and leave its [Entry] as it was.
const Exact = false

// List returns a folder's entries, sorted by name. It leaves out those that cannot be examined.
func List(dir string) ([]Entry, error) {
	listed, err := os.ReadDir(dir)
	entries := make([]Entry, len(listed))
	inShares(len(listed), func(from, to int) {
		for i := from; i < to; i++ {
			// What Windows lists of a file that is open can be out of date.
			if info, err := os.Lstat(filepath.Join(dir, listed[i].Name())); err == nil {
				entries[i] = entryOf(info)
			}
		}
	})
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == "" }), err
}

// Stat returns the entry of one file or folder. It follows a link.
func Stat(path string) (Entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	return entryOf(info), nil
}

func entryOf(info os.FileInfo) Entry {
	return Entry{Name: info.Name(), Mode: info.Mode(), Size: info.Size(), Changed: info.ModTime().UnixNano()}
}

// ReadSmall is never ok here, so the caller reads the file in the ordinary way.
func ReadSmall(*os.File, string, []byte) (data []byte, ok bool) { return nil, false }
