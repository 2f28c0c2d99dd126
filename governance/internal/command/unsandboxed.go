package command

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/governance/internal/violation"
	"remit/internal/clients"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/text/words"
	"remit/trace"
)

// baseline is what is kept from before a command that runs without the sandbox.
// The policy is part of it, since the command can rewrite that.
type baseline struct {
	Cause gate.Cause `json:"cause"`
	Line  string     `json:"command"`
	Dir   string     `json:"cwd"`
	gate.Sources
	Ledger    int64              `json:"ledger_size"`
	Time      time.Time          `json:"time"`
	Snapshot  *transact.Snapshot `json:"snapshot"` // nil if the command only reads
	Consent   gate.Consent       `json:"consent,omitzero"`
	Asked     []string           `json:"asked,omitempty"` // what the agent's client was told to ask
	Announced []string           `json:"announced,omitempty"`
	// Judged is unset in a baseline of the first release, which kept no consent.
	Judged      bool `json:"judged,omitempty"`
	UnknownTool bool `json:"unknown_tool,omitempty"`
	PowerShell  bool `json:"powershell,omitempty"`
}

func (x *run) baseline(ctx context.Context) (b baseline, err error) {
	b = baseline{
		Cause: x.Cause, Line: x.Line, Dir: x.Dir, Sources: x.policy.SourcesFor(x.Intent), Ledger: x.s.store.Ledger.End(), Time: time.Now(),
		Consent: x.call.Consent, Asked: x.call.ForClient, Announced: x.announced, Judged: true, UnknownTool: x.unknownTool,
		PowerShell: x.PowerShell,
	}
	// Around a command that only reads, every change would be someone else's.
	if !x.readOnly() {
		b.Snapshot, err = x.s.store.Site(x.policy).Snapshot(ctx)
	}
	return b, err
}

// withoutSandbox runs the command on the real files, and compares them afterwards.
func (x *run) withoutSandbox(ctx context.Context) error {
	plan, err := x.unsandboxedPlan(ctx, x.analysis.Writes())
	if err != nil {
		return err
	}
	if err := x.prepare(ctx, plan); err != nil {
		return err
	}
	if err := x.noteStart(ctx); err != nil {
		return err
	}
	x.s.unsandboxed.Add(1)
	defer x.s.unsandboxed.Add(-1)
	before, err := x.baseline(ctx)
	if err != nil {
		return err
	}
	result, stopped := x.s.store.Site(x.policy).Run(ctx, x.program())
	if stopped != nil && ctx.Err() == nil {
		return stopped
	}
	x.ran(result, transact.Unsandboxed)
	if result.TimedOut {
		stopped = x.timedOut("What it had changed by then stands.")
	}
	return cmp.Or(x.compare(context.WithoutCancel(ctx), before), stopped)
}

// unsandboxedPlan adds to the writes the stashed work that the command's text discards,
// and the rules that it brings.
func (x *run) unsandboxedPlan(ctx context.Context, writes []shell.Write) (gate.Plan, error) {
	plan, err := x.plan(ctx, writes)
	if err != nil {
		return plan, err
	}
	dropped, err := x.s.store.Site(x.policy).ForeseeDrops(ctx, x.analysis)
	plan.DroppedStashes = fileChanges(dropped)
	plan.FromCommits = fileChanges(x.s.store.Site(x.policy).ForeseeGuarded(ctx, x.analysis))
	return plan, err
}

// plan describes the writes that the command's text shows. Without the sandbox,
// these are the only ones that can be stopped.
func (x *run) plan(ctx context.Context, writes []shell.Write) (gate.Plan, error) {
	plan := gate.Plan{Cause: x.Cause, Command: x.analysis, Announced: x.announced}
	if len(writes) == 0 {
		return plan, nil
	}
	seen, err := x.s.store.Site(x.policy).Foresee(ctx, writes)
	if fault.Is(err, fault.OutsideWorkspace) {
		plan.Escape = fault.From(err)
	} else if err != nil {
		return plan, x.s.store.Refuse(ctx, x.Cause, err)
	}
	standing, err := x.s.violations.Breaches()
	if err != nil {
		return plan, err
	}
	targets := func(paths []string) (targets []gate.Target) {
		for _, path := range paths {
			// The agent may put back what it should not have changed.
			if !slices.ContainsFunc(standing, func(b violation.Breach) bool { return b.Path == path }) {
				targets = append(targets, gate.Target{Path: path, Deleted: seen.Deleted[path]})
			}
		}
		return targets
	}
	for path, moved := range seen.Moved {
		if moved {
			x.announced = append(x.announced, path)
		}
	}
	plan.Targets, plan.IgnoredUserFiles = targets(seen.Files), seen.IgnoredUserFiles
	for _, folder := range seen.Emptied {
		plan.Emptied = append(plan.Emptied, targets(folder))
	}
	return plan, nil
}

