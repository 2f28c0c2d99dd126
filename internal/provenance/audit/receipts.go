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

// A revision is a tree on the way through the range, with its intents.
type revision struct {
	tree    string
	intents *intent.Set // nil if the file could not be read there
}

// checkReceipts demands of each intent that became COMPLETED a receipt for the
// content of some commit since. Later work on the same files does not undo it.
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
		if in.Status != intent.Completed || a.completedBeforeRemit(in.ID) || completed(a.before, in.ID) && !a.reopened(in.ID) {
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

// completedBeforeRemit reports whether an intent came, already done, with the intents file itself.
func (a *auditor) completedBeforeRemit(id string) bool {
	return a.noIntentsBefore && !slices.ContainsFunc(a.newRecords, func(r *trace.Record) bool { return r.IntentID == id })
}

// reopened reports whether work went on under an intent that is complete at both ends.
func (a *auditor) reopened(id string) bool {
	return slices.ContainsFunc(a.newRecords, func(r *trace.Record) bool {
		return r.IntentID == id && r.Event == trace.WriteEnd && r.ToolName != trace.RevertTool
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
			parsed[string(data)], _ = intent.Parse(data) // a broken version proves nothing either way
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
	// Only a receipt from after the intent's last change can speak for that change.
	for _, record := range a.newRecords {
		if record.IntentID == id && record.Event == trace.WriteEnd && record.ToolName != trace.RevertTool {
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
