package trace

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"remit/internal/workspace/folder"
)

// sharedSchema says how far each file under trace/ has been read. A file keeps its row while
// it is on another branch, and gets a new id if its content is replaced. The table listed holds
// the stamp that the folder had when all its files were last found to be read.
const sharedSchema = `
CREATE TABLE IF NOT EXISTS shared (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, offset INTEGER, mark TEXT, stamp TEXT, present INTEGER);
CREATE TABLE IF NOT EXISTS listed (id INTEGER PRIMARY KEY, stamp TEXT);`

// A backlog is the files under trace/ that a listing found to have records to be read.
type backlog struct {
	files  []folder.Entry
	listed string // the folder's stamp at that listing, or "" if it had only just changed
}

// fileCost is how many records take as long to index as opening one file does.
const fileCost = 3

func stampOf(e folder.Entry) string { return fmt.Sprint(e.Size, e.Changed) }

// ingestShared gives one batch of unread records under trace/ to add, with the id of each
// one's file, and then calls finish. It reports whether that was all of them.
//
// Files there arrive whole and never change, so they are listed only when the folder has
// changed. The exception is the one that this checkout appends to, which may be named as growing.
func (d *database) ingestShared(growing string, add func(t *transaction, file int64, entry Entry), finish func(*transaction)) (done bool, err error) {
	resumed := len(d.backlog.files) > 0
	if !resumed {
		if err := d.findBacklog(growing); err != nil || len(d.backlog.files) == 0 && d.backlog.listed == "" {
			return err == nil, err
		}
	}
	rest := d.backlog.files
	err = d.update(func(t *transaction) {
		for room := batchRecords; len(rest) > 0 && room > 0 && t.err == nil; {
			if d.readShared(t, rest[0], &room, add) {
				rest, room = rest[1:], room-fileCost
			}
		}
		if finish(t); len(rest) == 0 && d.backlog.listed != "" {
			t.exec("INSERT OR REPLACE INTO listed VALUES (1, ?)", d.backlog.listed)
		}
	})
	if d.backlog.files = rest; err != nil {
		d.backlog = backlog{}
	}
	return len(rest) == 0 && !resumed, err // more may have arrived since an earlier call's listing
}

func (d *database) findBacklog(growing string) error {
	d.backlog = backlog{}
	now, dir := time.Now(), d.ledger.ws.Path(SharedDir)
	top, err := folder.Stat(dir)
	if ignoreMissing(err) != nil {
		return err
	}
	var listed, stamp string
	err = d.db.QueryRow("SELECT stamp, coalesce((SELECT stamp FROM shared WHERE name = ?), '') FROM listed", growing).Scan(&listed, &stamp)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if listed == stampOf(top) {
		if file, err := folder.Stat(d.ledger.sharedPath(growing)); growing != "" && err == nil && stampOf(file) != stamp {
			d.backlog.files = []folder.Entry{file}
		}
		return nil
	}
	if top.Settled(now) {
		d.backlog.listed = stampOf(top)
	}
	return d.compareWithFolder(dir)
}

// compareWithFolder puts each new or changed file in the backlog, and notes which have gone.
func (d *database) compareWithFolder(dir string) error {
	files, err := folder.List(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	stamps := make(map[string]string, len(files))
	var name, stamp string
	if err := d.eachRow("SELECT name, stamp FROM shared WHERE present", nil, []any{&name, &stamp}, func() { stamps[name] = stamp }); err != nil {
		return err
	}
	for _, file := range files {
		if file.Mode.IsRegular() && strings.HasSuffix(file.Name, ".jsonl") {
			if stamps[file.Name] != stampOf(file) {
				d.backlog.files = append(d.backlog.files, file)
			}
			delete(stamps, file.Name)
		}
	}
	if len(stamps) == 0 {
		return nil
	}
	return d.update(func(t *transaction) {
		for gone := range stamps {
			t.exec("UPDATE shared SET present = 0 WHERE name = ?", gone)
		}
	})
}

// readShared reads a file on from where it was left, while there is room. It reports whether it reached the end.
func (d *database) readShared(t *transaction, file folder.Entry, room *int, add func(*transaction, int64, Entry)) (done bool) {
	path := d.ledger.sharedPath(file.Name)
	var id, offset int64
	var mark string
	t.err = t.tx.QueryRow("SELECT id, offset, mark FROM shared WHERE name = ?", file.Name).Scan(&id, &offset, &mark)
	if errors.Is(t.err, sql.ErrNoRows) || t.err == nil && resumeAt(path, offset, mark) != offset {
		offset = 0
		t.err = t.tx.QueryRow("INSERT OR REPLACE INTO shared (name) VALUES (?) RETURNING id", file.Name).Scan(&id)
	}
	if t.err != nil {
		return false
	}
	offset, done, err := readBatch(path, offset, room, func(entry Entry) { add(t, id, entry) })
	stamp := ""
	if t.err = errors.Join(t.err, err); done {
		stamp = stampOf(file)
	}
	t.exec("UPDATE shared SET offset = ?, mark = ?, stamp = ?, present = 1 WHERE id = ?", offset, tailHash(path, offset), stamp, id)
	return done
}
