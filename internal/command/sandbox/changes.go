package sandbox

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Entry is one file, link or folder that differs between the view and the real file system.
type Entry struct {
	Path     string      // where it really is, or would be
	Source   string      // where its new content is, until the view closes
	Old, New fs.FileInfo // nil where there is none
	// Touched means that it was written, but its content and mode are unchanged.
	Touched bool
	// Stale means that someone else has changed it since the view was opened.
	Stale bool
}

// IsDir reports whether the change is to a folder, or removes one.
func (c Entry) IsDir() bool {
	if c.New != nil {
		return c.New.IsDir()
	}
	return c.Old.IsDir()
}

// Changes lists what was written in the view. What is removed comes before the
// folder that held it, and what is added after. A file that became a folder, or
// the reverse, is a removal and then an addition. The cost depends on what was
// written, not on the size of the workspace.
func (v *View) Changes() ([]Entry, error) {
	w := walk{view: v}
	for _, l := range v.layers {
		if err := w.folder(l.lower, l.upper, true, false); err != nil {
			return nil, err
		}
	}
	return w.changes, nil
}

// ChangedMeanwhile reports whether the real file or folder at path has changed
// since the view was opened.
func (v *View) ChangedMeanwhile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && changedAt(info).After(v.opened)
}

// Upper returns the place in the overlay's upper layer that holds anything written at path, or "" if path is outside
// the view.
func (v *View) Upper(path string) string {
	for _, l := range v.layers {
		if rel, err := filepath.Rel(l.lower, path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(l.upper, rel)
		}
	}
	return ""
}

type walk struct {
	view    *View
	changes []Entry
}

func (w *walk) add(c Entry) {
	c.Stale = c.Old != nil && !c.Old.IsDir() && changedAt(c.Old).After(w.view.opened)
	w.changes = append(w.changes, c)
}

// folder compares an upper folder with the real one, if that exists. If the upper folder replaces the real one, files
// missing from it count as removed.
func (w *walk) folder(lower, upper string, exists, replaces bool) error {
	entries, err := os.ReadDir(upper)
	if err != nil {
		return err
	}
	present := make(map[string]bool, len(entries))
	for _, e := range entries {
		present[e.Name()] = true
		c := Entry{Path: filepath.Join(lower, e.Name()), Source: filepath.Join(upper, e.Name())}
		if c.New, err = e.Info(); err != nil {
			return err
		}
		if exists {
			if c.Old, err = lstat(c.Path); err != nil {
				return err
			}
		}
		if err := w.entry(c, replaces); err != nil {
			return err
		}
	}
	if exists && replaces {
		return w.removeChildren(lower, present)
	}
	return nil
}

func (w *walk) entry(c Entry, replaces bool) error {
	// Sockets and pipes mean nothing once their program has ended.
	gone := isWhiteout(c.New) || c.New.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	if c.Old != nil && (gone || c.Old.IsDir() != c.New.IsDir()) {
		if err := w.remove(c.Path, c.Old); err != nil {
			return err
		}
		c.Old = nil
	}
	if gone {
		return nil
	}
	if err := w.view.makeReadable(c); err != nil {
		return err
	}
	if c.New.IsDir() {
		if c.Old == nil || c.Old.Mode().Perm() != c.New.Mode().Perm() {
			w.add(c)
		}
		return w.folder(c.Path, c.Source, c.Old != nil, replaces || isOpaque(c.Source))
	}
	c.Touched = c.Old != nil && c.Old.Mode() == c.New.Mode() && c.Old.Size() == c.New.Size() && sameContent(c)
	w.add(c)
	return nil
}

func (w *walk) remove(path string, old fs.FileInfo) error {
	if old.IsDir() {
		if err := w.removeChildren(path, nil); err != nil {
			return err
		}
	}
	w.add(Entry{Path: path, Old: old})
	return nil
}

func (w *walk) removeChildren(dir string, except map[string]bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if except[e.Name()] {
			continue
		}
		path := filepath.Join(dir, e.Name())
		old, err := lstat(path)
		if err == nil && old != nil {
			err = w.remove(path, old)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lstat returns nil for a path with nothing there.
func lstat(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

// makeReadable adds the permissions that the owner needs to read an upper entry or move files out of it. Entry.New
// keeps the original mode.
func (v *View) makeReadable(c Entry) error {
	needed := fs.FileMode(0o400)
	if c.New.IsDir() {
		needed = 0o700
	}
	if c.New.Mode()&needed == needed {
		return nil
	}
	v.unreadable = append(v.unreadable, c)
	return os.Chmod(c.Source, c.New.Mode()|needed)
}

// sameContent reports whether an entry's path and source hold the same bytes, given that their sizes are equal.
func sameContent(c Entry) bool {
	if c.New.Mode()&fs.ModeSymlink != 0 {
		before, err := os.Readlink(c.Path)
		after, _ := os.Readlink(c.Source)
		return err == nil && before == after
	}
	before, err := os.Open(c.Path)
	if err != nil {
		return false
	}
	defer before.Close()
	after, err := os.Open(c.Source)
	if err != nil {
		return false
	}
	defer after.Close()
	size := min(c.New.Size()+1, 64<<10)
	a, b := make([]byte, size), make([]byte, size)
	for {
		n, errA := io.ReadFull(before, a)
		m, _ := io.ReadFull(after, b)
		if !bytes.Equal(a[:n], b[:m]) {
			return false
		}
		if errA != nil {
			return errors.Is(errA, io.EOF) || errors.Is(errA, io.ErrUnexpectedEOF)
		}
	}
}
