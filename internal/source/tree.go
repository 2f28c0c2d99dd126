package source

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/source/lang"
)

// tree implements lang.Tree.
type tree struct {
	folders
	*manifests
	offers   func() map[string][]lang.Ref
	offersOf offersOf
}

// offersOf is [lang.Tree.OffersOf].
type offersOf func(path string, worth func(src []byte) bool) []lang.Ref

func (t tree) OffersOf(path string, worth func(src []byte) bool) []lang.Ref {
	return t.offersOf(path, worth)
}

func (t tree) Offers() map[string][]lang.Ref { return t.offers() }

type folders interface {
	IsFile(path string) bool
	IsDir(path string) bool
	List(dir string) []string
}

// listing answers questions about folders from the list of files.
type listing struct {
	index map[string]int
	dirs  map[string][]string
}

func newListing(files []*File) *listing {
	l := &listing{index: make(map[string]int, len(files)), dirs: map[string][]string{".": nil}}
	for i, f := range files {
		l.index[f.Path] = i
		for rest, known := f.Path, false; !known; {
			dir, name := ".", rest
			if slash := strings.LastIndexByte(rest, '/'); slash >= 0 {
				dir, name = rest[:slash], rest[slash+1:]
			}
			_, known = l.dirs[dir]
			l.dirs[dir] = append(l.dirs[dir], name)
			rest = dir
		}
	}
	for _, names := range l.dirs {
		slices.Sort(names)
	}
	return l
}

func (l *listing) IsFile(path string) bool {
	_, ok := l.index[path]
	return ok
}

func (l *listing) IsDir(path string) bool {
	_, ok := l.dirs[path]
	return ok
}

func (l *listing) List(dir string) []string { return l.dirs[dir] }

// diskTree answers the same questions from the disk and an overlay.
type diskTree struct {
	*manifests
	path string // the file being resolved, which need not exist yet
}

func (t *diskTree) stat(name string) (isFile, isDir bool) {
	if content, ok := t.overlay[name]; ok || name == t.path {
		return content != nil || name == t.path, false
	}
	if lang.Escapes(name) {
		return false, false
	}
	info, err := os.Stat(t.disk.path(name))
	if err != nil {
		return false, len(t.added(name)) > 0
	}
	return !info.IsDir(), info.IsDir()
}

// added returns the names that unwritten files put in a folder.
func (t *diskTree) added(dir string) (names []string) {
	add := func(file string) {
		if rest, ok := strings.CutPrefix(file, dir+"/"); ok || dir == "." {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	add(t.path)
	for file, content := range t.overlay {
		if content != nil {
			add(file)
		}
	}
	return names
}

func (t *diskTree) IsFile(name string) bool {
	isFile, _ := t.stat(name)
	return isFile
}

func (t *diskTree) IsDir(name string) bool {
	_, isDir := t.stat(name)
	return isDir
}

func (t *diskTree) List(dir string) []string {
	if lang.Escapes(dir) {
		return nil
	}
	names := t.added(dir)
	entries, _ := os.ReadDir(t.disk.path(dir)) // a folder that cannot be listed has nothing to import
	for _, entry := range entries {
		if content, ok := t.overlay[path.Join(dir, entry.Name())]; !ok || content != nil {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// manifests reads the files that control resolution. It remembers what it read, including which files were absent, so
// that a change to any of them is noticed.
type manifests struct {
	disk    disk
	overlay Overlay

	mu   sync.Mutex
	seen map[string]manifest
}

type manifest struct {
	stamp   stamp
	content []byte
}

func (m *manifests) Read(name string) []byte {
	if content, ok := m.overlay[name]; ok || lang.Escapes(name) {
		return decode(content)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	seen, ok := m.seen[name]
	if !ok {
		if m.seen == nil {
			m.seen = map[string]manifest{}
		}
		seen.stamp, _ = m.disk.stat(name, time.Now())
		seen.content, _ = m.disk.read(name, seen.stamp, nil)
		m.seen[name] = seen
	}
	return decode(seen.content)
}

func (m *manifests) unchanged(now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, seen := range m.seen {
		s, _ := m.disk.stat(name, now)
		if seen.stamp.provesUnchanged(s) {
			continue
		}
		content, _ := m.disk.read(name, s, nil)
		if (content == nil) != (seen.content == nil) || !bytes.Equal(content, seen.content) {
			return false
		}
		m.seen[name] = manifest{s, content}
	}
	return true
}
