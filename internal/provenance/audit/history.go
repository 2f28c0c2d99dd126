package audit

import (
	"context"
	"slices"
	"strings"

	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
)

// history is the states of the files within the range, and the receipts that it adds.
type history struct {
	*store
	revisions []string           // The range's end, and then its commits, newest first.
	receipts  []*receipt.Receipt // They are oldest first.

	intents map[string]*intent.Set // by revision; nil if they cannot be parsed there
	end     *revision              // It is read when it is first needed.
}

func (a *auditor) openHistory(ctx context.Context) (*history, error) {
	h := &history{store: a.store, revisions: []string{a.head}, intents: map[string]*intent.Set{a.head: a.after}}
	for _, record := range a.newRecords {
		if rec, err := receipt.From(record); err != nil {
			return nil, err
		} else if rec != nil {
			h.receipts = append(h.receipts, rec)
		}
	}
	if len(a.tips) == 0 {
		return h, nil
	}
	commits, err := a.git.Run(ctx, slices.Concat([]string{"rev-list", "--topo-order"}, a.revisions(), []string{"--"})...)
	for commit := range strings.FieldsSeq(string(commits)) {
		if commit != a.head {
			h.revisions = append(h.revisions, commit)
		}
	}
	return h, err
}

// completedAt reports whether an intent is COMPLETED in a revision.
func (h *history) completedAt(ctx context.Context, revision, id string) (bool, error) {
	set, known := h.intents[revision]
	if !known {
		files, err := h.intentFiles(ctx, revision)
		if err != nil {
			return false, err
		}
		set, _ = intent.ParseFiles(files) // A revision whose intents are broken is skipped.
		h.intents[revision] = set
	}
	return set != nil && isCompleted(set, id), nil
}

// at reads the files of a revision. Only those of the range's end, which it reads
// first, are kept in memory.
func (h *history) at(ctx context.Context, id string) (_ *revision, err error) {
	if h.end == nil {
		if h.end, err = h.read(ctx, h.revisions[0]); err != nil {
			return nil, err
		}
	}
	if id == h.revisions[0] {
		return h.end, nil
	}
	return h.read(ctx, id)
}

func (h *history) read(ctx context.Context, id string) (*revision, error) {
	listing, err := h.git.Listing(ctx, id)
	if err != nil {
		return nil, err
	}
	tree, err := receipt.NewTree(listing, h.objects)
	return &revision{Tree: tree, receipts: h.receipts, exact: map[string]bool{}, held: map[string]bool{}}, err
}

// A revision is one state of the files within the range.
type revision struct {
	*receipt.Tree
	receipts    []*receipt.Receipt // those that the range adds
	exact, held map[string]bool    // the results so far, by the receipt's id
}

// isExactly reports whether a receipt's scope holds exactly what was checked.
func (r *revision) isExactly(rec *receipt.Receipt) bool {
	if _, known := r.exact[rec.ID]; !known {
		r.exact[rec.ID] = rec.IsExactly(r.Tree)
	}
	return r.exact[rec.ID]
}

// holds reports whether each file of a receipt's change is as it was checked, or was
// checked again later. A squash leaves no commit with the state between two receipts.
func (r *revision) holds(rec *receipt.Receipt) (bool, error) {
	if exact := r.isExactly(rec); exact || rec.Change == nil {
		return exact, nil
	}
	if held, known := r.held[rec.ID]; known {
		return held, nil
	}
	r.held[rec.ID] = false
	for _, f := range rec.Change.Files {
		_, found, err := f.Find(r.Tree)
		if err == nil && !found {
			found, err = r.rechecked(f.Path, rec)
		}
		if !found {
			return false, err
		}
	}
	r.held[rec.ID] = true
	return true, nil
}

// rechecked reports whether a receipt that is later than the given one holds, and names a file.
func (r *revision) rechecked(path string, earlier *receipt.Receipt) (bool, error) {
	for _, rec := range slices.Backward(r.receipts) {
		if !rec.Time.After(earlier.Time) {
			break
		}
		if names, err := r.names(rec, path); names || err != nil {
			return names, err
		}
	}
	return false, nil
}

// names reports whether a receipt holds, and says something of a file as it is here.
func (r *revision) names(rec *receipt.Receipt, path string) (bool, error) {
	if rec.Change.File(path) != nil {
		return r.holds(rec)
	}
	return rec.Content.Scope.Owns(path) && r.isExactly(rec), nil
}
