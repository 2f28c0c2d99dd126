package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Land applies changes to the real file system, in the order in which Changes listed them. It neither checks nor
// records them. A folder that is not empty is not removed, and no link is followed on the way to a path.
func (v *View) Land(changes []Entry) error {
	return Land(v.Roots(), changes)
}

// Roots lists the real folders that the view covers.
func (v *View) Roots() []string {
	var roots []string
	for _, l := range v.layers {
		roots = append(roots, l.lower)
	}
	return roots
}

// Land is [View.Land] for a view that a process which was killed has left behind.
func Land(roots []string, changes []Entry) error {
	folders := map[string]bool{}
	for _, root := range roots {
		folders[root] = true
	}
	for _, c := range changes {
		if err := land(c, folders); err != nil {
			return fmt.Errorf("landing %s: %w", c.Path, err)
		}
	}
	// Set folder modes last, because a mode may forbid adding to the folder.
	for _, c := range slices.Backward(changes) {
		if c.New != nil && c.New.IsDir() {
			if err := os.Chmod(c.Path, c.New.Mode()&(fs.ModePerm|fs.ModeSetgid|fs.ModeSticky)); err != nil {
				return err
			}
		}
	}
	return nil
}

func land(c Entry, folders map[string]bool) error {
	if c.New == nil {
		// Skip the removal if the parent folder is already gone or has been replaced by a link.
		if dir, err := filepath.EvalSymlinks(filepath.Dir(c.Path)); err != nil || dir != filepath.Dir(c.Path) {
			return nil
		}
		now, err := lstat(c.Path)
		if err != nil || now == nil || now.IsDir() != c.Old.IsDir() {
			return err
		}
		delete(folders, c.Path)
		if err := os.Remove(c.Path); err != nil && !now.IsDir() {
			return err
		}
		return nil
	}
	if c.New.IsDir() {
		return makeFolder(c.Path, folders)
	}
	if err := makeFolder(filepath.Dir(c.Path), folders); err != nil {
		return err
	}
	if c.New.Mode().IsRegular() {
		dropOverlayMarks(c.Source)
		// Drop the set-user-id and similar bits, which would grant more outside the sandbox than inside.
		if mode := c.New.Mode(); mode != mode.Perm() || mode&0o400 == 0 {
			if err := os.Chmod(c.Source, mode.Perm()); err != nil {
				return err
			}
		}
	}
	if err := os.Rename(c.Source, c.Path); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := copyOver(c); err != nil {
		return err
	}
	return os.Remove(c.Source) // as after a rename, a missing source shows that it has landed
}

// makeFolder makes sure that dir and all above it are real folders.
func makeFolder(dir string, known map[string]bool) error {
	if known[dir] {
		return nil
	}
	if dir == filepath.Dir(dir) {
		return errors.New("it is outside the view")
	}
	if err := makeFolder(filepath.Dir(dir), known); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		if info, _ := os.Lstat(dir); info == nil || !info.IsDir() {
			return err
		}
	}
	known[dir] = true
	return nil
}

// copyOver lands a change from another file system.
func copyOver(c Entry) error {
	temp, err := os.CreateTemp(filepath.Dir(c.Path), ".remit-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if c.New.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(c.Source)
		if err != nil {
			return err
		}
		if err := errors.Join(os.Remove(temp.Name()), os.Symlink(target, temp.Name())); err != nil {
			return err
		}
		return os.Rename(temp.Name(), c.Path)
	}
	source, err := os.Open(c.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = io.Copy(temp, source)
	if err := errors.Join(err, temp.Chmod(c.New.Mode().Perm()), os.Chtimes(temp.Name(), c.New.ModTime(), c.New.ModTime())); err != nil {
		return err
	}
	return os.Rename(temp.Name(), c.Path)
}
