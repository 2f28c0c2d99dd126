package audit

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/trace"
)

// A revision is one state of the files within the range, with its intents.
type revision struct {
	tree    string
	intents *intent.Set // nil if the file could not be read there
}

// checkReceipts requires, for each intent that became COMPLETED, a receipt that
// matches some commit in which it is COMPLETED. Later work on the same files does not
// invalidate the receipt.
func (a *auditor) checkReceipts(ctx context.Context) error {
	revisions, err := a.listRevisions(ctx)
	if err != nil {
		return err
	}
	completed := func(set *intent.Set, id string) bool {
		in := set.Find(id)
		return in != nil && in.Status == intent.Completed
	}
	for _, in := range a.after.Intents {
		stayedCompleted := completed(a.before, in.ID) && !a.reopened(in.ID)
		if in.Status != intent.Completed || stayedCompleted || a.completedBeforeRemit(in.ID) {
			continue
		}
		var trees []string
		for _, s := range revisions {
			if s.intents != nil && completed(s.intents, in.ID) {
				trees = append(trees, s.tree)
			}
		}
		if err := a.requireReceipt(ctx, in.ID, trees); err != nil {
			return err
		}
	}
	return nil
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

// listRevisions returns the head and the range's commits, newest first.
func (a *auditor) listRevisions(ctx context.Context) ([]revision, error) {
	revisions := []revision{{a.head, a.after}}
	if len(a.tips) == 0 {
		return revisions, nil
	}
	commits, err := a.git.Run(ctx, slices.Concat([]string{"rev-list", "--topo-order"}, a.revisions(), []string{"--"})...)
	if err != nil {
		return nil, err
	}
	parsed := map[string]*intent.Set{}
	for commit := range strings.FieldsSeq(string(commits)) {
		data, err := a.objects.Read(commit + ":" + intent.File)
		if err != nil {
			return nil, err
		}
		if _, known := parsed[string(data)]; !known {
			parsed[string(data)], _ = intent.Parse(data) // An unreadable version is nil, and is skipped.
		}
		if commit != a.head {
			revisions = append(revisions, revision{commit, parsed[string(data)]})
		}
	}
	return revisions, nil
}

func (a *auditor) requireReceipt(ctx context.Context, id string, trees []string) error {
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
	for i, tree := range trees {
		listing, err := a.git.Listing(ctx, tree)
		if err != nil {
			return err
		}
		for _, rec := range slices.Backward(receipts) {
			if rec.Content.Names(listing) {
				w.Receipt = summarise(rec, i == 0)
				return nil
			}
		}
	}
	a.fail(Problem{Kind: NoReceipt, Intent: id, Message: "became COMPLETED, but its receipt is for other content than what was committed"})
	return nil
}

func summarise(rec *receipt.Receipt, current bool) *Receipt {
	summary := &Receipt{ID: rec.ID, Current: current, Checks: []string{}, Weakened: len(rec.Weakened)}
	for _, check := range rec.Checks {
		summary.Checks = append(summary.Checks, cmp.Or(check.Command, check.Name))
	}
	if rec.SignOff != nil {
		summary.SignedBy = rec.SignOff.By
	}
	return summary
}
