// Package busy waits for a file that another program has open. Windows then refuses to replace or delete the file,
// and refuses to open one that is being replaced. The other program is usually a virus scanner, an editor or another
// remit, which lets go within moments.
package busy

import (
	"errors"
	"runtime"
	"syscall"
	"time"
)

// patience is how long a file may stay in use before the error stands.
const patience = 2 * time.Second

// Retry runs a file operation, and repeats it while the file is in use. Only Windows ever needs a second try.
func Retry(operation func() error) error { return retry(operation, Is, patience) }

// Is reports whether an error may mean that another program has the file open. Windows gives the same error for a
// file that is open as for one that the user may not change.
func Is(err error) bool {
	const accessDenied, sharingViolation = syscall.Errno(5), syscall.Errno(32)
	return runtime.GOOS == "windows" && (errors.Is(err, accessDenied) || errors.Is(err, sharingViolation))
}

func retry(operation func() error, passing func(error) bool, patience time.Duration) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		err := operation()
		if patience <= 0 || !passing(err) {
			return err
		}
		time.Sleep(pause)
		patience -= pause
	}
}
