package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/command/sandbox"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// liveWatcher watches a background process in the sandbox. The gate previews each
// write before it is made, and reconciles the content afterwards.
type liveWatcher struct {
	*background
	live *transact.Live
	// ledger and since mark a moment before every change that is not yet reconciled.
	ledger   int64
	since    time.Time
	refusals int // in the ledger
}

func (b *background) startInSandbox(site transact.Site) (err error) {
	w := &liveWatcher{background: b, ledger: b.s.store.Ledger.End(), since: time.Now()}
	if w.live, err = site.StartLive(b.life, b.program(), w.permit); err != nil {
		return err
	}
	b.process, b.watcher = w.live.Process, w
	b.ran(sandbox.Result{}, transact.Sandboxed)
	return nil
}

// permit reports whether the gate, by the rules in force now, lets the process make a
// write. Nobody can be asked while a system call waits, so a question counts as a refusal.
func (w *liveWatcher) permit(access transact.Access) bool {
	err := w.preview(access)
	if err == nil {
		return true
	}
	refusal := fault.From(err)
	if question, asks := errors.AsType[*gate.Question](err); asks {
		refusal = fault.New(fault.Forbidden, "That needs a person's approval (%s).", words.List(question.Reasons())).
			Then("Make the change with a tool, or with a command that is not in the background.")
	}
	isNew := w.warn(fmt.Sprintf("It could not write %s. %s %s", access.Path, refusal.Message, refusal.Next))
	if isNew && w.refusals < maxNotes { // a watcher may try again for hours
		w.refusals++
		_ = w.s.store.Refuse(context.WithoutCancel(w.life), w.Cause, refusal) // it returns the refusal
	}
	return false
}

func (w *liveWatcher) preview(access transact.Access) (err error) {
	defer fault.RecoverPanic(&err)
	if access.Closed {
		return gate.WithPaths([]string{access.Path}, fault.New(fault.ProtectedPath, "A background process cannot change git's directory, protected or hidden paths, or the mode of a folder.")).
			Then("Use a command that is not in the background.")
	}
	p, err := w.s.store.Policy()
	if err != nil {
		return err
	}
	plan := gate.Plan{Cause: w.Cause, Announced: w.announced, Sandboxed: true}
	if !w.readOnly() { // the gate does not judge the paths of a command that only reads
		plan.Command = w.analysis
	}
	if access.UserFile {
		plan.IgnoredUserFiles = []string{access.Path}
	} else {
		plan.Targets = []gate.Target{{Path: access.Path, Deleted: access.Deletes}}
	}
	return w.s.enforcer.TryPlan(p, plan, w.call.Consent)
}

func (w *liveWatcher) settle(ctx context.Context, ended bool) (time.Duration, error) {
	const again = 300 * time.Millisecond
	ledger, now := w.s.store.Ledger.End(), time.Now()
	idle := !w.live.Unfinished()
	changed, err := w.live.Changed(ended)
	err = errors.Join(err, w.record(ctx, changed))
	if idle {
		w.ledger, w.since = ledger, now
	}
	if ended {
		err = errors.Join(err, w.live.Close())
	}
	return again, err
}

func (w *liveWatcher) record(ctx context.Context, changed []transact.File) error {
	changed, err := w.s.store.WithoutOthers(changed, w.ledger, w.since)
	if err != nil || len(changed) == 0 {
		return err
	}
	p, err := w.s.store.Policy()
	if err != nil {
		p = w.policy // the change has been made, so it is judged by the rules from the start
	}
	done, err := w.s.enforcer.Reconcile(ctx, p, w.change(transact.Outcome{Files: changed}), w.call.Consent, w.recordable())
	if done.Outcome != nil {
		w.recorded(done.Recorded, done.Outcome)
	}
	return err
}
