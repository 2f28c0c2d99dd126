package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/internal/workspace/busy"
)

// nearestFolder returns the deepest existing folder above a file. Missing
// ones are made only at commit, so that a change that fails leaves none behind.
func (tx *Tx) nearestFolder(file string) string {
	dir := path.Dir(file)
	for ; dir != "."; dir = path.Dir(dir) {
		if info, err := tx.root.Lstat(dir); err == nil && info.IsDir() {
			break
		}
	}
	return dir
}

// stage writes a file's new content, durably, under a temporary name.
func (tx *Tx) stage(temp, file string, content *workspace.Content) error {
	if content.IsLink() {
		return tx.root.Symlink(string(content.Data), temp)
	}
	perm := content.Mode.Perm()
	if perm == 0 {
		perm = 0o666 // less the umask
	}
	f, err := tx.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(content.Data)
	if old, err := tx.root.Lstat(file); err == nil {
		atomicfile.KeepOwner(f, old)
	}
	if content.Mode != 0 {
		err = errors.Join(err, f.Chmod(content.Mode))
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// place renames a temporary file into place or, given none, deletes the file.
func (tx *Tx) place(temp, file string) error {
	dir := path.Dir(file)
	tx.dirs = append(tx.dirs, dir)
	if temp == "" {
		return busy.Retry(func() error { return tx.root.Remove(file) })
	}
	if dir != path.Dir(temp) {
		if err := tx.root.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		for ; dir != path.Dir(temp) && dir != "."; dir = path.Dir(dir) {
			tx.dirs = append(tx.dirs, path.Dir(dir))
		}
	}
	err := tx.root.Rename(temp, file)
	if err != nil && (tx.removeEmptyTree(file) || busy.Is(err)) {
		err = busy.Retry(func() error { return tx.root.Rename(temp, file) })
	}
	return err
}

// removeEmptyTree removes a folder if it holds nothing but other such folders.
func (tx *Tx) removeEmptyTree(dir string) bool {
	entries, err := fs.ReadDir(tx.root.FS(), dir)
	for _, entry := range entries {
		if !entry.IsDir() || !tx.removeEmptyTree(path.Join(dir, entry.Name())) {
			return false
		}
	}
	return err == nil && tx.root.Remove(dir) == nil
}

func (tx *Tx) hasContent(file string, want *workspace.Content) bool {
	got, err := workspace.ReadIn(tx.root, file)
	if errors.Is(err, workspace.ErrFolder) {
		return want == nil
	}
	if err != nil || !got.Same(want) {
		return false
	}
	return got == nil || got.IsLink() || want.Mode == 0 || got.Mode.Perm() == want.Mode.Perm() || runtime.GOOS == "windows"
}

// restore gives a file one of its journalled contents.
func (tx *Tx) restore(i int, content *workspace.Content) error {
	file := tx.Files[i].Path
	if content == nil {
		return tx.place("", file)
	}
	temp := path.Join(tx.nearestFolder(file), fmt.Sprintf(".remit-%.8s-%d.tmp", tx.ID, i))
	_ = tx.root.Remove(temp) // an earlier attempt may have left it
	err := tx.stage(temp, file, content)
	if err == nil {
		err = tx.place(temp, file)
	}
	if err != nil {
		_ = tx.root.Remove(temp)
	}
	return err
}

func (tx *Tx) removeTemps() {
	for _, temp := range tx.temps {
		if temp != "" {
			_ = tx.root.Remove(temp) // gone already if it was renamed, or never made
		}
	}
}
