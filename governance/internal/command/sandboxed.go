package command

import (
	"context"
	"errors"
	"slices"

	"remit/governance/internal/enforce"
	"remit/governance/internal/gate"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
)

// inSandbox runs the command over a copy of the workspace, and lands what it
// changed only if the gate admits all of it.
func (x *run) inSandbox(ctx context.Context) error {
	site := x.s.store.Site(x.policy)
	refuse := func(err error) error {
		if errors.Is(err, transact.ErrNoSandbox) {
			return err
		}
		return x.s.store.Refuse(ctx, x.Cause, err)
	}
	if err := x.resume(ctx, site); !errors.Is(err, errRunAgain) {
		return err
	}
	if x.Stdin != nil {
		x.Stdin = &watchedInput{Reader: x.Stdin}
	}
	// Nobody is asked about a command that cannot run here.
	asks := len(x.policy.ReasonsToAsk(x.analysis)) > 0
	if asks || site.Mode == transact.Off {
		if err := site.Probe(ctx); err != nil {
			return refuse(err)
		}
	}
	plan, err := x.sandboxPlan(ctx, asks)
	if err != nil {
		return err
	}
	if err := x.prepare(ctx, plan); err != nil {
		return err
	}
	if err := x.noteStart(ctx); err != nil {
		return err
	}
	site.ExpectChanges = !x.readOnly()
	tx, err := site.Start(ctx, x.program())
	if err != nil {
		return refuse(err)
	}
	defer x.s.store.Go(tx.Close) // the answer need not wait for it
	x.ran(tx.Result, transact.Sandboxed)
	switch {
	case tx.TimedOut:
		return x.timedOut("Nothing that it changed was kept.")
	case x.readOnly() && tx.Empty():
		x.reportLanding(tx)
		return nil
	}
	return x.land(ctx, tx)
}

// sandboxPlan describes the command for the gate. The sandbox holds back every
// write, so the paths in its text are judged now only if a person is asked
// anyway: one question then covers them too.
func (x *run) sandboxPlan(ctx context.Context, asks bool) (gate.Plan, error) {
	writes := slices.DeleteFunc(x.analysis.Writes(), x.s.outsideRepository)
	if !asks { // moves are still noted, so that one which is rewritten afterwards is no deletion
		writes = slices.DeleteFunc(writes, func(w shell.Write) bool { return w.To == "" })
	}
	plan, err := x.plan(ctx, writes)
	if !asks {
		plan.Targets, plan.Emptied, plan.IgnoredUserFiles = nil, nil, nil
	}
	plan.Escape, plan.Sandboxed = nil, true
	return plan, err
}

// land judges what a sandboxed command changed, by the rules in force now, and
// makes the change.
func (x *run) land(ctx context.Context, tx *transact.Tx) error {
	tx.SplitSettings()
	dropped, err := x.readChange(ctx, tx)
	if err != nil {
		x.holdIfCurable(tx, err)
		return x.nothingKept(err)
	}
	c := x.change(tx.Outcome)
	c.Published = x.published(ctx, tx, c.FromCommits)
	if tx.ExitCode != 0 && c.Empty() && !tx.MovedRefs() { // git gave up, so nothing came from commits
		c.Command = c.Command.IgnoringHistory()
	}
	// Git's objects and ignored output land around the files, so the whole
	// change is judged before any of it does.
	if !x.readOnly() || !c.Empty() {
		if err := x.s.enforcer.Admit(ctx, c, &x.call); err != nil {
			x.holdIfCurable(tx, err)
			return x.nothingKept(err)
		}
	}
	c.Payload = x.payload() // it names the approval, if there has just been one
	applied := false
	err = tx.Commit(ctx, func() error {
		applied = true
		if len(c.Files) == 0 {
			return nil
		}
		out, err := x.s.enforcer.Apply(ctx, c, &x.call, enforce.Steps{})
		if err == nil {
			x.recorded(c.Files, out)
		}
		return err
	})
	if err != nil && !applied { // Apply records its own refusals
		return x.s.store.Refuse(ctx, x.Cause, err)
	}
	if err != nil {
		return err
	}
	x.reportLanding(tx)
	x.settleSettings(ctx, tx)
	return x.reportDropped(ctx, dropped)
}

func (x *run) reportLanding(tx *transact.Tx) {
	x.result.FromGit = len(tx.FromCommits)
	x.result.Warnings = append(x.result.Warnings, tx.Warnings...)
	x.listDropped(tx.InUse)
}
