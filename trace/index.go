package trace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mattn/go-sqlite3"
)

// The index is only a cache, so a new layout takes a new file and no migration.
const (
	indexFile   = "index-1.db"
	indexSchema = `
CREATE TABLE IF NOT EXISTS progress (file TEXT PRIMARY KEY, offset INTEGER, mark TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (intent TEXT, path TEXT, hash TEXT, record TEXT, tool TEXT, time INTEGER, offset INTEGER,
	PRIMARY KEY (intent, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_time ON files (intent, time, offset);
CREATE INDEX IF NOT EXISTS files_by_path ON files (path, time, offset);
CREATE TABLE IF NOT EXISTS latest (intent TEXT, event TEXT, action TEXT, time INTEGER, line BLOB,
	PRIMARY KEY (intent, event, action));`
)

// Index answers queries about the ledger and trace/ without reading them in
// full. Each query first indexes the records added since the last one, so a
// write never waits for the index. If it is deleted or damaged, it rebuilds itself.
type Index struct {
	ledger *Ledger

	mu            sync.Mutex
	db            *sql.DB
	dbFile        os.FileInfo // nil while the index is in memory
	sharedModTime time.Time   // the modification time of trace/ at its last listing
}

// Touch is an intent's newest change to one file.
type Touch struct {
	Intent string    `json:"intent_id"`
	Path   string    `json:"path"`
	Hash   string    `json:"hash,omitempty"` // after the change; none if it deleted the file
	Record string    `json:"trace_id"`
	Tool   string    `json:"tool"`
	Time   time.Time `json:"time"`
}

// NewIndex returns the ledger's index. It touches no file.
func NewIndex(l *Ledger) *Index { return &Index{ledger: l} }

// Recent returns the files that an intent changed, newest first: at most n, or
// all if n is negative.
func (x *Index) Recent(ctx context.Context, intent string, n int) ([]Touch, error) {
	return x.touches(ctx, "WHERE intent = ? ORDER BY time DESC, offset DESC LIMIT ?", intent, n)
}

// OfPath returns each intent's newest change to a file, newest first.
func (x *Index) OfPath(ctx context.Context, path string) ([]Touch, error) {
	return x.touches(ctx, "WHERE path = ? ORDER BY time DESC, offset DESC", path)
}

// All returns each intent's newest change to each file, by intent and path.
func (x *Index) All(ctx context.Context) ([]Touch, error) {
	return x.touches(ctx, "ORDER BY intent, path")
}

// Latest returns an intent's newest record of an event other than a change, with
// the given action in its payload, or nil.
func (x *Index) Latest(ctx context.Context, intent string, event Event, action string) (*Record, error) {
	var line []byte
	err := x.runQuery(ctx, func() error {
		return x.db.QueryRow("SELECT line FROM latest WHERE intent = ? AND event = ? AND action = ?", intent, event, action).Scan(&line)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return Entry{Raw: line}.Record(), nil
}

// Close releases the database. The next query opens it again.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.close()
}

func (x *Index) touches(ctx context.Context, clauses string, args ...any) ([]Touch, error) {
	var found []Touch
	err := x.runQuery(ctx, func() error {
		found = nil
		rows, err := x.db.Query("SELECT intent, path, hash, record, tool, time FROM files "+clauses, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var t Touch
			var millis int64
			if err := rows.Scan(&t.Intent, &t.Path, &t.Hash, &t.Record, &t.Tool, &millis); err != nil {
				return err
			}
			t.Time = time.UnixMilli(millis).UTC()
			found = append(found, t)
		}
		return rows.Err()
	})
	return found, err
}

// runQuery runs a query on an index that is up to date. It releases the mutex
// between batches, so that a caller with a deadline is not blocked by another
// caller's long rebuild.
func (x *Index) runQuery(ctx context.Context, query func() error) error {
	for rebuilt := false; ; {
		done, err := x.tryQuery(query)
		sqlite, _ := errors.AsType[sqlite3.Error](err)
		damaged := sqlite.Code == sqlite3.ErrCorrupt || sqlite.Code == sqlite3.ErrNotADB || sqlite.Code == sqlite3.ErrIoErr
		switch {
		case damaged && !rebuilt:
			rebuilt = true
			x.discard()
		case err != nil || done:
			return err
		case ctx.Err() != nil:
			return fmt.Errorf("the ledger's index is still being built: %w", ctx.Err())
		}
	}
}

func (x *Index) tryQuery(query func() error) (done bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.open(); err != nil {
		return false, err
	}
	if done, err = x.ingest(); err != nil || !done {
		return false, err
	}
	return true, query()
}

func (x *Index) open() (err error) {
	path := x.ledger.statePath(indexFile)
	info, err := os.Stat(path)
	inMemory := x.dbFile == nil
	sameFile := err == nil && os.SameFile(info, x.dbFile)
	if x.db != nil && (inMemory || sameFile) {
		return nil
	}
	x.close()
	if writable(path) != nil { // a read-only checkout gets an index in memory
		x.db, err = connect(":memory:")
		return err
	}
	if x.db, err = connect((&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()); err == nil {
		x.dbFile, err = os.Stat(path)
	}
	return err
}

// writable checks that the database's folder can be written. It opens another
// file there, since closing any handle on the database would drop SQLite's locks.
func writable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return appendTo(filepath.Join(filepath.Dir(path), segmentListFile), nil)
}

func connect(name string) (*sql.DB, error) {
	db, err := sql.Open("sqlite3", "file:"+name+"?_journal_mode=WAL&_synchronous=OFF&_busy_timeout=20000&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// When two processes switch a new file to WAL mode together, SQLite returns
	// "busy" without waiting for the time-out, so the statement is retried.
	for try := 0; ; try++ {
		_, err = db.Exec(indexSchema)
		if sqlite, _ := errors.AsType[sqlite3.Error](err); sqlite.Code != sqlite3.ErrBusy || try == 50 {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (x *Index) close() {
	if x.db != nil {
		x.db.Close()
	}
	x.db, x.dbFile, x.sharedModTime = nil, nil, time.Time{}
}

func (x *Index) discard() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.close()
	for _, suffix := range []string{"", "-wal", "-shm"} {
		os.Remove(x.ledger.statePath(indexFile + suffix))
	}
}
