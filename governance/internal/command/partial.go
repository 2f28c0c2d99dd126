package command

import (
	"context"
	"maps"
	"slices"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// readAtOnce is the size of a change that is read with no look at its paths first.
const readAtOnce = 4 << 20

// readChange takes out of a transaction what the gate says may be dropped, and reads
// the rest. A large change is first judged by its paths, since reading it takes memory.
func (x *run) readChange(ctx context.Context, tx *transact.Tx) (dropped []string, err error) {
	all, err := tx.Written(ctx)
	if err != nil {
		return nil, x.s.store.Refuse(ctx, x.Cause, err)
	}
	written := make([]gate.Written, len(all))
	for i, w := range all {
		written[i] = gate.Written{Path: w.Path, Edited: w.Edited, Deleted: w.Deleted, Reformatted: w.Reformatted}
	}
	if x.KeepInScope || slices.ContainsFunc(all, func(w transact.Written) bool { return x.policy.Protected(w.Path) }) {
		if dropped, err = x.s.enforcer.Droppable(x.Intent, written, x.KeepInScope); err != nil {
			return nil, x.s.store.Refuse(ctx, x.Cause, err)
		}
	}
	if len(dropped) > 0 {
		// A file that was moved to a dropped path stays where it was, so that its content is not lost.
		ends, err := tx.MoveEnds(dropped)
		if err != nil {
			return nil, x.s.store.Refuse(ctx, x.Cause, err)
		}
		dropped = tx.Drop(slices.AppendSeq(dropped, maps.Keys(gate.Origins(gate.WithMoves(fileChanges(ends))))))
	}
	var paths []string
	var size int64
	for _, w := range all {
		if _, gone := slices.BinarySearch(dropped, w.Path); !gone {
			paths = append(paths, w.Path)
			size += w.Size
		}
	}
	if size > readAtOnce {
		if err := x.s.enforcer.CheckPaths(ctx, x.Cause, paths); err != nil {
			return nil, err
		}
	}
	if err := tx.Read(ctx); err != nil {
		return nil, x.s.store.Refuse(ctx, x.Cause, err)
	}
	return dropped, nil
}

// nothingKept adds to the gate's refusal what became of the command's changes.
func (x *run) nothingKept(err error) error {
	if fault.Is(err, fault.ApprovalRequired) || fault.Is(err, fault.Rejected) {
		return err
	}
	refusal := fault.From(err)
	next := "None of the command's changes were kept. " + refusal.Next
	if refusal.Code == fault.ScopeViolation && !x.KeepInScope {
		next += " If the scope is widened, repeating the call lands them without a second run. To keep only the part that is in scope, repeat the call with keep_in_scope (remit exec: --keep-in-scope)."
	}
	return refusal.Then("%s", next)
}

// reportDropped tells the agent and the ledger which changes the gate left out.
func (x *run) reportDropped(ctx context.Context, dropped []string) error {
	if len(dropped) == 0 {
		return nil
	}
	x.listDropped(dropped)
	refusal := fault.New(fault.ScopeViolation, "The changes to %s were dropped, since %s may not make them. The rest was kept.", words.List(dropped), x.Intent)
	if !slices.ContainsFunc(dropped, func(path string) bool { return !x.policy.Protected(path) }) {
		refusal = fault.New(fault.ProtectedPath, "The changes to %s were dropped, since no intent may change those files. The rest was kept.", words.List(dropped))
	}
	x.result.Warnings = append(x.result.Warnings, refusal.Message)
	_, err := x.s.store.Note(ctx, change.Denial(x.Cause, "refused", gate.WithPaths(dropped, refusal)))
	return err
}

func (x *run) listDropped(paths []string) {
	const listed = 50
	room := min(len(paths), listed-len(x.result.Dropped))
	x.result.Dropped = append(x.result.Dropped, paths[:room]...)
	x.result.MoreDropped += len(paths) - room
}
