package governance

import (
	"time"

	"remit/internal/command/transact"
	"remit/internal/workspace"
	"remit/internal/workspace/state"
	"remit/trace"
)

// withoutOthers leaves out what remit has written or recorded since a
// baseline. Where the command changed such a file further, its change
// starts from the recorded content.
func (r *Repo) withoutOthers(files []transact.File, since baseline) ([]transact.File, error) {
	if len(files) == 0 {
		return nil, nil
	}
	recorded := map[string]string{}
	for entry, err := range trace.ScanFile(r.Ledger.Path(), since.Ledger) {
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
		hash, others := recorded[f.Path]
		if own, _, _ := r.ownFiles().Get(f.Path); own.Time.After(since.Time) && own.Hash == f.After.Hash() || others && hash == f.After.Hash() {
			continue
		}
		if others {
			f.Before = r.journalled(f.Path, hash, f.Before)
		}
		rest = append(rest, f)
	}
	return rest, nil
}

// journalled returns the content with a hash that a change once gave a path.
func (r *Repo) journalled(path, hash string, otherwise *Content) *Content {
	for entry, err := range r.journal.Entries() {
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

// ownWrite is remit's last write to one of its own files.
type ownWrite struct {
	Hash string    `json:"hash"`
	Time time.Time `json:"time"`
}

func (r *Repo) ownFiles() state.Table[ownWrite] { return state.Of[ownWrite](r.StateDir, "own") }

// noteOwn lets audit mode tell remit's own write to a protected file from a command's.
func (r *Repo) noteOwn(path string, data []byte) {
	_ = r.ownFiles().Put(path, ownWrite{workspace.Hash(data), time.Now()}) // without it, a person is asked to look
}
