package audit

import (
	"context"
	"maps"
	"slices"
	"time"

	"remit/internal/git"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
)

// checkCoverage fails on each file in which an agent's change has no receipt that holds
// at the range's end.
func (a *auditor) checkCoverage(ctx context.Context, h *history, changed []git.Difference) error {
	files := a.agentsFiles(h, changed)
	for _, id := range slices.Sorted(maps.Keys(files)) {
		receipts, err := a.index.Receipts(id)
		if err != nil {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(files[id])) {
			message, err := a.whyUncovered(ctx, h, id, path, receipts, files[id][path])
			if err != nil {
				return err
			} else if message != "" {
				a.fail(Problem{Kind: Uncovered, Path: path, Intent: id, Message: message})
			}
		}
	}
	return nil
}

// agentsFiles returns, by intent and path, the files that agents changed in the range,
// each with the time of its last new record.
func (a *auditor) agentsFiles(h *history, changed []git.Difference) map[string]map[string]time.Time {
	type key struct{ intent, path string }
	written := map[key]time.Time{}
	for _, record := range a.newRecords {
		for _, f := range record.Files {
			if isWork(record) {
				written[key{record.IntentID, f.Path}] = record.Timestamp
			}
		}
	}
	files := map[string]map[string]time.Time{}
	add := func(id, path string) {
		if files[id] == nil {
			files[id] = map[string]time.Time{}
		}
		files[id][path] = written[key{id, path}]
	}
	for _, w := range a.Intents {
		for _, f := range w.Files {
			add(w.ID, f.Path)
		}
	}
	// An edit after a receipt may have left none of the agent's lines to credit.
	for _, d := range changed {
		for _, rec := range h.receipts {
			if _, wrote := written[key{rec.Intent, d.Path}]; wrote && rec.Change.File(d.Path) != nil {
				add(rec.Intent, d.Path)
			}
		}
	}
	return files
}

// whyUncovered returns a problem's message, or "" if one of an intent's receipts covers
// what it did to a file.
func (a *auditor) whyUncovered(ctx context.Context, h *history, id, path string, receipts []*receipt.Receipt, written time.Time) (string, error) {
	if len(receipts) == 0 {
		return "was changed by an agent, and the work has no receipt", nil
	}
	if in := a.after.Find(id); in != nil && !in.Standing && in.Status != intent.Completed {
		return "was changed by an agent, under an intent that is no longer COMPLETED", nil
	}
	if receipts[len(receipts)-1].Time.Before(written) {
		return "was changed by an agent after its intent's last receipt", nil
	}
	for _, rec := range slices.Backward(receipts) {
		if rec.Time.Before(written) {
			break
		}
		if covers, err := h.covers(ctx, rec, a.entryOf(path)); covers || err != nil {
			return "", err
		}
	}
	return "was changed by an agent, and the change is not the one that its receipt names", nil
}

// covers reports whether a receipt holds for a file as it is at the range's end. If the
// receipt does not name the file's change, as none of the first release does, some
// commit must have both that file and exactly what was checked.
func (h *history) covers(ctx context.Context, rec *receipt.Receipt, path string) (bool, error) {
	for _, id := range h.revisions {
		at, err := h.at(ctx, id)
		if err != nil {
			return false, err
		}
		if rec.Change.File(path) != nil {
			return at.holds(rec)
		}
		if !rec.Content.Scope.Owns(path) || !at.isExactly(rec) {
			continue
		}
		if at.Entries[path] == h.end.Entries[path] {
			return true, nil
		}
		return h.end.rechecked(path, rec)
	}
	return false, nil
}
