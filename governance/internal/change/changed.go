package change

import (
	"bytes"
	"encoding/json"
	"strings"

	"remit/internal/fault"
	"remit/trace"
)

// Changed is a record with its diff. A record that changed no file has none.
type Changed struct {
	Record *trace.Record `json:"record"`
	Diff   string        `json:"diff"`
	// NotKept tells a person why a change has no diff.
	NotKept string `json:"not_kept,omitempty"`
}

// Changed returns the record whose id is, or starts with, the given one. The ledger
// holds no source, so the diff comes from the journal.
func (s *Store) Changed(id string) (Changed, error) {
	record, err := s.findRecord(id)
	c := Changed{Record: record}
	if err != nil || len(record.Files) == 0 {
		return c, err
	}
	entry, kept, err := s.journal.Find(record.ID)
	if !kept {
		c.NotKept = "The content of this change is no longer kept, or it was made in another checkout. Git has whatever was committed."
		return c, err
	}
	p, err := s.ParsedPolicy()
	if err != nil {
		return c, err
	}
	var then plan
	if err := json.Unmarshal(entry.Note, &then); err != nil {
		return c, err
	}
	c.Diff = diff(func(path string) bool { return then.Secret[path] || p.Secret(path) }, entry.Files, wholeDiffBytes)
	return c, nil
}

// findRecord searches this checkout's ledger from its end, and then the team's records.
func (s *Store) findRecord(id string) (*trace.Record, error) {
	const shortest, whole = 4, len("00000000-0000-0000-0000-000000000000")
	const next = "`remit trace log --ids` shows the ids."
	if len(id) < shortest {
		return nil, fault.New(fault.Validation, "give at least %d characters of a record's id", shortest).Then(next)
	}
	matches := func(e trace.Entry) bool {
		return !e.Unreadable && bytes.Contains(e.Raw, []byte(id)) && strings.HasPrefix(e.Record().ID, id)
	}
	wanted := 2 // to tell whether the start of an id is ambiguous
	if len(id) >= whole {
		wanted = 1
	}
	found, err := s.Ledger.Newest(wanted, matches)
	if err == nil && len(found) == 0 {
		found, err = s.sharedRecords(matches)
	}
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fault.New(fault.NotFound, "there is no record %.40q", id).Then(next)
	}
	record := found[0].Record()
	for _, other := range found[1:] {
		if other.Record().ID != record.ID {
			return nil, fault.New(fault.Validation, "both %s and %s start with %s", record.ID, other.Record().ID, id).Then("Give more of the id.")
		}
	}
	return record, nil
}

func (s *Store) sharedRecords(matches func(trace.Entry) bool) (found []trace.Entry, err error) {
	files, err := s.Ledger.SharedFiles()
	for _, file := range files {
		for entry, err := range trace.ScanFile(file, 0) {
			if err != nil {
				return nil, err
			} else if matches(entry) {
				found = append(found, entry)
			}
		}
	}
	return found, err
}