// compare finds what has changed since a baseline, and takes that to the gate.
func (x *run) compare(ctx context.Context, before baseline) error {
	if before.Snapshot == nil {
		return nil
	}
	o, err := x.changedSince(ctx, before)
	if err != nil {
		return err
	}
	if len(o.FromCommits)+len(o.Unseen) > 0 {
		// Without this, a background process is blamed too, which is the safe side.
		_ = x.s.judgedHead().Put(judgedHeadKey, x.s.store.Head().Revision)
	}
	return x.reconcile(ctx, before, o)
}

func (x *run) changedSince(ctx context.Context, before baseline) (transact.Outcome, error) {
	o, err := x.s.store.Site(x.policy).Compare(ctx, before.Snapshot, []string{x.Line})
	if err != nil {
		return o, fault.New(fault.Internal, "the command has run, but what it changed could not be found out: %w", err).
			Then("Ask a person to look at `git status`: nothing was recorded.")
	}
	return o, nil
}

// reconcile takes to the gate what has changed since a baseline, without the writes that others have recorded.
func (x *run) reconcile(ctx context.Context, before baseline, o transact.Outcome) (err error) {
	if o.Files, err = x.s.withoutRecoveredRecords(ctx, withoutPreferences(o.Files), before.Ledger); err != nil {
		return err
	}
	if o.Git, err = x.s.store.WithoutOthers(o.Git, before.Ledger, before.Time); err != nil {
		return err
	}
	if o.Files, err = x.s.store.WithoutOthers(o.Files, before.Ledger, before.Time); err != nil {
		return err
	}
	// These two are no standing violations, since there is nothing to restore: the
	// old content of an ignored file is not kept, and git still has both commits.
	x.result.FromGit = len(o.FromCommits)
	if len(o.FromCommits) > 0 && !x.analysis.History {
		x.result.Warnings = append(x.result.Warnings, "Git took "+words.Count(len(o.FromCommits), "file")+" from existing commits while the command ran.")
	}
	if len(o.IgnoredUserFiles) > 0 {
		x.result.Warnings = append(x.result.Warnings, "Ignored files that no build makes have changed: "+words.List(o.IgnoredUserFiles))
	}
	o.DroppedStashes = transact.WithoutLedger(o.DroppedStashes)
	c := x.change(o)
	if x.unknownTool {
		c.Command = nil // nothing was judged beforehand, so every rule applies now
	}
	c.Uncertain = x.unnamed(c.Files)
	c.Published = x.published(ctx, git.Runner{Repo: x.s.store.Git}, c.FromCommits)
	if !before.Judged {
		x.s.enforcer.AcceptAll(x.policy, c, &x.call.Consent)
	}
	done, err := x.s.enforcer.Reconcile(ctx, x.policy, c, x.call.Consent, x.recordable())
	if done.Outcome != nil {
		x.recorded(done.Recorded, done.Outcome)
	}
	return err
}

// unnamed returns those of the changed files that the command's text does not name. Without
// the sandbox nothing shows whether the command changed them, or a person did meanwhile.
func (x *run) unnamed(changed []gate.File) map[string]bool {
	var named []string
	for _, write := range x.analysis.Writes() {
		for _, path := range []string{write.Path, write.To} {
			if rel, err := x.s.store.ResolveEntry(path); path != "" && err == nil {
				named = append(named, rel)
			}
		}
	}
	unnamed := map[string]bool{}
	for _, f := range changed {
		if !slices.ContainsFunc(named, func(top string) bool { return f.Path == top || strings.HasPrefix(f.Path, top+"/") }) {
			unnamed[f.Path] = true
		}
	}
	return unnamed
}

// withoutPreferences leaves out the changes that a client makes to its own settings as a
// person answers its prompts, since they cannot switch remit off.
func withoutPreferences(files []transact.File) []transact.File {
	return slices.DeleteFunc(files, func(f transact.File) bool {
		plain := !f.Before.IsLink() && !f.After.IsLink()
		return plain && clients.OnlyPreferences(f.Path, f.Before.Bytes(), f.After.Bytes())
	})
}

// withoutRecoveredRecords leaves out the deleted files under trace/ that come back from the ledger,
// and the ledger itself if it comes back with all that it held, which ended at ledgerEnd.
func (s *Service) withoutRecoveredRecords(ctx context.Context, files []transact.File, ledgerEnd int64) ([]transact.File, error) {
	deleted := func(f transact.File) bool { return f.After == nil && transact.IsLedger(f.Path) }
	if !slices.ContainsFunc(files, deleted) {
		return files, nil
	}
	err := s.store.Recover(ctx)
	return slices.DeleteFunc(files, func(f transact.File) bool {
		_, exists := s.store.Kind(f.Path)
		return deleted(f) && exists && (f.Path != trace.LedgerFile || s.store.Ledger.End() >= ledgerEnd)
	}), err
}
