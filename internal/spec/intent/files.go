package intent

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// Files holds the contents of [File] and of the files in [Dir], by their paths
// from the workspace root.
type Files map[string][]byte

// IsFile reports whether intents are read from a path. In [Dir] that leaves out
// hidden files, such as an editor's, and subfolders.
func IsFile(file string) bool {
	dir, name := path.Split(file)
	isYAML := strings.EqualFold(path.Ext(name), ".yaml") || strings.EqualFold(path.Ext(name), ".yml")
	return file == File || dir == Dir+"/" && isYAML && !strings.HasPrefix(name, ".")
}

// ReadDir returns the files in a workspace's [Dir], or nil if there are none.
func ReadDir(root string) (Files, error) {
	entries, err := os.ReadDir(filepath.Join(root, Dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.InFile(Dir, 0, "cannot be read as a folder: %v", errors.Unwrap(err))
	}
	var files Files
	for _, entry := range entries {
		file := Dir + "/" + entry.Name()
		if !IsFile(file) {
			continue
		}
		if files == nil {
			files = Files{}
		}
		if files[file], err = yamlfile.Read(filepath.Join(root, file), file); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ParseFiles reads the intents of several files: those of [File] first, and then
// the others by their paths.
func ParseFiles(files Files) (*Set, error) {
	all, err := Parse(files[File])
	if err != nil {
		return nil, err
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if file == File {
			continue
		}
		set, err := parse(file, files[file])
		if err != nil {
			return nil, err
		}
		all.Intents = append(all.Intents, set.Intents...)
		all.Warnings = append(all.Warnings, set.Warnings...)
		maps.Copy(all.entries, set.entries)
	}
	all.byID = all.markDuplicates()
	return all, nil
}

// FileOf returns the file that declares an intent, or [File] if none does.
func (s *Set) FileOf(id string) string {
	file := s.entries[s.Find(id)].file
	if s.catalogued != nil {
		_, file = s.catalogued.find(id)
	}
	return cmp.Or(file, File)
}

// NewFile returns the path and the content of a file in [Dir] for a new intent.
func NewFile(in Intent) (file string, data []byte) {
	// The name must be valid on every system that the repository is cloned to.
	name := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' {
			return r
		}
		return '-'
	}, in.ID)
	var text strings.Builder
	for line := range strings.Lines(render(&in, 0, false)) {
		text.WriteString(line[len("- "):]) // the entry of a list, without its dash or its margin
	}
	return Dir + "/" + name + ".yaml", []byte(text.String())
}
