package worktree

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

// link makes a symbolic link. Windows allows that only to an administrator or in Developer Mode, so for everyone else
// a folder gets a junction, and a file is copied.
func link(target, path string) error {
	if os.Symlink(target, path) == nil {
		return nil
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	// The target may be a folder that is yet to be shared.
	if info, err := os.Stat(target); err == nil && !info.IsDir() {
		return copyFile(target, path, info)
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	if err := setJunction(path, target); err != nil {
		return errors.Join(&os.LinkError{Op: "junction", Old: target, New: path, Err: err}, os.Remove(path))
	}
	return nil
}

// setJunction turns an empty folder into a junction.
func setJunction(dir, target string) error {
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_OPEN_REPARSE_POINT|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)
	data := junctionData(target)
	var returned uint32
	return windows.DeviceIoControl(handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, &returned, nil)
}

// junctionData returns the REPARSE_DATA_BUFFER of a junction: a header, and the target as the kernel names it and as
// people do. Each name ends with a NUL that its length leaves out.
func junctionData(target string) []byte {
	kernel, shown := utf16.Encode([]rune(`\??\`+target)), utf16.Encode([]rune(target))
	names := slices.Concat(kernel, []uint16{0}, shown, []uint16{0})
	size := func(units int) uint16 { return uint16(2 * units) }
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	header := []uint16{size(4 + len(names)), 0, 0, size(len(kernel)), size(len(kernel) + 1), size(len(shown))}
	for _, unit := range append(header, names...) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return data
}
