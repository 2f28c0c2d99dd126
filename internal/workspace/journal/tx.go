package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"remit/internal/fault"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

// syncsAtOnce bounds the files that are open and being synced. Syncs that run
// together share the disk's flush, so a change of several files costs about as
// much as one.
const syncsAtOnce = 16

// Tx is a change under way. It ends with [Tx.Finish] or [Tx.Abort].
type Tx struct {
	Entry
	log         *os.File
	end         int64    // of the entry in the log
	root        *os.Root // every path goes through it, so no link can lead outside
	temps       []string // for each file, where its new content waits; "" if it has none
	alreadyMade bool     // someone else made the change, so there is nothing to put in place
	syncs       errgroup.Group
	replaced    *os.File // the old file, kept open so that freeing it does not delay the rename
	failed      error    // the error of a step that ran outside syncs
	dirs        []string // the folders whose names changed
}

// Begin journals a change, and writes its temporary files.
func (j *Journal) Begin(e Entry) (*Tx, error) { return j.begin(e, true) }

// Keep journals a change that someone has already made.
func (j *Journal) Keep(e Entry) (*Tx, error) { return j.begin(e, false) }

func (j *Journal) begin(e Entry, stage bool) (*Tx, error) {
	log, at, err := j.next()
	if err != nil {
		return nil, workspace.Explain("remit's journal", err)
	}
	tx, err := j.open(log, stored{Entry: e, temps: make([]string, len(e.Files))})
	if err != nil {
		return nil, err
	}
	tx.alreadyMade = !stage
	for i, f := range e.Files {
		if stage && f.After != nil {
			tx.temps[i] = path.Join(tx.nearestFolder(f.Path), fmt.Sprintf(".remit-%.8s-%d.tmp", e.ID, i))
		}
	}
	if tx.end, err = write(log, at, e, tx.temps); err != nil {
		_ = log.Truncate(at) // if this fails too, the next process cuts the torn entry off
		tx.close()
		return nil, workspace.Explain("remit's journal", err)
	}
	// One rename is atomic by itself, so its entry can wait for [Journal.Sync].
	// Several need the entry on disk first, or a power cut could leave only some.
	if len(e.Files) > 1 {
		tx.do(log.Sync)
	}
	for i, f := range e.Files {
		if temp := tx.temps[i]; temp != "" {
			tx.do(func() error { return workspace.Explain(f.Path, tx.stage(temp, f.Path, f.After)) })
		}
	}
	return tx, nil
}

// do runs a step that waits for the disk. Those of several files run side by
// side; for one file, handing it to another thread would cost more than it saves.
func (tx *Tx) do(step func() error) {
	if len(tx.Files) > 1 {
		tx.syncs.Go(step)
	} else if tx.failed == nil {
		tx.failed = step()
	}
}

// Sync makes the entries so far durable. It needs no lock.
func (j *Journal) Sync() error {
	names, err := j.names()
	if len(names) == 0 {
		return err
	}
	log, _, err := openSized(names[len(names)-1])
	if err != nil {
		return err
	}
	return errors.Join(log.Sync(), log.Close())
}

func (j *Journal) open(log *os.File, s stored) (*Tx, error) {
	root, err := os.OpenRoot(j.ws.Root)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	tx := &Tx{Entry: s.Entry, log: log, end: s.end, root: root, temps: s.temps}
	tx.syncs.SetLimit(syncsAtOnce)
	return tx, nil
}

// Commit puts the new contents in place. An editor takes no lock, so each file
// is compared once more, as late as possible, with what the change expects.
func (tx *Tx) Commit() error {
	if err := tx.wait(); err != nil || tx.alreadyMade {
		return err
	}
	for _, f := range tx.Files {
		if !tx.hasContent(f.Path, f.Before) {
			return Stale(f.Path)
		}
	}
	if err := tx.setOutcome(placing); err != nil {
		return err
	}
	// Freeing the old file takes longer than the rename, and waits until it is closed.
	if len(tx.Files) == 1 && tx.Files[0].Before != nil && !tx.Files[0].Before.IsLink() && runtime.GOOS != "windows" {
		tx.replaced, _ = tx.root.Open(tx.Files[0].Path)
	}
	for _, i := range tx.order() {
		if err := tx.place(tx.temps[i], tx.Files[i].Path); err != nil {
			return workspace.Explain(tx.Files[i].Path, err)
		}
	}
	tx.syncFolders() // while the caller appends the record
	return nil
}

// Stale returns the refusal to replace a file that someone else has just changed.
func Stale(file string) error {
	return fault.New(fault.StaleFile, "Stale File: someone else changed %s meanwhile.", file).With("path", file).
		Then("Nothing was changed. Read the file again, and redo the change on what it holds now.")
}

// order lists the files with deletions first, since a new file may need a deleted one's name.
func (tx *Tx) order() []int {
	var deleted, written []int
	for i, f := range tx.Files {
		if f.After == nil {
			deleted = append(deleted, i)
		} else {
			written = append(written, i)
		}
	}
	return append(deleted, written...)
}

// syncFolders starts making the changed names durable.
func (tx *Tx) syncFolders() {
	slices.Sort(tx.dirs)
	for _, dir := range slices.Compact(slices.Clone(tx.dirs)) {
		tx.syncs.Go(func() error {
			err := atomicfile.SyncDir(path.Join(tx.root.Name(), dir))
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		})
	}
}

// Finish marks the change as made and recorded. It calls sync, which should
// make the record durable, and returns once the changed folders are durable too.
func (tx *Tx) Finish(sync func() error) error {
	defer tx.close()
	return errors.Join(sync(), tx.wait(), tx.setOutcome(done))
}

// Abort puts back whatever was already replaced, and deletes temporary files. If
// it fails, the entry stays pending, and the next process completes the change.
func (tx *Tx) Abort() error {
	defer tx.close()
	_ = tx.wait()
	tx.replaced.Close()        // on a full disk, putting the old content back needs the space
	_ = tx.setOutcome(pending) // from here on, a missing temporary file does not mean that it was renamed
	tx.removeTemps()
	if len(tx.dirs) > 0 {
		for _, i := range slices.Backward(tx.order()) {
			if f := tx.Files[i]; tx.hasContent(f.Path, f.After) {
				if err := tx.restore(i, f.Before); err != nil {
					return err
				}
			}
		}
	}
	return tx.setOutcome(aborted)
}

func (tx *Tx) wait() error {
	return workspace.Explain("remit's journal", cmp.Or(tx.syncs.Wait(), tx.failed))
}

func (tx *Tx) setOutcome(outcome byte) error {
	_, err := tx.log.WriteAt([]byte{outcome}, tx.end-2)
	return err
}

func (tx *Tx) close() {
	tx.log.Close()
	tx.root.Close()
	go tx.replaced.Close()
}
