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

// A database is one SQLite file of the index. It is only a cache, so a new layout takes
// a new file and no migration.
type database struct {
	ledger       *Ledger
	name, schema string
	replaces     string // the name of its previous layout, if any

	mu      sync.Mutex
	db      *sql.DB
	dbFile  os.FileInfo // nil while the database is in memory
	backlog backlog
}

// run runs a query once ingest, which adds one batch, reports that no more are left. It
// releases the mutex between batches, so that a caller with a deadline is not blocked by
// another caller's long rebuild.
func (d *database) run(ctx context.Context, ingest func() (done bool, err error), query func() error) error {
	for rebuilt := false; ; {
		done, err := d.try(ingest, query)
		sqlite, _ := errors.AsType[sqlite3.Error](err)
		damaged := sqlite.Code == sqlite3.ErrCorrupt || sqlite.Code == sqlite3.ErrNotADB || sqlite.Code == sqlite3.ErrIoErr
		switch {
		case damaged && !rebuilt:
			rebuilt = true
			d.discard()
		case err != nil || done:
			return err
		case ctx.Err() != nil:
			return fmt.Errorf("the ledger's index is still being built: %w", ctx.Err())
		}
	}
}

func (d *database) try(ingest func() (bool, error), query func() error) (done bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.open(); err != nil {
		return false, err
	}
	if done, err = ingest(); err != nil || !done {
		return false, err
	}
	return true, query()
}

func (d *database) open() (err error) {
	path := d.ledger.statePath(d.name)
	info, err := os.Stat(path)
	inMemory := d.dbFile == nil
	sameFile := err == nil && os.SameFile(info, d.dbFile)
	if d.db != nil && (inMemory || sameFile) {
		return nil
	}
	d.disconnect()
	if err != nil && d.replaces != "" {
		d.remove(d.replaces)
	}
	if writable(path) != nil { // a read-only checkout gets an index in memory
		d.db, err = connect(":memory:", d.schema)
		return err
	}
	if d.db, err = connect((&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), d.schema); err == nil {
		d.dbFile, err = os.Stat(path)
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

func connect(name, schema string) (*sql.DB, error) {
	db, err := sql.Open("sqlite3", "file:"+name+"?_journal_mode=WAL&_synchronous=OFF&_busy_timeout=20000&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// When two processes switch a new file to WAL mode together, SQLite returns
	// "busy" without waiting for the time-out, so the statement is retried.
	for try := 0; ; try++ {
		_, err = db.Exec(sharedSchema + schema)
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

// A transaction runs statements until one fails.
type transaction struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

// update runs do in a transaction, and commits it unless a statement has failed.
func (d *database) update(do func(*transaction)) error {
	tx, err := d.db.Begin()
	if err != nil {
		return err
	}
	t := &transaction{tx: tx, prepared: map[string]*sql.Stmt{}}
	if do(t); t.err != nil {
		return errors.Join(t.err, tx.Rollback())
	}
	return tx.Commit()
}

func (t *transaction) exec(statement string, args ...any) {
	if t.err == nil && t.prepared[statement] == nil {
		t.prepared[statement], t.err = t.tx.Prepare(statement) //nolint:sqlclosecheck // The transaction closes it.
	}
	if t.err == nil {
		_, t.err = t.prepared[statement].Exec(args...)
	}
}

// eachRow runs a query, and calls row after each has been read into the destinations.
func (d *database) eachRow(query string, args, into []any, row func()) error {
	rows, err := d.db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		row()
	}
	return rows.Err()
}

func (d *database) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.disconnect()
}

func (d *database) disconnect() {
	if d.db != nil {
		d.db.Close()
	}
	d.db, d.dbFile, d.backlog = nil, nil, backlog{}
}

func (d *database) discard() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.disconnect()
	d.remove(d.name)
}

func (d *database) remove(name string) {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		os.Remove(d.ledger.statePath(name + suffix))
	}
}
