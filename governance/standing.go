package governance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"remit/internal/fault"
	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/trace"
)

// Proof is an intent's newest receipt, held against the working tree.
type Proof struct {
	receipt.Receipt
	Holds   bool     `json:"holds"`                   // the files in its scope are as they were checked
	Changed []string `json:"changed_since,omitempty"` // where that can be told
}

// Verdict says in a sentence whether the receipt still holds.
func (p *Proof) Verdict() string {
	if p.Holds {
		return "holds: the files in scope are exactly those that were checked"
	}
	return fmt.Sprintf("no longer holds: %s changed since", cmp.Or(words.List(p.Changed), "files in scope"))
}

// Receipt returns an intent's newest receipt, or nil. It reads only the ledger.
func (r *Repo) Receipt(ctx context.Context, id string) (*receipt.Receipt, error) {
	record, err := r.Index.Latest(ctx, id, trace.Verification, receipt.Action)
	if record == nil {
		return nil, err
	}
	return receipt.From(record)
}

// Proof returns an intent's newest receipt and whether it still holds, or nil.
func (r *Repo) Proof(ctx context.Context, id string) (*Proof, error) {
	rec, err := r.Receipt(ctx, id)
	if rec == nil {
		return nil, err
	}
	store := snapshot.Open(r.Workspace)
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
		changed, _ := store.Changed(ctx, snapshot.Tree(rec.Content.Tree), now) // only the checkout that ran the checks has that tree
		proof.Changed = slices.DeleteFunc(changed, func(path string) bool { return !rec.Content.Scope.Owns(path) })
	}
	return proof, nil
}

// Health is how the work under an intent is going.
type Health struct {
	State   string   `json:"state"` // unchecked, passing, failing or stuck
	Cause   string   `json:"cause,omitempty"`
	Checks  []Check  `json:"checks,omitempty"`  // those that were run last
	History []string `json:"history,omitempty"` // newest first
}

// Health returns how an intent's checks last ended, and whether its agent is stuck.
func (r *Repo) Health(id string) (Health, error) {
	pr, err := r.progress(id)
	h := Health{State: "unchecked", History: pr.History}
	if pr.Last != nil {
		h.State, h.Checks = "passing", pr.Last.Checks
		if failed := pr.Last.Failed(); len(failed) > 0 {
			h.State, h.Cause = "failing", failed[0].Headline()
		}
	}
	if pr.Stuck != "" {
		h.State, h.Cause = "stuck", pr.Stuck
	}
	return h, err
}

// Reopen lets work go on under an intent, on a person's word. A completed one
// starts afresh from the present state, as does any other if afresh is set.
func (w *Work) Reopen(ctx context.Context, afresh bool) error {
	if err := PersonOnly("reopen an intent"); err != nil {
		return err
	}
	r := w.Repo
	p, err := r.Policy()
	if err != nil {
		return err
	}
	in := p.Intents.Find(w.Intent)
	switch {
	case in == nil:
		return fault.New(fault.NotFound, "there is no intent %.100q", w.Intent).Then("`remit intent list` shows them.")
	case in.Closed() == "" && !afresh:
		return fault.New(fault.Validation, "%s is already %s", in.ID, in.Status).Then("With --afresh it starts again from the present state.")
	}
	return r.Locked(ctx, func(writer *trace.Writer) error {
		if afresh || in.Status == intent.Completed {
			if err := cmp.Or(r.forget(in.ID), r.keepStart(ctx, in.ID)); err != nil {
				return err
			}
		}
		if err := r.advance(in.ID, func(pr *progress) { pr.Stuck = "" }); err != nil {
			return err
		}
		return r.setStatus(writer, w.Cause, intent.InProgress)
	})
}
