package completion

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"remit/internal/git"
	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
	"remit/internal/workspace"
	"remit/trace"
)

// Proof is an intent's newest receipt, compared with the working tree.
type Proof struct {
	receipt.Receipt
	Holds     bool     `json:"holds"`                   // the intent's change is as it was checked
	BaseMoved bool     `json:"base_moved,omitempty"`    // it holds, but other commits have changed files in its scope
	Reopened  bool     `json:"reopened,omitempty"`      // it does not hold, because the intent is open again
	Changed   []string `json:"changed_since,omitempty"` // the files that keep it from holding, as far as they are known
}

// Verdict says in a sentence whether the receipt still holds.
func (p *Proof) Verdict() string {
	switch {
	case p.BaseMoved:
		return "holds: the intent's change is as it was checked, but its base has moved"
	case p.Holds:
		return "holds: the files in scope are exactly those that were checked"
	case p.Reopened && len(p.Changed) == 0:
		return "no longer holds: the intent was taken up again"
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
	p, err := s.store.ParsedPolicy()
	if err != nil {
		return nil, err
	}
	trees := openTrees(ctx, snapshot.Open(s.store.Workspace))
	defer trees.objects.Close()
	taken, err := trees.store.Take(ctx)
	if err != nil {
		return nil, err
	}
	now, err := trees.read(ctx, taken)
	if err != nil {
		return nil, err
	}
	proof := &Proof{Receipt: *rec, Holds: rec.IsExactly(now)}
	if !proof.Holds {
		if err := proof.compare(ctx, trees, now, s.store.Head().Revision); err != nil {
			return nil, err
		}
	}
	if in := p.Intents.Find(id); in != nil && !in.Standing && in.Closed() == "" {
		proof.Holds, proof.BaseMoved, proof.Reopened = false, false, true
	}
	return proof, nil
}

// compare judges a receipt whose scope no longer holds exactly what was checked. It
// still holds if its own change is intact, and every other difference is committed.
func (p *Proof) compare(ctx context.Context, trees trees, now *receipt.Tree, head string) error {
	var checked *receipt.Tree
	if p.Content.Tree != "" {
		checked, _ = trees.read(ctx, snapshot.Tree(p.Content.Tree)) // Another checkout lacks the snapshot.
	}
	differs := func(path string) bool {
		return p.Content.Scope.Owns(path) && (checked == nil || checked.Entries[path] != now.Entries[path])
	}
	if p.Change == nil || head == "" {
		if checked != nil {
			p.Changed = slices.DeleteFunc(now.Differing(checked), func(path string) bool { return !differs(path) })
		}
		return nil
	}
	committed, err := trees.read(ctx, snapshot.Tree(head))
	if err != nil {
		return err
	}
	for _, path := range now.Differing(committed) {
		if p.Change.File(path) == nil && differs(path) && !workspace.IsOwn(path) {
			p.Changed = append(p.Changed, path)
		}
	}
	for _, f := range p.Change.Files {
		at, found, err := f.Find(now)
		if err != nil {
			return err
		}
		var uncommitted []textdiff.Hunk
		if at != nil {
			if uncommitted, err = committed.Compare(f.Path, now); err != nil {
				return err
			}
		}
		if !found || receipt.Outside(at, uncommitted) {
			p.Changed = append(p.Changed, f.Path)
		}
	}
	slices.Sort(p.Changed)
	p.Holds = len(p.Changed) == 0
	p.BaseMoved = p.Holds
	return nil
}

// withOwnChange returns a receipt as the ledger stores it: with the intent's own change,
// whose hashes are of no use to the agent.
func (x *examiner) withOwnChange(ctx context.Context, rec receipt.Receipt) (*receipt.Receipt, error) {
	trees := openTrees(ctx, x.store)
	defer trees.objects.Close()
	start, startErr := trees.read(ctx, x.base.Tree)
	now, err := trees.read(ctx, x.now)
	if err = cmp.Or(startErr, err); err != nil {
		return nil, err
	}
	rec.Change = &receipt.Change{Head: x.s.store.Head().Revision, Files: []receipt.File{}}
	if repo := x.s.store.Git; repo != nil {
		if names := repo.DefaultBranch(ctx); names != nil {
			rec.Change.Fork, _ = git.Trimmed(repo.Run(ctx, "merge-base", names[0], "HEAD")) // The two may have nothing in common.
		}
	}
	before := map[string]*receipt.Tree{}
	for _, path := range start.Differing(now) {
		before[path] = start
	}
	if err := x.addUnmerged(ctx, trees, rec.Change.Fork, start, before); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if !x.reaches(path, now.Entries[path]) {
			continue
		}
		if err := rec.Change.Add(path, before[path], now); err != nil {
			return nil, err
		}
	}
	return &rec, nil
}

// addUnmerged handles an intent that a person reopened, which gave it a new start. The
// files of its last receipt that the default branch still lacks are compared with that
// branch instead, so that the next receipt covers the whole change.
func (x *examiner) addUnmerged(ctx context.Context, trees trees, fork string, start *receipt.Tree, before map[string]*receipt.Tree) error {
	if x.in.Standing || fork == "" {
		return nil
	}
	last, err := x.s.Receipt(ctx, x.in.ID)
	if last == nil || last.Change == nil {
		return err
	}
	merged, err := trees.read(ctx, snapshot.Tree(fork))
	if err != nil {
		return err
	}
	for _, f := range last.Change.Files {
		_, found, err := f.Find(merged)
		if err != nil {
			return err
		}
		if !found && start.Entries[f.Path].ID != f.Before {
			before[f.Path] = merged
		}
	}
	return nil
}

// trees reads snapshots and commits through one git process.
type trees struct {
	store   *snapshot.Store
	objects *git.Objects
}

func openTrees(ctx context.Context, store *snapshot.Store) trees {
	return trees{store, store.Objects(ctx)}
}

func (t trees) read(ctx context.Context, id snapshot.Tree) (*receipt.Tree, error) {
	listing, err := t.store.List(ctx, id)
	if err != nil {
		return nil, err
	}
	return receipt.NewTree(listing, t.objects)
}
