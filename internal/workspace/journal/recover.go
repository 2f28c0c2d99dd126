package journal

import (
	"errors"
	"os"
)

// Recover deals with a change that a crash interrupted. If it had replaced no
// file yet, it is aborted. Otherwise it is completed and returned, for the caller
// to record and finish. A file that someone has edited since is left alone.
func (j *Journal) Recover() (*Tx, error) {
	log, size, err := j.newest()
	if log == nil {
		return nil, err
	}
	last, err := lastEntry(log, size)
	if err != nil || last.outcome != pending && last.outcome != placing {
		return nil, errors.Join(err, log.Close())
	}
	tx, err := j.open(log, last)
	if err != nil {
		return nil, err
	}
	begun := false
	for i, f := range tx.Files {
		_, err := tx.root.Lstat(tx.temps[i])
		renamed := last.outcome == placing && tx.temps[i] != "" && errors.Is(err, os.ErrNotExist)
		begun = begun || renamed || tx.hasContent(f.Path, f.After) && !tx.hasContent(f.Path, f.Before)
	}
	if !begun {
		return nil, tx.Abort()
	}
	tx.removeTemps()
	for _, i := range tx.order() {
		if f := tx.Files[i]; tx.hasContent(f.Path, f.Before) && !tx.hasContent(f.Path, f.After) {
			if err := tx.restore(i, f.After); err != nil {
				tx.close()
				return nil, err
			}
		}
	}
	tx.syncFolders()
	return tx, nil
}

// Leave gives up on a recovered change for now. The next process tries again.
func (tx *Tx) Leave() {
	_ = tx.wait()
	tx.close()
}

// lastEntry returns the last entry if it is pending. It truncates an incomplete
// entry, which is safe because no file is touched before its entry is complete.
func lastEntry(log *os.File, size int64) (stored, error) {
	length, outcome := footer(log, size)
	if size == 0 || length > 0 && (outcome == done || outcome == aborted) {
		return stored{}, nil
	}
	if last, err := read(log, size-length); !errors.Is(err, errTorn) {
		return last, err
	}
	var whole stored
	for {
		next, err := read(log, whole.end)
		if errors.Is(err, errTorn) {
			return whole, log.Truncate(whole.end)
		} else if err != nil {
			return stored{}, err
		}
		whole = next
	}
}
