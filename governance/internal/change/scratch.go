package change

import (
	"cmp"
	"slices"

	"remit/internal/workspace"
	"remit/trace"
)

// scratchRecords is how many of the ledger's newest records are searched for the
// creation of a file. The deletion of an older file is asked about.
const scratchRecords = 2000

// ScratchFiles reports which of the given files an intent created and nobody else has
// edited since. Deleting such a file loses nobody else's work.
func (s *Store) ScratchFiles(id string, files map[string]*workspace.Content) map[string]bool {
	if len(files) == 0 || id == "" {
		return nil
	}
	recent, _ := s.Ledger.Newest(scratchRecords, nil) // if this fails, no file counts as scratch and a person is asked
	// Each file is followed back through the intent's changes, by the name and the
	// hash that it had then. A hash that does not match is someone else's edit.
	type version struct{ path, hash string }
	followed := map[version]string{}
	for path, content := range files {
		if content != nil {
			followed[version{path, content.Hash()}] = path
		}
	}
	scratch := map[string]bool{}
	changes := trace.Filter{Intent: id, Event: trace.WriteEnd}
	for _, entry := range slices.Backward(recent) {
		if !changes.Match(entry) || !entry.Intact() || entry.Record().ToolName == trace.RevertTool {
			continue
		}
		for _, f := range entry.Record().Metadata.Files {
			after := version{f.Path, f.AfterHash}
			path, found := followed[after]
			if !found {
				continue
			}
			delete(followed, after)
			if f.BeforeHash == "" && f.From == "" {
				scratch[path] = true
			} else {
				followed[version{cmp.Or(f.From, f.Path), f.BeforeHash}] = path
			}
		}
	}
	return scratch
}
