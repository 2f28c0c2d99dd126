package command

import (
	"context"
	"slices"

	"remit/governance/internal/files"
	"remit/governance/internal/gate"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// despiteBrokenPolicy runs the commands that an agent needs while the policy cannot
// be read, as when a merge has left conflict markers in it: those that only read,
// and `git merge --abort`. Any other gets the policy's error.
func (s *Service) despiteBrokenPolicy(ctx context.Context, caller files.Caller, cmd Command, broken error) (*Execution, error) {
	p, err := s.store.PolicyWithoutIntents()
	configBroken := err != nil
	if configBroken {
		if p, err = s.store.PolicyFrom(gate.Sources{}); err != nil {
			return nil, err
		}
	}
	j, err := s.analyze(p, &cmd)
	if err != nil {
		return nil, s.store.Refuse(ctx, caller.Cause, err)
	}
	x := &run{s: s, Caller: caller, Command: cmd, policy: p, analysis: j.Analysis, call: s.CallOf(cmd)}
	switch {
	case x.readOnly() && !configBroken: // the config says what may be read
		return x.execute(ctx)
	case !j.OnlyAborts() || j.Action == shell.Forbid:
		refusal := fault.From(broken)
		return nil, s.store.Refuse(ctx, caller.Cause, refusal.Then("%s If a merge or a rebase has left it so, `git merge --abort` or `git rebase --abort` still runs.", refusal.Next))
	}
	// There are no rules to judge by, so what the abort discards is kept instead.
	before, err := s.store.Site(p).Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	result, err := s.store.Site(p).Run(ctx, x.program())
	if err != nil {
		return nil, err
	}
	x.ran(result, transact.Unsandboxed)
	x.noteEnd(ctx, nil)
	return x.result, x.keepDiscarded(context.WithoutCancel(ctx), before)
}

// keepDiscarded keeps a copy of the uncommitted work that the command has replaced, and says where.
func (x *run) keepDiscarded(ctx context.Context, before *transact.Snapshot) error {
	o, err := x.changedSince(ctx, baseline{Snapshot: before})
	lost := fileChanges(transact.WithoutLedger(slices.Concat(o.Files, o.Overwritten)))
	if lost = slices.DeleteFunc(lost, func(f gate.File) bool { return f.Before == nil }); err != nil || len(lost) == 0 {
		return err
	}
	dir, err := x.s.violations.KeepCopies(lost)
	x.result.Warnings = append(x.result.Warnings,
		"The abort discarded uncommitted changes to "+words.List(gate.Paths(lost))+". Copies are kept for a week in "+dir+". Tell the person.")
	return err
}
