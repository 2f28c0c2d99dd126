package trace

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// The table times holds, for each stretch of the ledger, its start and its latest time.
const (
	indexFile   = "index-2.db"
	indexSchema = `
CREATE TABLE IF NOT EXISTS progress (id INTEGER PRIMARY KEY, offset INTEGER, mark TEXT);
CREATE TABLE IF NOT EXISTS times (stretch INTEGER PRIMARY KEY, start INTEGER, newest INTEGER);
CREATE INDEX IF NOT EXISTS times_by_newest ON times (newest, start);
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
	*database
	lookup *database // see [Index.Find]
}

// IndexPatience is how long a call lets the index catch up, if it can do without it.
const IndexPatience = 100 * time.Millisecond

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
func NewIndex(l *Ledger) *Index {
	return &Index{
		database: &database{ledger: l, name: indexFile, schema: indexSchema, replaces: "index-1.db"},
		lookup:   &database{ledger: l, name: lookupFile, schema: lookupSchema},
	}
}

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
	err := x.run(ctx, x.ingest, func() error {
		return x.db.QueryRow("SELECT line FROM latest WHERE intent = ? AND event = ? AND action = ?", intent, event, action).Scan(&line)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return Entry{Raw: line}.Record(), nil
}

// Since returns an offset in the ledger before which every record is older than a time.
// It indexes only until the context ends, and then gives an earlier offset.
func (x *Index) Since(ctx context.Context, t time.Time) (offset int64) {
	ingest := func() (bool, error) {
		done, err := x.ingestLedger()
		return done || ctx.Err() != nil, err
	}
	err := x.run(context.WithoutCancel(ctx), ingest, func() error {
		return x.db.QueryRow(`SELECT coalesce((SELECT min(start) FROM times INDEXED BY times_by_newest WHERE newest >= ?),
			(SELECT offset FROM progress), 0)`, t.UnixMilli()).Scan(&offset)
	})
	if err != nil {
		return 0
	}
	return offset
}

// Close releases the databases. The next query opens them again.
func (x *Index) Close() {
	x.close()
	x.lookup.close()
}

func (x *Index) touches(ctx context.Context, clauses string, args ...any) ([]Touch, error) {
	var found []Touch
	err := x.run(ctx, x.ingest, func() error {
		found = nil
		var t Touch
		var millis int64
		into := []any{&t.Intent, &t.Path, &t.Hash, &t.Record, &t.Tool, &millis}
		return x.eachRow("SELECT intent, path, hash, record, tool, time FROM files "+clauses, args, into, func() {
			t.Time = time.UnixMilli(millis).UTC()
			found = append(found, t)
		})
	})
	return found, err
}
