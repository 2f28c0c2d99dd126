package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"remit/internal/fault"
	"remit/internal/workspace/busy"
)

// MaxFileBytes is the size of the largest file that remit reads or writes.
const MaxFileBytes = 32 << 20

// Content is what a path holds. A nil *Content is a file that does not exist.
type Content struct {
	Data []byte      // for a symbolic link, its target
	Mode fs.FileMode // permissions, and fs.ModeSymlink; 0 for a new file's default
}

// Hash returns "sha256:" and the digest of the bytes, or "" if there is no file.
func (c *Content) Hash() string {
	if c == nil {
		return ""
	}
	return Hash(c.Data)
}

// Bytes returns the data, or nil if there is no file.
func (c *Content) Bytes() []byte {
	if c == nil {
		return nil
	}
	return c.Data
}

// IsLink reports whether the content is a symbolic link.
func (c *Content) IsLink() bool { return c != nil && c.Mode&fs.ModeSymlink != 0 }

// Same reports whether two contents are of one kind and hold the same bytes,
// whatever their permissions.
func (c *Content) Same(other *Content) bool {
	return (c == nil) == (other == nil) && c.IsLink() == other.IsLink() && bytes.Equal(c.Bytes(), other.Bytes())
}

// Differ reports whether two contents differ in anything, their modes included.
func Differ(a, b *Content) bool { return !a.Same(b) || a != nil && a.Mode != b.Mode }

// Hash returns "sha256:" and the hex digest of data. Every hash in remit has this form.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Read returns what a resolved path holds, or nil if nothing is there.
func (w *Workspace) Read(rel string) (*Content, error) {
	root, err := os.OpenRoot(w.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return ReadIn(root, rel)
}

// Kind returns the type of what a path names, without following a link, and
// whether anything is there.
func (w *Workspace) Kind(rel string) (fs.FileMode, bool) {
	info, err := os.Lstat(w.Path(rel))
	if err != nil {
		return 0, false
	}
	return info.Mode().Type(), true
}

// ErrFolder is the cause of the refusal to read a folder as a file.
var ErrFolder = errors.New("is a folder, not a file")

// ReadIn is [Workspace.Read] within a root that is already open.
func ReadIn(root *os.Root, rel string) (*Content, error) {
	info, err := root.Lstat(rel)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, Explain(rel, err)
	case info.IsDir():
		return nil, fault.New(fault.Validation, "%s %w", rel, ErrFolder).Then("Name a file; list_files shows what a folder holds.")
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(rel)
		return &Content{Data: []byte(target), Mode: fs.ModeSymlink | fs.ModePerm}, Explain(rel, err)
	case !info.Mode().IsRegular():
		return nil, fault.New(fault.Validation, "%s is a device, pipe or socket", rel).Then("Name a regular file.")
	case info.Size() > MaxFileBytes:
		return nil, TooLarge(rel, info.Size())
	}
	data, err := root.ReadFile(rel)
	if err != nil {
		return nil, Explain(rel, err)
	}
	return &Content{Data: data, Mode: info.Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid)}, nil
}

// TooLarge returns the refusal for a file past [MaxFileBytes].
func TooLarge(rel string, size int64) error {
	return fault.New(fault.TooLarge, "%s has %d bytes, and the limit is %d MiB", rel, size, MaxFileBytes>>20).
		With("path", rel).Then("Leave a file of this size to a person, or have git ignore it.")
}

// Explain turns a file system's error about a path into a refusal.
func Explain(rel string, err error) error {
	if _, already := errors.AsType[*fault.Error](err); already || err == nil {
		return err
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case busy.Is(err):
		return fault.New(fault.Forbidden, "%s: %w", rel, errno).
			Then("Another program may have it open, or it is read-only. Try again, and if that fails, ask a person.")
	case errors.Is(err, fs.ErrPermission) || errno == syscall.EROFS:
		return fault.New(fault.Forbidden, "%s: %w", rel, errno).Then("A person must give remit's user access to it.")
	case errno == syscall.ENOSPC || errno == syscall.EDQUOT:
		return fault.New(fault.Internal, "%s: %w", rel, errno).Then("Nothing was changed. Free some disk space and try again.")
	}
	return err
}
