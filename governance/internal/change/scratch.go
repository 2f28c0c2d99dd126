package change

import (
	"cmp"
	"slices"

	"remit/governance/internal/gate"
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
		details := entry.Record().Metadata.Files
		for _, f := range details {
			after := version{f.Path, f.AfterHash}
			path, found := followed[after]
			if !found {
				continue
			}
			delete(followed, after)
			// A move over another file is recorded as a deletion and an edit.
			movedOver := slices.IndexFunc(details, func(other trace.FileDetail) bool { return other.AfterHash == "" && other.BeforeHash == f.AfterHash })
			switch {
			case f.From == "" && movedOver >= 0:
				followed[version{details[movedOver].Path, f.AfterHash}] = path
			case f.From == "" && f.BeforeHash == "":
				// The intent may only have put it back, or have moved and then committed it.
				scratch[path] = !s.isCommitted(f.Path) && (path == f.Path || !s.isCommitted(path))
			default:
				followed[version{cmp.Or(f.From, f.Path), f.BeforeHash}] = path
			}
		}
	}
	return scratch
}

// isCommitted reports whether HEAD has a file at a path, or git cannot tell.
func (s *Store) isCommitted(path string) bool {
	if s.Git == nil || s.Head().Revision == "" {
		return false
	}
	listed, err := s.Git.Run(s.life, "ls-tree", "--name-only", "HEAD", "--", ":(literal)"+path)
	return err != nil || len(listed) > 0
}

// Recorded returns those of some files whose new content one of the ledger's
// newest records already gave them.
func (s *Store) Recorded(files []gate.File) map[string]bool {
	recorded := map[string]bool{}
	if len(files) == 0 {
		return recorded
	}
	hashes := map[string]string{}
	for _, f := range files {
		hashes[f.Path] = f.After.Hash()
	}
	recent, _ := s.Ledger.Newest(scratchRecords, nil) // without them, a person is asked
	for _, entry := range recent {
		if !(trace.Filter{Event: trace.WriteEnd}).Match(entry) || !entry.Intact() {
			continue
		}
		for _, f := range entry.Record().Metadata.Files {
			if hash, wanted := hashes[f.Path]; wanted && hash == f.AfterHash {
				recorded[f.Path] = true
			}
		}
	}
	return recorded
}
