package change

import (
	"time"

	"remit/internal/command/transact"
	"remit/internal/workspace"
	"remit/trace"
)

// WithoutOthers takes the files that changed while a command ran, and leaves out those
// that remit itself wrote or recorded in that time. ledgerSize and since mark the
// command's start. If the command changed such a file further, its change starts from
// the recorded content.
func (s *Store) WithoutOthers(files []transact.File, ledgerSize int64, since time.Time) ([]transact.File, error) {
	if len(files) == 0 {
		return nil, nil
	}
	recorded := map[string]string{}
	for entry, err := range trace.ScanFile(s.Ledger.Path(), s.Ledger.Relocate(ledgerSize, since)) {
		if err != nil {
			return nil, err
		}
		if entry.Intact() {
			for _, f := range entry.Record().Metadata.Files {
				recorded[f.Path] = f.AfterHash
			}
		}
	}
	var rest []transact.File
	for _, f := range files {
		hash, wasRecorded := recorded[f.Path]
		own, _, _ := s.ownFiles().Get(f.Path)
		writtenByRemit := own.Time.After(since) && own.Hash == f.After.Hash()
		if writtenByRemit || wasRecorded && hash == f.After.Hash() {
			continue
		}
		if wasRecorded {
			f.Before = s.contentFromJournal(f.Path, hash, f.Before)
		}
		rest = append(rest, f)
	}
	return rest, nil
}

// contentFromJournal returns the content with the given hash that a change once wrote
// to a path, or otherwise if the journal no longer has it.
func (s *Store) contentFromJournal(path, hash string, otherwise *workspace.Content) *workspace.Content {
	for entry, err := range s.journal.Entries() {
		if err != nil {
			break
		}
		for _, f := range entry.Files {
			if f.Path == path && f.After.Hash() == hash {
				return f.After
			}
		}
	}
	return otherwise
}
