package trace

import (
	"database/sql"
	"errors"
	"os"
	"time"

	"remit/internal/workspace"
)

const (
	// batchRecords is how many records are indexed in one transaction.
	batchRecords = 1000
	// stretchBytes is how much of the ledger one row of the table times covers.
	stretchBytes = 32 << 10
)

// ingest adds one batch of new records to the index, and reports whether
// that was all of them.
func (x *Index) ingest() (done bool, err error) {
	if done, err = x.ingestLedger(); err != nil || !done {
		return false, err
	}
	b := newBatch()
	// The file that this checkout appends to need not be watched, since the ledger has its records.
	return x.ingestShared("", func(_ *transaction, _ int64, entry Entry) { b.add(entry, false) }, b.store)
}

func (x *Index) ingestLedger() (done bool, err error) {
	path := x.ledger.Path()
	var stored int64
	var mark string
	err = x.db.QueryRow("SELECT offset, mark FROM progress").Scan(&stored, &mark)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, err
	}
	start := resumeAt(path, stored, mark)
	b := newBatch()
	room := batchRecords
	end, done, err := readBatch(path, start, &room, func(entry Entry) { b.add(entry, true) })
	if err != nil || end == stored && start == stored {
		return done, err
	}
	return done, x.update(func(t *transaction) {
		if start == 0 {
			t.exec("DELETE FROM times")
		}
		b.store(t)
		t.exec("INSERT OR REPLACE INTO progress VALUES (1, ?, ?)", end, tailHash(path, end))
	})
}

// resumeAt returns the offset up to which a file was read, or 0 if it has been cut off or replaced since.
func resumeAt(path string, offset int64, mark string) int64 {
	if offset > 0 && tailHash(path, offset) != mark {
		return 0
	}
	return offset
}

// readBatch gives a file's records to add, from an offset, and takes each from room. It
// returns where it stopped, and whether that is the file's end.
func readBatch(path string, offset int64, room *int, add func(Entry)) (end int64, done bool, err error) {
	for entry, err := range ScanFile(path, offset) {
		switch {
		case err != nil:
			return offset, false, err
		case entry.Unreadable:
		case *room <= 0 && entry.Offset >= offset:
			return offset, false, nil
		default:
			*room--
			add(entry)
			offset = entry.End
		}
	}
	return offset, true, nil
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
// writes. It compares times as [batch.store] does, so that the result does not
// depend on where one batch ends and the next begins.
type batch struct {
	files  map[[2]string]indexed
	latest map[[3]string]latestRow
	times  map[int64]stretch
}

func newBatch() batch {
	return batch{map[[2]string]indexed{}, map[[3]string]latestRow{}, map[int64]stretch{}}
}

type stretch struct{ start, newest int64 }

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
	if own {
		s, known := b.times[entry.Offset/stretchBytes]
		if !known {
			s.start = entry.Offset
		}
		b.times[entry.Offset/stretchBytes] = stretch{s.start, max(s.newest, r.Timestamp.UnixMilli())}
	}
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
func (b batch) store(t *transaction) {
	for _, row := range b.files {
		t.exec(`INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET hash = excluded.hash, record = excluded.record, tool = excluded.tool, time = excluded.time, offset = excluded.offset
			WHERE (excluded.time, excluded.offset) >= (time, offset)`,
			row.Intent, row.Path, row.Hash, row.Record, row.Tool, row.Time.UnixMilli(), row.offset)
	}
	for key, row := range b.latest {
		t.exec(`INSERT INTO latest VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET time = excluded.time, line = excluded.line WHERE excluded.time >= time`,
			key[0], key[1], key[2], row.time.UnixMilli(), row.line)
	}
	for number, s := range b.times {
		t.exec(`INSERT INTO times VALUES (?, ?, ?) ON CONFLICT DO UPDATE
			SET start = min(start, excluded.start), newest = max(newest, excluded.newest)`, number, s.start, s.newest)
	}
}
