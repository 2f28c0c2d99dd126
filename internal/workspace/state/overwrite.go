package state

import (
	"errors"
	"os"
)

// Overwrite replaces a file's content in place, without waiting for the disk. It
// costs less than [WriteUnsynced], but a reader may see half of it, so readers and
// writers must share a lock.
func Overwrite(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Truncate(int64(len(data))), f.Close())
}
