package conversation

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"remit/governance"
	"remit/internal/workspace/state"
)

const version = 1

// record is what the hooks have reported of one conversation.
type record struct {
	Version int `json:"version"`
	Caller

	State    State     `json:"state"`             // never Stalled, which only the time shows
	Seen     time.Time `json:"seen"`              // its last hook
	Began    time.Time `json:"began"`             // the first hook of its latest turn
	Acted    time.Time `json:"acted,omitzero"`    // when a tool last ended
	Prompted time.Time `json:"prompted,omitzero"` // when a person last wrote, if the client says

	// Lent is the intent that came with a plan's item. Unlike one that a person chose, the next item may replace it.
	Lent   string `json:"lent,omitempty"`
	Notice string `json:"notice,omitempty"` // for the agent, at its next call
}

// store holds a repository's records, a file each. Every hook rewrites one, so
// they are not synced to disk: after a power cut no conversation is live anyway.
type store struct{ dir string }

func storeOf(r *governance.Repo) store { return store{filepath.Join(r.StateDir, "live")} }

func (s store) path(id string) string { return filepath.Join(s.dir, filepath.Base(id)+".json") }

func (s store) locked(do func() error) error {
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// read returns the zero record for a file that is missing or damaged: the next hook rewrites it.
func (s store) read(id string) (rec record, err error) {
	data, err := os.ReadFile(s.path(id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return rec, err
	}
	err = json.Unmarshal(data, &rec)
	if rec.Version > version {
		return record{}, state.Newer(s.path(id), rec.Version)
	} else if err != nil {
		rec = record{}
	}
	return rec, nil
}

func (s store) all() (records []record, err error) {
	err = s.locked(func() error {
		files, err := os.ReadDir(s.dir)
		for _, file := range files {
			if id, ok := strings.CutSuffix(file.Name(), ".json"); ok {
				rec, err := s.read(id)
				if err != nil {
					return err
				}
				records = append(records, rec)
			}
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return records, err
}

// update changes a record while no other process can.
func (s store) update(id string, change func(*record)) error {
	do := func() error {
		rec, err := s.read(id)
		if err != nil {
			return err
		}
		change(&rec)
		rec.Version, rec.ID = version, id
		data, err := json.Marshal(rec)
		if err != nil {
			return err
		}
		return state.Overwrite(s.path(id), data)
	}
	err := s.locked(do)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(s.dir, 0o700); err == nil {
			err = s.locked(do)
		}
	}
	return err
}
