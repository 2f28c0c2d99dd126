// Package sibling finds a program that is installed beside the running one.
package sibling

import (
	"os"
	"os/exec"
	"path/filepath"

	"remit/internal/fault"
)

// Find returns the path of remit or remit-chat. It does not search the PATH, where a copy
// may be of another version.
func Find(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)) // adds .exe on Windows
	if err != nil {
		return "", fault.New(fault.Harness, "%s is not installed in %s", name, filepath.Dir(self)).
			Then("Copy it there from the archive, or run `make install`, which installs both remit and remit-chat.")
	}
	return path, nil
}
