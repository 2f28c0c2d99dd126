package trace

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"time"

	"remit/internal/workspace"
)

// batchRecords is how many records are indexed in one transaction.
const batchRecords = 5000

// clockTick is longer than a tick of the clock that local file systems use for
// modification times. A folder can change twice in one tick and keep its time.
const clockTick = 20 * time.Millisecond

// ingest adds one batch of new records to the index, and reports whether
// that was all of them.
func (x *Index) ingest() (done bool, err error) {
	if done, err = x.ingestFile(x.ledger.Path(), true); err != nil || !done {
		return false, err
	}
	// Files under trace/ that others wrote arrive whole and never change, and
	// this checkout's own are in the ledger, so only a new file can add anything.
	info, err := os.Stat(x.ledger.ws.Path(SharedDir))
	if err != nil || info.ModTime().Equal(x.sharedModTime) {
		return true, ignoreMissing(err)
	}
	tickOver := time.Since(info.ModTime()) > clockTick
	paths, err := x.ledger.SharedFiles()
	if err != nil {
		return false, err
	}
	for _, path := range paths {
		if done, err := x.ingestFile(path, false); err != nil || !done {
			return false, err
		}
	}
	if tickOver {
		x.sharedModTime = info.ModTime()
	}
	return true, nil
}

func (x *Index) ingestFile(path string, own bool) (done bool, err error) {
	name := filepath.Base(path)
	var offset int64
	var mark string
	err = x.db.QueryRow("SELECT offset, mark FROM progress WHERE file = ?", name).Scan(&offset, &mark)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, err
	}
	if offset > 0 && tailHash(path, offset) != mark { // the file was cut off or replaced
		offset = 0
	}
	b := batch{files: map[[2]string]indexed{}, latest: map[[3]string]latestRow{}}
	start, count := offset, 0
	for entry, err := range ScanFile(path, offset) {
		if err != nil {
			return false, err
		}
		if entry.Unreadable {
			continue
		}
		count++
		if count > batchRecords && entry.Offset >= offset {
			break
		}
		b.add(entry, own)
		offset = entry.End
	}
	if offset == start {
		return true, nil
	}
	return count <= batchRecords, x.store(b, name, offset, tailHash(path, offset))
}

// tailHash identifies a file's content by the bytes just before an offset, which
// hold a record's hash.
func tailHash(path string, offset int64) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	tail := make([]byte, min(offset, int64(sealLength)))
	if _, err := f.ReadAt(tail, offset-int64(len(tail))); err != nil {
		return ""
	}
	return workspace.Hash(tail)
}

// batch keeps only the newest version of each row, so a long ledger costs few
// writes. It compares times as [Index.store] does, so that the result does not
// depend on where one batch ends and the next begins.
type batch struct {
	files  map[[2]string]indexed
	latest map[[3]string]latestRow
}

type latestRow struct {
	time time.Time
	line []byte
}

type indexed struct {
	Touch
	offset int64 // in the ledger, to order changes of the same millisecond; 0 from trace/
}

func (b batch) add(entry Entry, own bool) {
	r := entry.Record()
	if entry.Linked() && r.Event != WriteEnd {
		key := [3]string{r.IntentID, string(r.Event), r.Action()}
		if !r.Timestamp.Before(b.latest[key].time) {
			b.latest[key] = latestRow{r.Timestamp, entry.Raw}
		}
		return
	}
	for i, file := range r.Files {
		row := indexed{Touch: Touch{Intent: r.IntentID, Path: file.Path, Hash: "unknown", Record: r.ID, Tool: r.ToolName, Time: r.Timestamp}}
		if i < len(r.Metadata.Files) {
			row.Hash = r.Metadata.Files[i].AfterHash
		}
		if own {
			row.offset = entry.End
		}
		key := [2]string{r.IntentID, file.Path}
		if !row.Time.Before(b.files[key].Time) {
			b.files[key] = row
		}
	}
}

// store can be repeated, and run by several processes at once:
// a row is never replaced by an older one.
func (x *Index) store(b batch, file string, offset int64, mark string) error {
	tx, err := x.db.Begin()
	if err != nil {
		return err
	}
	exec := func(statement string, args ...any) {
		if err == nil {
			_, err = tx.Exec(statement, args...)
		}
	}
	for _, row := range b.files {
		exec(`INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET hash = excluded.hash, record = excluded.record, tool = excluded.tool, time = excluded.time, offset = excluded.offset
			WHERE (excluded.time, excluded.offset) >= (time, offset)`,
			row.Intent, row.Path, row.Hash, row.Record, row.Tool, row.Time.UnixMilli(), row.offset)
	}
	for key, row := range b.latest {
		exec(`INSERT INTO latest VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET time = excluded.time, line = excluded.line WHERE excluded.time >= time`,
			key[0], key[1], key[2], row.time.UnixMilli(), row.line)
	}
	exec("INSERT OR REPLACE INTO progress VALUES (?, ?, ?)", file, offset, mark)
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}
