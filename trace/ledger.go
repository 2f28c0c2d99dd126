package trace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/version"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/internal/workspace/state"
)

// The ledger's files, from the workspace root.
const (
	LedgerFile = ".orchestration/agent_trace.jsonl"
	SharedDir  = ".orchestration/trace"
	MapFile    = ".orchestration/intent_map.md"
)

// lockTimeout stays well under the minute after which clients give up on a call.
const lockTimeout = 30 * time.Second

// Ledger is one checkout's ledger.
type Ledger struct {
	ws      *workspace.Workspace
	waiter  chan struct{} // a semaphore, so that only one goroutine at a time waits for the lock file
	claimed sync.Once

	checkedIndex os.FileInfo // the version of git's index that is known not to list the current segment
}

// Open returns a workspace's ledger. It touches no file.
func Open(ws *workspace.Workspace) *Ledger {
	return &Ledger{ws: ws, waiter: make(chan struct{}, 1)}
}

// Path returns the absolute path of agent_trace.jsonl.
func (l *Ledger) Path() string { return l.ws.Path(LedgerFile) }

func (l *Ledger) statePath(name string) string { return filepath.Join(l.ws.StateDir, name) }

// head is the local record of where the ledger ends, and of its newest hashes.
type head struct {
	Version    int     `json:"version"`
	Size       int64   `json:"size"`
	Hash       string  `json:"hash"`
	SharedHash string  `json:"shared_hash"`
	Published  int64   `json:"published"` // shared records before this offset are under trace/
	Segment    segment `json:"segment"`
	Checked    string  `json:"checked,omitempty"` // the state of trace/ when it was last searched for lost files
}

// savedHead reads the head without the lock. It is empty if there is none to read.
func (l *Ledger) savedHead() (h head) {
	saved, _ := os.ReadFile(l.statePath("head"))
	_ = json.Unmarshal(saved, &h)
	return h
}

// Writer holds the checkout's one lock, which every process takes to change a
// file or to record anything.
type Writer struct {
	*Ledger
	lock     *flock.Flock
	file     *os.File
	headFile *os.File
	head     head

	gitHead func() git.Head // read once for each record
}

// Lock waits for the lock, and fixes what a crash left at the ledger's end.
func (l *Ledger) Lock(ctx context.Context) (*Writer, error) {
	lock, err := l.acquire(ctx)
	if err != nil {
		return nil, workspace.Explain("remit's state folder", err)
	}
	w := &Writer{Ledger: l, lock: lock, gitHead: l.ws.Head}
	if err := w.open(); err != nil {
		w.Unlock()
		return nil, workspace.Explain(LedgerFile, err)
	}
	if err := w.restoreLost(); err != nil { // the ledger has the records, and the next lock tries again
		slog.Warn("lost files under trace/ could not be written again", "error", err)
	}
	return w, nil
}

func (l *Ledger) acquire(ctx context.Context) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	busy := func() error {
		return fault.New(fault.Timeout, "another remit call holds this repository's lock: %w", ctx.Err()).
			Then("Nothing was changed. Try again; if it lasts, look for a remit process that is stopped.")
	}
	select {
	case l.waiter <- struct{}{}:
	case <-ctx.Done():
		return nil, busy()
	}
	lock := flock.New(l.statePath("lock"))
	held := false
	err := os.MkdirAll(l.ws.StateDir, 0o700)
	if err == nil {
		l.claimed.Do(l.ws.ClaimState)
		held, err = lock.TryLock()
	}
	if err == nil && !held {
		// Waiting in the kernel is fair, where polling could starve.
		got := make(chan error, 1)
		go func() { got <- lock.Lock() }()
		select {
		case err = <-got:
		case <-ctx.Done():
			// The wait cannot be cancelled, so the lock is released as soon as it arrives.
			go func() {
				<-got
				lock.Close()
				<-l.waiter
			}()
			return nil, busy()
		}
	}
	if err != nil {
		<-l.waiter
		return nil, err
	}
	return lock, nil
}

// Unlock releases the lock.
func (w *Writer) Unlock() {
	w.file.Close()
	w.headFile.Close()
	w.lock.Close()
	<-w.waiter
}

