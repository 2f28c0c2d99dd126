package task

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	_ "github.com/mattn/go-sqlite3" // the driver for Open
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"remit/internal/workspace/state"
)

const (
	fileName = "tasks.db"
	// schemaVersion covers these tables, the JSON in them, and River's tables. Raise it when upgrading to a River
	// release that has a new migration.
	schemaVersion = 1
)

// Placeholders are written $1, $2 and so on, and must first appear in that order, because SQLite numbers them by first
// appearance. Times are Unix milliseconds.
const schema = `
CREATE TABLE IF NOT EXISTS remit_task (
	id TEXT PRIMARY KEY, project TEXT NOT NULL, serial BIGINT NOT NULL,
	step TEXT NOT NULL, job BIGINT NOT NULL, changed BIGINT NOT NULL, body TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS remit_task_step ON remit_task (project, step);
CREATE TABLE IF NOT EXISTS remit_task_log (
	task TEXT NOT NULL, serial BIGINT NOT NULL, at BIGINT NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL,
	PRIMARY KEY (task, serial));
CREATE TABLE IF NOT EXISTS remit_task_text (
	task TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (task, name));
CREATE TABLE IF NOT EXISTS remit_worker (name TEXT PRIMARY KEY, seen BIGINT NOT NULL);
CREATE TABLE IF NOT EXISTS remit_agent (
	worker TEXT NOT NULL, name TEXT NOT NULL, errors BIGINT NOT NULL, at BIGINT NOT NULL, PRIMARY KEY (worker, name));
CREATE TABLE IF NOT EXISTS remit_schema (version BIGINT NOT NULL, serial BIGINT NOT NULL);
INSERT INTO remit_schema SELECT 1, 0 WHERE NOT EXISTS (SELECT 1 FROM remit_schema)`

// Queue is one checkout's tasks.
type Queue struct {
	db      *sql.DB
	driver  riverdriver.Driver[*sql.Tx]
	jobs    *river.Client[*sql.Tx] // only inserts jobs; Work starts the client that runs them
	project string
	owner   string   // this checkout, if the queue is shared
	claims  sync.Map // the jobs that this process is running, by id
}

// Exists reports whether a state folder has a queue. Unlike [Open], it does not create one.
func Exists(stateDir string) bool {
	_, err := os.Stat(filepath.Join(stateDir, fileName))
	return err == nil
}

// Open opens the SQLite queue in a checkout's state folder.
func Open(ctx context.Context, stateDir string) (*Queue, error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(stateDir, fileName)
	// Switching to a write-ahead log and migrating both fail if another process is doing the same, so take a lock.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	source := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_journal_mode=WAL&_synchronous=NORMAL&_txlock=immediate&_busy_timeout=60000",
	}
	db, err := sql.Open("sqlite3", source.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	q, err := New(ctx, db, riversqlite.New(db), "local")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the task queue %s: %w", path, err), db.Close())
	}
	return q, nil
}

// New returns a project's queue in a database, and creates the tables if they are missing. The caller must make sure
// that two processes do not do so at once. Projects share nothing. A project's name is lower-case letters and digits,
// with single hyphens.
func New(ctx context.Context, db *sql.DB, driver riverdriver.Driver[*sql.Tx], project string) (*Queue, error) {
	var version int
	if err := db.QueryRowContext(ctx, `SELECT version FROM remit_schema`).Scan(&version); err != nil {
		if err := migrate(ctx, db, driver); err != nil {
			return nil, err
		}
	}
	if version > schemaVersion {
		return nil, state.Newer("the task queue", version)
	}
	jobs, err := river.NewClient(driver, &river.Config{Logger: slog.New(slog.DiscardHandler), FetchCooldown: river.FetchCooldownMin})
	return &Queue{db: db, driver: driver, jobs: jobs, project: project}, err
}

func migrate(ctx context.Context, db *sql.DB, driver riverdriver.Driver[*sql.Tx]) error {
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, schema)
	return err
}

// Close closes the database.
func (q *Queue) Close() error { return q.db.Close() }

// querier is the database, or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// transaction is a write transaction. Only one runs in the database at a time.
type transaction struct {
	*sql.Tx
	q      *Queue
	serial int64 // higher than that of any transaction before it
}

func (q *Queue) transact(ctx context.Context, do func(transaction) error) error {
	tx, err := q.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	t := transaction{Tx: tx, q: q}
	if err := tx.QueryRowContext(ctx, `UPDATE remit_schema SET serial = serial + 1 RETURNING serial`).Scan(&t.serial); err != nil {
		return err
	}
	if err := do(t); err != nil {
		return err
	}
	return tx.Commit()
}

func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var value T
		if err := scan(rows, &value); err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, rows.Err()
}

// storable replaces NUL bytes and invalid UTF-8, which PostgreSQL rejects.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}
