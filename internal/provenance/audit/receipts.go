package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/trace"
)

// checkReceipts requires, for each intent that became COMPLETED, a receipt that holds
// in some commit in which it is COMPLETED. Later work on the same files does not fail
// that; [auditor.checkCoverage] is stricter.
func (a *auditor) checkReceipts(ctx context.Context, changed []git.Difference) error {
	h, err := a.openHistory(ctx)
	if err != nil {
		return err
	}
	for _, in := range a.after.Intents {
		stayedCompleted := isCompleted(a.before, in.ID) && !a.reopened(in.ID)
		switch {
		case in.Status == intent.Completed && !stayedCompleted && !a.completedBeforeRemit(in.ID):
			err = a.requireReceipt(ctx, h, in.ID)
		case in.Standing:
			err = a.showStandingReceipt(ctx, h, in.ID)
		}
		if err != nil {
			return err
		}
	}
	if !a.options.RequireReceipt {
		return nil
	}
	return a.checkCoverage(ctx, h, changed)
}

func isCompleted(set *intent.Set, id string) bool {
	in := set.Find(id)
	return in != nil && in.Status == intent.Completed
}

// completedBeforeRemit reports whether the range adds the intents file, and has no
// record of the intent. Such an intent was done before the project used remit.
func (a *auditor) completedBeforeRemit(id string) bool {
	return a.noIntentsBefore && !slices.ContainsFunc(a.newRecords, func(r *trace.Record) bool { return r.IntentID == id })
}

// reopened reports whether the range has a change under an intent that is COMPLETED at
// both its ends.
func (a *auditor) reopened(id string) bool {
	return slices.ContainsFunc(a.newRecords, func(r *trace.Record) bool {
		return r.IntentID == id && isWork(r)
	})
}

func (a *auditor) requireReceipt(ctx context.Context, h *history, id string) error {
	receipts, err := a.index.Receipts(id)
	if err != nil {
		return err
	}
	w := a.work(id)
	if len(receipts) == 0 {
		a.fail(Problem{Kind: NoReceipt, Intent: id, Message: "became COMPLETED without a receipt"})
		return nil
	}
	// A receipt counts only if it is later than the intent's last change.
	for _, record := range a.newRecords {
		if record.IntentID == id && isWork(record) {
			receipts = slices.DeleteFunc(receipts, func(r *receipt.Receipt) bool { return r.Time.Before(record.Timestamp) })
		}
	}
	for _, id := range h.revisions {
		if completed, err := h.completedAt(ctx, id, w.ID); err != nil {
			return err
		} else if !completed {
			continue
		}
		at, err := h.at(ctx, id)
		if err != nil {
			return err
		}
		for _, rec := range slices.Backward(receipts) {
			holds, err := at.holds(rec)
			if err != nil {
				return err
			}
			edited, err := a.editedBeside(h, at, rec)
			if err != nil {
				return err
			}
			if holds && !edited {
				w.Receipt, err = a.summarise(ctx, h, rec)
				return err
			}
		}
	}
	a.fail(Problem{Kind: NoReceipt, Intent: id, Message: "became COMPLETED, but its receipt is for other content than what was committed"})
	return nil
}

// editedBeside reports whether one of a receipt's files was committed with an edit that
// the checks did not see, and that comes neither from the base nor from a record.
func (a *auditor) editedBeside(h *history, at *revision, rec *receipt.Receipt) (bool, error) {
	if rec.Change == nil {
		return false, nil
	}
	for _, f := range rec.Change.Files {
		hunks := a.untracedHunks[f.Path]
		if hunks == nil || at.Entries[f.Path] != h.end.Entries[f.Path] { // The hunks are those of the range's end.
			continue
		}
		spans, _, err := f.Find(at.Tree)
		if err != nil {
			return false, err
		} else if !receipt.Outside(spans, hunks) {
			continue
		}
		if rechecked, err := at.rechecked(f.Path, rec); !rechecked {
			return true, err
		}
	}
	return false, nil
}

// showStandingReceipt reports the newest receipt that a standing intent got in the range.
func (a *auditor) showStandingReceipt(ctx context.Context, h *history, id string) (err error) {
	for _, rec := range slices.Backward(h.receipts) {
		if rec.Intent == id {
			a.work(id).Receipt, err = a.summarise(ctx, h, rec)
			break
		}
	}
	return err
}

func (a *auditor) summarise(ctx context.Context, h *history, rec *receipt.Receipt) (*Receipt, error) {
	end, err := h.at(ctx, a.head)
	if err != nil {
		return nil, err
	}
	holds, err := end.holds(rec)
	summary := &Receipt{
		ID: rec.ID, Current: end.isExactly(rec), Edited: rec.Change != nil && !holds, BaseMoved: a.baseMoved(ctx, rec.Change),
		Checks: []string{}, Weakened: len(rec.Weakened),
	}
	for _, check := range receipt.Ran(rec.Checks) {
		if check.Name != "proof" { // Evidence says more.
			summary.Checks = append(summary.Checks, cmp.Or(check.Command, check.Name))
		}
	}
	if rec.Evidence != nil {
		summary.Evidence = rec.Evidence.Summary()
	}
	if rec.SignOff != nil {
		summary.SignedBy = rec.SignOff.By
	}
	return summary, err
}

// baseMoved reports whether the range's base has commits that a receipt's checks did not see.
func (a *auditor) baseMoved(ctx context.Context, c *receipt.Change) bool {
	if c == nil || c.Head == "" || a.baseCommit == "" {
		return false
	}
	return !slices.ContainsFunc([]string{c.Fork, c.Head}, func(seen string) bool {
		if seen == "" || strings.Trim(seen, "0123456789abcdef") != "" {
			return false
		}
		_, err := a.git.Run(ctx, "merge-base", "--is-ancestor", a.baseCommit, seen) // This also fails if the clone lacks the commit.
		return err == nil
	})
}
