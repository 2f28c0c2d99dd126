package governance

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/workspace/state"
	"remit/trace"
)

// baseline is what audit mode keeps from before a command. The policy is part of
// it, since the command can rewrite that.
type baseline struct {
	Cause    Cause                    `json:"cause"`
	Line     string                   `json:"command"`
	Dir      string                   `json:"cwd"`
	Policy   [len(policyFiles)][]byte `json:"policy"`
	Ledger   int64                    `json:"ledger_size"`
	Time     time.Time                `json:"time"`
	Snapshot *transact.Snapshot       `json:"snapshot"`
}

const (
	baselinesTable = "baselines"
	// keepBaselines is how long a command may take whose end another process reports.
	keepBaselines = 6 * time.Hour
)

func (r *Repo) baselines() state.Table[baseline] {
	return state.Of[baseline](r.StateDir, baselinesTable)
}

func (x *run) baseline(ctx context.Context) (b baseline, err error) {
	b = baseline{Cause: x.Cause, Line: x.Line, Dir: x.Dir, Policy: x.policy.sources, Ledger: x.Repo.Ledger.End(), Time: time.Now()}
	b.Snapshot, err = x.Repo.Site(x.policy).Snapshot(ctx)
	return b, err
}

// audited runs a command where there is no sandbox.
func (x *run) audited(ctx context.Context) error {
	r := x.Repo
	if err := x.foresee(ctx, x.policy, x.judgement, x.judgement.Writes()); err != nil {
		return r.Refuse(ctx, x.Cause, err)
	}
	if err := x.clear(ctx); err != nil {
		return err
	}
	// Around a command that only reads, every change would be someone else's.
	compares := x.judgement.Risk != shell.ReadOnly
	var before baseline
	var err error
	if compares {
		if before, err = x.baseline(ctx); err != nil {
			return err
		}
	}
	result, stopped := r.Site(x.policy).Run(ctx, x.program())
	if stopped != nil && ctx.Err() == nil {
		return stopped
	}
	x.ran(result, transact.Unsandboxed)
	if result.TimedOut {
		stopped = x.timedOut("What it had changed by then stands.")
	}
	if compares {
		if err := x.compare(context.WithoutCancel(ctx), before); err != nil {
			return err
		}
	}
	return stopped
}

// BeginAudit keeps, under a key, the state of the workspace before an agent's own
// shell runs a command. Any process can then call [Repo.EndAudit].
func (w *Work) BeginAudit(ctx context.Context, key string, cmd Command) error {
	r := w.Repo
	p, err := r.Policy()
	if err != nil {
		return err
	}
	if _, closed := p.Open(w.Intent); closed == nil {
		if p, _, err = w.Open(ctx); err != nil {
			return err
		}
	}
	before, err := (&run{Work: w, Command: cmd, policy: p}).baseline(ctx)
	if err != nil {
		return err
	}
	// The end of a command that a person declined is never reported.
	dir := filepath.Join(r.StateDir, baselinesTable)
	old, _ := os.ReadDir(dir)
	for _, entry := range old {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" && time.Since(info.ModTime()) > keepBaselines {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return r.baselines().Put(key, before)
}

// EndAudit records what has changed in scope since [Work.BeginAudit], and returns
// the rest as a violation. For a key that is not known it returns nil, nil.
func (r *Repo) EndAudit(ctx context.Context, key string) (*Execution, error) {
	before, found, err := r.baselines().Get(key)
	if err != nil || !found {
		return nil, err
	}
	x := &run{Work: r.Work(before.Cause), Command: Command{Line: before.Line, Dir: before.Dir}}
	if x.policy, err = parsePolicy(before.Policy); err != nil {
		return nil, err
	}
	x.policy.linked = r.linkedProtected()
	// A command that has run is compared even if it cannot be read, or its folder has gone.
	if x.judgement, err = r.analyze(x.policy, &x.Command); err != nil {
		x.judgement = &Judgement{Analysis: &shell.Analysis{Risk: shell.Mutating}}
	}
	x.ran(sandbox.Result{}, transact.Unsandboxed)
	err = x.compare(ctx, before)
	if forgotten := r.baselines().Delete(key); err == nil {
		err = forgotten
	}
	return x.result, err
}

// compare records what has changed in scope, and reports the rest. It reverts
// nothing, since a person may have made the change.
func (x *run) compare(ctx context.Context, before baseline) error {
	r, p := x.Repo, x.policy
	o, err := r.Site(p).Compare(ctx, before.Snapshot, []string{x.Line})
	if err != nil {
		return fault.New(fault.Internal, "the command has run, but what it changed could not be found out: %w", err).
			Then("Ask a person to look at `git status`: nothing was recorded.")
	}
	if o.Files, err = r.withoutOthers(o.Files, before); err != nil {
		return err
	}
	phase, err := r.phaseRule(p, x.Intent)
	if err != nil {
		return err
	}
	var allowed []transact.File
	var found []Breach
	judge := func(f transact.File) bool {
		refusal := decide(p, &Change{Cause: x.Cause, Files: []FileChange{{Path: f.Path}}}, phase).Refusal
		if refusal != nil {
			found = append(found, x.breach(f, refusal.Code))
		}
		return refusal == nil
	}
	for _, f := range slices.Concat(o.Git, o.Files) {
		if judge(f) {
			allowed = append(allowed, f)
		}
	}
	for _, f := range r.unseen(o.Unseen) {
		if folder := f.After != nil && f.After.Mode.IsDir(); !judge(f) && !folder {
			found[len(found)-1].Committed = true
		}
	}
	rules := broughtPolicy(p, o.FromCommits)
	for _, f := range o.FromCommits {
		if slices.Contains(rules, f.Path) {
			found = append(found, x.breach(f, fault.ProtectedPath))
		}
	}
	x.result.FromGit = len(o.FromCommits)
	if len(o.IgnoredUserFiles) > 0 {
		x.result.Warnings = append(x.result.Warnings, "Ignored files that no build makes have changed: "+listPaths(o.IgnoredUserFiles))
	}
	// Violations first: they must stand even if the record cannot be written.
	violation, err := x.report(ctx, found, allowed)
	if err == nil && len(allowed) > 0 {
		err = x.record(ctx, x.change(allowed), phase)
	}
	if violation != nil && err == nil {
		return violation
	}
	return err
}

// record is [Repo.Record] under the policy from before the command.
func (x *run) record(ctx context.Context, c Change, phase rule) error {
	r := x.Repo
	var out *Outcome
	err := r.locked(ctx, func(w *trace.Writer) (err error) {
		out, err = r.commit(w, x.policy, &c, decide(x.policy, &c, phase).Waived, r.journal.Keep)
		return err
	})
	if err == nil {
		r.monitor.edited(&c)
		x.recorded(c, r.review(ctx, &c, out))
	}
	return err
}
