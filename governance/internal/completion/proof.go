package completion

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/text/words"
	"remit/trace"
)

// Proof is an intent's newest receipt, compared with the working tree.
type Proof struct {
	receipt.Receipt
	Holds   bool     `json:"holds"`                   // the files in its scope are as they were checked
	Changed []string `json:"changed_since,omitempty"` // known only in the checkout that ran the checks
}

// Verdict says in a sentence whether the receipt still holds.
func (p *Proof) Verdict() string {
	if p.Holds {
		return "holds: the files in scope are exactly those that were checked"
	}
	return fmt.Sprintf("no longer holds: %s changed since", cmp.Or(words.List(p.Changed), "files in scope"))
}

// Receipt returns an intent's newest receipt, or nil. It reads only the ledger.
func (s *Service) Receipt(ctx context.Context, id string) (*receipt.Receipt, error) {
	record, err := s.store.Index.Latest(ctx, id, trace.Verification, receipt.Action)
	if record == nil {
		return nil, err
	}
	return receipt.From(record)
}

// Proof returns an intent's newest receipt and whether it still holds, or nil.
func (s *Service) Proof(ctx context.Context, id string) (*Proof, error) {
	rec, err := s.Receipt(ctx, id)
	if rec == nil {
		return nil, err
	}
	store := snapshot.Open(s.store.Workspace)
	now, err := store.Take(ctx)
	if err != nil {
		return nil, err
	}
	listing, err := store.List(ctx, now)
	if err != nil {
		return nil, err
	}
	proof := &Proof{Receipt: *rec, Holds: rec.Content.Names(listing)}
	if !proof.Holds && rec.Content.Tree != "" {
		// This fails in another checkout, which lacks the snapshot. The list is then
		// empty.
		changed, _ := store.Changed(ctx, snapshot.Tree(rec.Content.Tree), now)
		proof.Changed = slices.DeleteFunc(changed, func(path string) bool { return !rec.Content.Scope.Owns(path) })
	}
	return proof, nil
}
