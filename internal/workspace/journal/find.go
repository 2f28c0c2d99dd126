package journal

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
)

// Find returns the change with an id, and whether it is still kept. It needs no lock.
func (j *Journal) Find(id string) (Entry, bool, error) {
	names, err := j.names()
	for _, name := range slices.Backward(names) {
		e, found, err := findIn(name, id)
		if found || err != nil && !errors.Is(err, fs.ErrNotExist) { // the oldest file may just have been dropped
			return e, found, err
		}
	}
	return Entry{}, false, err
}

// findIn goes back from footer to footer, so that it reads no other entry's contents.
func findIn(name, id string) (e Entry, found bool, err error) {
	log, end, err := openSized(name)
	if err != nil {
		return e, false, err
	}
	defer log.Close()
	member := []byte(`"id":"` + id + `"`)
	start := make([]byte, len(`{"version":999,`)+len(member))
	for end > 0 {
		size, _ := footer(log, end)
		if size <= 0 { // an entry is being written, so only reading from the start works
			_, err = entriesOf(name, func(each Entry, _ error) bool {
				e, found = each, each.ID == id
				return !found
			})
			return e, found, err
		}
		end -= size
		if n, _ := log.ReadAt(start, end); bytes.Contains(start[:n], member) {
			s, err := read(log, end)
			return s.Entry, err == nil && s.outcome != aborted, err
		}
	}
	return e, false, nil
}
