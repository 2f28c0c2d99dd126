package command

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remit/governance/internal/violation"
	"remit/internal/command/sandbox"
	"remit/internal/command/transact"
	"remit/internal/workspace/state"
)

// comparingWatcher watches a background process that runs without the sandbox, by
// comparing the workspace with a baseline at intervals.
type comparingWatcher struct {
	*background
	before baseline
	// waiting is when changes were first seen that have not been reconciled yet.
	waiting time.Time
}

func (b *background) startWithoutSandbox(ctx context.Context, site transact.Site) (err error) {
	w := &comparingWatcher{background: b}
	if w.before, err = b.baseline(ctx); err != nil {
		return err
	}
	if b.process, err = site.StartUnsandboxed(b.life, b.program()); err != nil {
		return err
	}
	b.watcher = w
	b.ran(sandbox.Result{}, transact.Unsandboxed)
	return nil
}

func (w *comparingWatcher) settle(ctx context.Context, ended bool) (time.Duration, error) {
	if w.before.Snapshot == nil {
		return time.Hour, nil
	} else if ended {
		return 0, w.reconcileMeanwhile(ctx, w.before, true)
	}
	began := time.Now()
	found, err := w.changedSince(ctx, w.before)
	// Comparing looks at every file, so the pause grows with it to take a small share of one core.
	again := max(time.Second, 20*time.Since(began))
	switch {
	case err != nil: // as when a file is replaced while it is read; the baseline stays, so nothing is missed
		return again, nil
	case len(found.Files)+len(found.FromCommits)+len(found.Unseen)+len(found.Git) == 0:
		w.waiting = time.Time{}
		return again, nil
	case w.waiting.IsZero(): // An edit by an agent's own tool is recorded a moment after it is made.
		w.waiting = began
		return again, nil
	case w.s.othersComparing() && time.Since(w.waiting) < 10*time.Minute:
		return again, nil // Another command is running, and will record its own changes.
	}
	w.waiting = time.Time{}
	return again, w.advance(ctx)
}

// reconcileMeanwhile reconciles the changes since a background process's baseline that no other command has answered for.
func (x *run) reconcileMeanwhile(ctx context.Context, before baseline, ended bool) error {
	o, err := x.changedSince(ctx, before)
	if err != nil {
		return err
	}
	if head, _, _ := x.s.judgedHead().Get(judgedHeadKey); head == x.s.store.Head().Revision {
		o.FromCommits, o.Unseen = nil, nil
	}
	o.DroppedStashes, o.Overwritten = nil, nil // over hours, that is a person's doing or another command's
	standing, err := x.s.violations.Breaches()
	if err != nil {
		return err
	}
	reported := func(f transact.File) bool {
		return slices.ContainsFunc(standing, func(b violation.Breach) bool {
			return b.Path == f.Path && b.After == violation.Fingerprint(f.After, true)
		})
	}
	// A bundler's temporary file counts only if it is left behind.
	temporary := func(f transact.File) bool {
		return transact.IsTemporaryConfig(f.Path) && (f.Before == nil && !ended || f.After == nil && before.Snapshot.Saved[f.Path])
	}
	o.Files = slices.DeleteFunc(slices.DeleteFunc(o.Files, temporary), reported)
	o.Git = slices.DeleteFunc(o.Git, reported)
	return x.reconcile(ctx, before, o)
}

const judgedHeadKey = "head"

// judgedHead holds the commit to which an unsandboxed command last moved HEAD. That move has been judged.
func (s *Service) judgedHead() state.Table[string] {
	return state.Of[string](s.store.StateDir, "judged")
}

// advance reconciles what has changed, and starts a new baseline under the rules in force.
func (w *comparingWatcher) advance(ctx context.Context) error {
	// The new baseline comes first, so that no change falls between the two.
	next := *w.run
	if p, err := w.s.store.Policy(); err == nil {
		next.policy = p
	}
	after, err := next.baseline(ctx)
	if err != nil {
		return err
	}
	// Under an intent that has ended, each of a person's edits would be a standing violation.
	_, closed := next.policy.Open(w.Intent)
	if w.Intent != "" && closed != nil {
		w.warn("It was stopped, because " + w.Intent + " is no longer open. Start it again under another intent.")
		w.process.Stop()
	}
	err = w.reconcileMeanwhile(ctx, w.before, false)
	w.before, w.policy = after, next.policy
	return err
}

// othersComparing reports whether a command is running without the sandbox, in this
// process or in an agent's own shell.
func (s *Service) othersComparing() bool {
	kept, _ := os.ReadDir(filepath.Join(s.store.StateDir, baselinesTable))
	return s.unsandboxed.Load() > 0 || slices.ContainsFunc(kept, func(e os.DirEntry) bool {
		// No hook reports the end of a command that a person declined, so old ones do not count.
		info, err := e.Info()
		return err == nil && filepath.Ext(e.Name()) == ".json" && time.Since(info.ModTime()) < 10*time.Minute
	})
}