func (w *Writer) open() (err error) {
	if w.headFile, err = os.OpenFile(w.statePath("head"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	saved, err := io.ReadAll(w.headFile)
	if err != nil {
		return err
	}
	if json.Unmarshal(saved, &w.head) != nil {
		w.head = head{} // recover finds the end again in the ledger itself
	}
	if w.head.Version > format {
		return state.Newer(LedgerFile, w.head.Version)
	}
	info, replaced, err := w.ensureLedger()
	if err != nil {
		return err
	}
	if w.file, err = os.OpenFile(w.Path(), os.O_RDWR|os.O_APPEND, 0); err != nil {
		return err
	}
	if replaced || w.head.Version == 0 || info.Size() != w.head.Size || w.head.Published != w.head.Size {
		return w.recover(info.Size(), replaced)
	}
	return nil
}

const backupFile = "ledger.jsonl"

// ensureLedger makes sure that the ledger exists and has a hard link in the
// state folder, from which it is restored after `git clean -x`. It reports whether
// someone put another file in the ledger's place.
func (w *Writer) ensureLedger() (info os.FileInfo, replaced bool, err error) {
	backup := w.statePath(backupFile)
	kept, keptErr := os.Stat(backup)
	if info, err = os.Stat(w.Path()); errors.Is(err, os.ErrNotExist) {
		if err := w.create(backup); err != nil {
			return nil, false, err
		}
		info, err = os.Stat(w.Path())
	}
	linked := keptErr == nil && os.SameFile(info, kept)
	if err != nil || linked {
		return info, false, err
	}
	if keptErr == nil {
		if err := os.Rename(backup, w.statePath("ledger.replaced.jsonl")); err != nil {
			return nil, false, err
		}
	}
	_ = os.Link(w.Path(), backup) // across file systems there can be no hard link
	return info, keptErr == nil, nil
}

func (w *Writer) create(backup string) error {
	if err := os.MkdirAll(filepath.Dir(w.Path()), 0o755); err != nil {
		return err
	}
	if os.Link(backup, w.Path()) != nil {
		if err := os.WriteFile(w.Path(), nil, 0o644); err != nil {
			return err
		}
	}
	return atomicfile.SyncDir(filepath.Dir(w.Path()))
}

// NewID returns an id for a record.
func NewID() string { return uuid.NewString() }

// Size returns the offset at which the next record will start.
func (w *Writer) Size() int64 { return w.head.Size }

// Append completes a record and adds it to the ledger, and to trace/ if it is a
// change or is marked as shared. It is durable after [Writer.Sync].
func (w *Writer) Append(r *Record) error {
	w.gitHead = sync.OnceValue(w.ws.Head)
	w.fillIn(r)
	line, err := r.seal()
	if err != nil {
		return err
	}
	at := w.head.Size
	if _, err := w.file.Write(line); err != nil {
		_ = os.Truncate(w.Path(), at) // if this fails too, the next lock moves the torn line aside
		return workspace.Explain(LedgerFile, err)
	}
	w.head.Size, w.head.Hash = at+int64(len(line)), r.Hash
	if r.Metadata.Shared {
		w.head.SharedHash = r.Hash
	}
	// The record is in the ledger now. If its copy under trace/ or the head cannot
	// be written, the next Lock tries again, and fails until that succeeds.
	published := w.head.Published == at
	if published && r.Metadata.Shared {
		published = w.publish(line, at) == nil
	}
	if published {
		w.head.Published = w.head.Size
	}
	_ = w.saveHead()
	return nil
}

func (w *Writer) fillIn(r *Record) {
	r.Version = specVersion
	r.Tool = Tool{Name: "remit", Version: version.String()}
	r.Metadata.Format = format
	if r.ID == "" {
		r.ID = NewID()
	}
	if r.Timestamp.IsZero() {
		r.Timestamp = time.Now()
	}
	r.Timestamp = r.Timestamp.UTC().Truncate(time.Millisecond)
	if revision := w.gitHead().Revision; revision != "" {
		r.VCS = &VCS{Type: "git", Revision: revision, RevisionID: revision}
	}
	if r.Files == nil {
		r.Files = []File{}
	}
	r.PrevHash, r.PrevSharedHash = w.head.Hash, ""
	if r.Event == WriteEnd {
		r.Metadata.Shared = true
	}
	if r.Metadata.Shared {
		r.PrevSharedHash = w.head.SharedHash
	}
}

// Sync makes what was appended durable.
func (w *Writer) Sync() error { return w.file.Sync() }

// Has reports whether a record with the id is at or after an offset.
func (w *Writer) Has(id string, from int64) (bool, error) {
	for entry, err := range ScanFile(w.Path(), from) {
		if err != nil || bytes.Contains(entry.Raw, []byte(`"id":"`+id+`"`)) {
			return err == nil, err
		}
	}
	return false, nil
}

// saveHead overwrites the head in one small write, which a kill cannot tear. It
// needs no sync: if the write is lost, recover updates the head from the ledger.
func (w *Writer) saveHead() error {
	const size = 1024
	w.head.Version = format
	data, err := json.Marshal(w.head)
	if err != nil {
		return err
	}
	_, err = w.headFile.WriteAt(append(data, bytes.Repeat([]byte(" "), max(0, size-len(data)))...), 0)
	return err
}
