package governance

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/workspace/state"
	"remit/trace"
)

const (
	baselinesTable = "baselines"
	// keepBaselines is how long a command in an agent's own shell may take.
	keepBaselines = 6 * time.Hour
)

func (r *Repo) baselines() state.Table[baseline] {
	return state.Of[baseline](r.StateDir, baselinesTable)
}

// Hook describes a call that an agent makes with a tool of its own, and that its
// client reports to remit before and after.
type Hook struct {
	// Key is the same before and after the call.
	Key string
	// ClientAsks is set if the client can put a question to a person before it
	// runs the tool. Otherwise remit asks, and refuses until it has an answer.
	ClientAsks bool
}

// Cleared is the answer to a hook whose tool may run.
type Cleared struct {
	Ask      []string // the reasons that the client must put to a person first
	Warnings []string // what observe mode lets pass
}

// BeforeCommand judges a command that an agent's own shell is about to run, and
// keeps what [Repo.AfterCommand] needs in any process.
func (w *Work) BeforeCommand(ctx context.Context, hook Hook, cmd Command) (Cleared, error) {
	x, err := w.newRun(ctx, cmd)
	if err != nil {
		return Cleared{}, err
	}
	x.call.InClient = hook.ClientAsks
	plan, err := x.ownShellPlan(ctx)
	if err == nil {
		err = x.prepare(ctx, plan)
	}
	if err == nil && (!x.readOnly() || len(x.call.ForClient) > 0) {
		err = x.keepBaseline(ctx, hook.Key)
	}
	return Cleared{Ask: x.call.ForClient, Warnings: x.warnings}, err
}

func (x *run) ownShellPlan(ctx context.Context) (gate.Plan, error) {
	plan, err := x.plan(ctx, slices.DeleteFunc(x.analysis.Writes(), x.Repo.elsewhere))
	plan.OwnShell = true
	return plan, err
}

// elsewhere reports whether a write plainly names a path outside the repository.
// In an agent's own shell that is for its client to allow. A link that leads out
// is another matter, since the client would take it for a path inside.
func (r *Repo) elsewhere(write shell.Write) bool {
	for dir := write.Path; ; dir = filepath.Dir(dir) {
		if _, err := r.Resolve(dir); !fault.Is(err, fault.OutsideWorkspace) || r.Git != nil && dir == r.Git.CommonDir {
			return false
		} else if dir == filepath.Dir(dir) {
			return true
		}
	}
}

func (x *run) keepBaseline(ctx context.Context, key string) error {
	before, err := x.baseline(ctx)
	if err != nil {
		return err
	}
	// No hook reports the end of a command that a person declined.
	state.Sweep(filepath.Join(x.Repo.StateDir, baselinesTable), keepBaselines)
	return x.Repo.baselines().Put(key, before)
}

// AfterCommand records what the gate allows of all that has changed since
// [Work.BeforeCommand], and makes the rest standing violations. It returns nil,
// nil if nothing was kept under the key.
func (r *Repo) AfterCommand(ctx context.Context, key string) (*Execution, error) {
	before, found, err := r.baselines().Get(key)
	if err != nil || !found {
		return nil, err
	}
	x := &run{Work: r.Work(before.Cause), Command: Command{Line: before.Line, Dir: before.Dir}, call: Call{Consent: before.Consent}}
	if x.policy, err = r.PolicyFrom(before.Policy); err != nil {
		return nil, err
	}
	// A command that has run is compared even if its text cannot be read.
	if x.analysis, err = shell.Analyze(x.Line, x.Dir); err != nil {
		x.analysis = &shell.Analysis{Risk: shell.Mutating}
	}
	if before.Excused {
		x.analysis.AllowRemoving(func([]string) bool { return true })
	}
	x.ran(sandbox.Result{}, transact.Unsandboxed)
	var grant Grant
	if len(before.Asked) > 0 {
		grant = r.ClientGrant(ctx, strings.Join(before.Asked, "; "))
		x.call.Grants = append(x.call.Grants, grant)
	}
	err = x.compare(ctx, before)
	if grant.ID != "" && x.result.TraceID == "" { // a change would have been recorded with its approval
		payload := Payload{"approval_id": grant.ID, "title": grant.Title, "by": grant.By, "via": grant.Via}
		_, noted := r.Note(ctx, Note{Cause: x.Cause, Event: trace.Approval, Action: string(Approved), Payload: payload})
		err = cmp.Or(err, noted)
	}
	return x.result, cmp.Or(err, r.baselines().Delete(key))
}

// NotCompared records that an agent's own shell has run a command of which remit
// was not told beforehand, and returns the error that says so.
func (w *Work) NotCompared(ctx context.Context, cmd Command) error {
	failure := fault.New(fault.Harness, "remit could not compare the files before and after this command, since the hook before it did not run. What it changed was neither judged nor recorded.").
		Then("Tell the person, who can look at `git status` and run `remit doctor`.")
	payload := Payload{"command": cmd.recordable(), "code": failure.Code, "compared": false, "message": "could not compare: " + Headline(cmd.recordable())}
	_, err := w.Repo.Note(ctx, Note{Cause: w.Cause, Event: trace.ExecutionEnd, Payload: payload})
	return cmp.Or(err, error(failure))
}

// PreviewOwnShell is the first half of [Work.BeforeCommand]: it asks nobody, and keeps nothing.
func (w *Work) PreviewOwnShell(ctx context.Context, cmd Command) (*Judgement, error) {
	x, err := w.newRun(ctx, cmd)
	if err != nil {
		return nil, err
	}
	plan, err := x.ownShellPlan(ctx)
	if err != nil {
		return nil, err
	}
	x.call.InClient = true
	warnings, err := w.Repo.Preview(ctx, x.policy, plan, &x.call)
	if err != nil {
		return nil, err
	}
	return &Judgement{Analysis: x.analysis, Decision: x.policy.Decide(x.analysis), Ask: x.call.ForClient, Warnings: warnings}, nil
}

// KeepBaseline is the second half of [Work.BeforeCommand]: it judges nothing.
func (w *Work) KeepBaseline(ctx context.Context, key string, cmd Command, consent gate.Consent) error {
	p, err := w.Repo.Policy()
	if err == nil {
		err = w.Repo.StartIfOpen(ctx, p, w.Cause)
	}
	if err != nil {
		return err
	}
	x := &run{Work: w, Command: cmd, policy: p, analysis: &shell.Analysis{Risk: shell.Mutating}, call: Call{Consent: consent}}
	x.Dir = w.Repo.Path(cmd.Dir)
	return x.keepBaseline(ctx, key)
}
