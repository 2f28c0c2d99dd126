package trace

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"remit/internal/provenance/fingerprint"
	"remit/internal/workspace/folder"
)

// The lookup is a database of its own, since it is slower to build and few queries need it.
const (
	lookupFile   = "lookup-1.db"
	lookupSchema = `
CREATE TABLE IF NOT EXISTS keys (key INTEGER, file INTEGER, offset INTEGER, size INTEGER, PRIMARY KEY (key, file, offset)) WITHOUT ROWID;`
)

// A Key is something by which records under trace/ can be found. Two things may, very rarely, have one key.
type Key int64

// LineKey finds the records that added or removed a line with a letter or a digit in it.
func LineKey(print fingerprint.Print) Key { return Key(print) }

// PathKey finds the records that changed a file.
func PathKey(path string) Key { return textKey("path " + path) }

// VerificationKey finds an intent's records of the event [Verification].
func VerificationKey(intent string) Key { return textKey("intent " + intent) }

// textKey is negative, and so is no line's.
func textKey(text string) Key { return -1 - Key(xxhash.Sum64String(text)>>17) }

func keysOf(r *Record) (keys []Key) {
	if r.Event == Verification {
		return []Key{VerificationKey(r.IntentID)}
	}
	for _, file := range r.Files {
		keys = append(keys, PathKey(file.Path))
	}
	var patch fingerprint.Patch
	for _, file := range r.Metadata.Files {
		for _, text := range file.Fingerprints {
			patch.Parse([]byte(text))
			for _, line := range patch.Lines {
				if line.Changed() && line.Print.HasWord() {
					keys = append(keys, LineKey(line.Print))
				}
			}
		}
	}
	return keys
}

// Place is where a record is under trace/ in the working tree.
type Place struct {
	File         string // its name
	FileSize     int64
	Offset, Size int64 // of the record's line, with its line end
}

// UpdateLookup indexes the records under trace/ that [Index.Find] does not know yet. If the
// context ends first it returns an error, and the next call goes on from there.
func (x *Index) UpdateLookup(ctx context.Context) error {
	if _, err := os.Stat(x.ledger.ws.Path(SharedDir)); err != nil {
		return err // and no state is made where remit has recorded nothing
	}
	ingest := func() (bool, error) {
		return x.lookup.ingestShared(x.ledger.savedHead().Segment.Name, func(t *transaction, file int64, entry Entry) {
			if entry.Linked() {
				t.exec("INSERT OR IGNORE INTO keys SELECT value, ?, ?, ? FROM json_each(?) WHERE value NOTNULL",
					file, entry.Offset, entry.End-entry.Offset, jsonOf(keysOf(entry.Record())))
			}
		}, func(*transaction) {})
	}
	return x.lookup.run(ctx, ingest, func() error { return nil })
}

// ErrStale means that a file under trace/ has changed since it was indexed.
var ErrStale = errors.New("a file under " + SharedDir + " has changed since it was indexed")

// Find returns the records that have any of some keys, as of the last [Index.UpdateLookup], in the
// order of their files. If limit is not 0, it leaves out the keys that more records than that have.
func (x *Index) Find(keys []Key, limit int) (places []Place, err error) {
	const query = `
WITH wanted AS MATERIALIZED (SELECT value FROM json_each(?1) WHERE ?2 = 0 OR NOT EXISTS
	(SELECT 1 FROM keys CROSS JOIN shared ON id = file WHERE key = value AND present LIMIT 1 OFFSET ?2)),
found AS MATERIALIZED (SELECT DISTINCT file, offset, size FROM wanted CROSS JOIN keys ON key = value)
SELECT name, stamp, found.offset, size FROM found CROSS JOIN shared ON id = file WHERE present ORDER BY name, found.offset`
	d := x.lookup
	slices.Sort(keys)
	err = d.run(context.Background(), func() (bool, error) { return true, nil }, func() error {
		var listed bool
		if err := d.db.QueryRow("SELECT EXISTS (SELECT 1 FROM shared)").Scan(&listed); err != nil || !listed {
			return errors.Join(err, ErrStale) // it has just been deleted, or found damaged
		}
		var p Place
		var file folder.Entry
		var stamp string
		stale := false
		err := d.eachRow(query, []any{jsonOf(keys), limit}, []any{&p.File, &stamp, &p.Offset, &p.Size}, func() {
			if file.Name != p.File {
				file, _ = folder.Stat(x.ledger.sharedPath(p.File))
				stale = stale || stampOf(file) != stamp
			}
			p.FileSize = file.Size
			places = append(places, p)
		})
		if err == nil && stale {
			err = errors.Join(ErrStale, d.update(func(t *transaction) { t.exec("DELETE FROM listed") }))
		}
		return err
	})
	return places, err
}

func jsonOf(keys []Key) string {
	text, _ := json.Marshal(keys) // numbers can always be encoded
	return string(text)
}
