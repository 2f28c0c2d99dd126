package sandbox

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Box says what a program in a view sees. Paths are absolute.
type Box struct {
	Root   string // the workspace, shown copy-on-write
	GitDir string // git's common directory, if any; also copy-on-write, wherever it is
	// State is remit's state folder. It is hidden, and holds the view's layers if its file system supports that.
	State string
	// Hidden are further paths that look empty, and whose changes are thrown
	// away. One that does not exist yet is made, as a folder.
	Hidden []string
	// Writable are files, folders, sockets and devices outside the workspace that
	// are shared as they are, beside the toolchain caches.
	Writable []string
	// Temp is the folder shown as /tmp. The default is one that is removed with the view.
	Temp      string
	NoNetwork bool // the program gets only its own loopback interface
	// Ports is a folder through which programs without the network reach the TCP ports of those in live views.
	Ports string
}

// View is a copy-on-write view of a workspace. Programs run in it one after
// another, each seeing what the last one wrote. The workspace is not touched.
type View struct {
	box     Box
	scratch string
	lock    *os.File // held while the scratch folder is in use
	layers  []layer  // the workspace, then git's directory if that is elsewhere
	opened  time.Time
	runs    int

	unreadable []Entry // those to which Changes has added permissions
	kept       bool    // see Keep
}

// layer is a real folder and the overlay folder that receives writes to it.
type layer struct{ lower, upper string }

// Guard makes folders read-only to a long-lived program, and leaves the rest of
// the machine as it is. Of two nested paths, the deeper one decides.
type Guard struct {
	ReadOnly []string
	Writable []string // exceptions within ReadOnly or Hidden
	Hidden   []string // as in Box
}

// Probe finds out, by trying, whether programs can run in a view of this
// workspace. The error wraps ErrUnavailable and says why not.
func Probe(ctx context.Context, b Box) error {
	v, err := Open(b)
	if err != nil {
		return err
	}
	defer v.Close()
	return v.try(ctx)
}

// Scratch returns a folder for the caller's temporary files. It is removed with the view, even if this process is
// killed, and programs in the view cannot write to it.
func (v *View) Scratch() string { return v.scratch }

// Opened returns when the view was opened.
func (v *View) Opened() time.Time { return v.opened }

// Close throws away all that has not been landed.
func (v *View) Close() error {
	if v.kept {
		return nil
	}
	defer v.lock.Close()
	return removeAll(v.scratch)
}

// removeAll also removes folders that a program left without permissions.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
