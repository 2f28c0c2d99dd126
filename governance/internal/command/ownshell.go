package command

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/enforce"
	"remit/governance/internal/files"
	"remit/governance/internal/gate"
	"remit/internal/command/sandbox"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/text/words"
	"remit/internal/workspace/state"
	"remit/trace"
)

const (
	baselinesTable = "baselines"
	// keepBaselines is how long a command in an agent's own shell may take.
	keepBaselines = 6 * time.Hour
)

func (s *Service) baselines() state.Table[baseline] {
	return state.Of[baseline](s.store.StateDir, baselinesTable)
}

// BeforeCommand judges a command that an agent's own shell is about to run, and
// keeps what [Service.AfterCommand] needs in any process.
func (s *Service) BeforeCommand(ctx context.Context, caller files.Caller, hook enforce.Hook, cmd Command) (enforce.Cleared, error) {
	x, err := s.newRun(ctx, caller, cmd)
	if err != nil {
		return enforce.Cleared{}, err
	}
	x.call.InClient = hook.ClientAsks
	plan, err := x.ownShellPlan(ctx)
	if err == nil {
		err = x.prepare(ctx, plan)
	}
	if err == nil && (!x.readOnly() || len(x.call.ForClient) > 0) {
		err = x.keepBaseline(ctx, hook.Key)
	}
	return enforce.Cleared{Ask: x.call.ForClient, Warnings: x.warnings}, err
}

func (x *run) ownShellPlan(ctx context.Context) (gate.Plan, error) {
	plan, err := x.unsandboxedPlan(ctx, slices.DeleteFunc(x.analysis.Writes(), x.s.outsideRepository))
	plan.OwnShell = true
	return plan, err
}

// outsideRepository reports whether a write plainly names a path outside the repository.
// In an agent's own shell that is for its client to allow. A link that leads out
// is another matter, since the client would take it for a path inside.
func (s *Service) outsideRepository(write shell.Write) bool {
	for dir := write.Path; ; dir = filepath.Dir(dir) {
		if _, err := s.store.Resolve(dir); !fault.Is(err, fault.OutsideWorkspace) || s.store.Git != nil && dir == s.store.Git.CommonDir {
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
	state.Sweep(filepath.Join(x.s.store.StateDir, baselinesTable), keepBaselines)
	return x.s.baselines().Put(key, before)
}

// AfterCommand records what the gate allows of all that has changed since
// [Service.BeforeCommand], and makes the rest standing violations. It returns nil,
// nil if nothing was kept under the key.
func (s *Service) AfterCommand(ctx context.Context, key string) (*Execution, error) {
	x, before, err := s.resumeRun(ctx, key)
	if x == nil {
		return nil, err
	}
	err = x.withClientGrant(ctx, before, func() error { return x.compare(ctx, before) })
	return x.result, cmp.Or(err, s.baselines().Delete(key))
}

// withClientGrant runs a comparison with the approval that a person gave in the agent's client, if they were asked.
func (x *run) withClientGrant(ctx context.Context, before baseline, compare func() error) error {
	s := x.s
	var grant gate.Grant
	if len(before.Asked) > 0 {
		grant = s.enforcer.ClientGrant(ctx, strings.Join(before.Asked, "; "))
		x.call.Grants = append(x.call.Grants, grant)
	}
	err := compare()
	if grant.ID != "" && x.result.TraceID == "" { // a change would have been recorded with its approval
		payload := gate.Payload{"approval_id": grant.ID, "title": grant.Title, "by": grant.By, "via": grant.Via}
		_, noted := s.store.Note(ctx, change.Note{Cause: x.Cause, Event: trace.Approval, Action: string(approval.Approved), Payload: payload})
		err = cmp.Or(err, noted)
	}
	return err
}

// resumeRun returns the baseline that is kept under a key and the run that left it, or no run.
func (s *Service) resumeRun(ctx context.Context, key string) (*run, baseline, error) {
	before, found, err := s.baselines().Get(key)
	if err != nil || !found {
		return nil, before, err
	}
	x := &run{
		s: s, Caller: files.Caller{Cause: before.Cause}, Command: Command{Line: before.Line, Dir: before.Dir, PowerShell: before.PowerShell},
		call: enforce.Call{Consent: before.Consent}, announced: before.Announced, unknownTool: before.UnknownTool,
	}
	if x.policy, err = s.store.PolicyFrom(before.Sources); err != nil {
		return nil, before, err
	}
	// A command that has run is compared even if its text cannot be read.
	if x.analysis, err = x.Analyze(); err != nil || x.unknownTool {
		x.analysis = &shell.Analysis{Risk: shell.Mutating}
	}
	x.readHistory(ctx)
	x.ran(sandbox.Result{}, transact.Unsandboxed)
	return x, before, nil
}

// NotCompared records that an agent's own shell has run a command of which remit
// was not told beforehand, and returns the error that says so.
func (s *Service) NotCompared(ctx context.Context, caller files.Caller, cmd Command) error {
	failure := fault.New(fault.Harness, "remit could not compare the files before and after this command, since the hook before it did not run. What it changed was neither judged nor recorded.").
		Then("Tell the person, who can look at `git status` and run `remit doctor`.")
	payload := gate.Payload{"command": cmd.recordable(), "code": failure.Code, "compared": false, "message": "could not compare: " + words.Line(cmd.recordable(), 200)}
	_, err := s.store.Note(ctx, change.Note{Cause: caller.Cause, Event: trace.ExecutionEnd, Payload: payload})
	return cmp.Or(err, error(failure))
}

// PreviewOwnShell is the first half of [Service.BeforeCommand]: it asks nobody, and keeps nothing.
func (s *Service) PreviewOwnShell(ctx context.Context, caller files.Caller, cmd Command) (*Judgement, error) {
	x, err := s.newRun(ctx, caller, cmd)
	if err != nil {
		return nil, err
	}
	plan, err := x.ownShellPlan(ctx)
	if err != nil {
		return nil, err
	}
	x.call.InClient = true
	warnings, err := s.enforcer.Preview(ctx, x.policy, plan, &x.call)
	if err != nil {
		return nil, err
	}
	return &Judgement{Analysis: x.analysis, Decision: x.policy.Decide(x.analysis), Ask: x.call.ForClient, Warnings: warnings}, nil
}

// KeepBaseline is the second half of [Service.BeforeCommand]. Its caller has had
// the questions of [Service.PreviewOwnShell] put to a person.
func (s *Service) KeepBaseline(ctx context.Context, caller files.Caller, key string, cmd Command) error {
	x, err := s.newRun(ctx, caller, cmd)
	if err != nil {
		return err
	}
	plan, err := x.ownShellPlan(ctx)
	if err != nil {
		return err
	}
	asked := enforce.Call{InClient: true}
	if _, err := s.enforcer.Preview(ctx, x.policy, plan, &asked); err != nil {
		return err
	}
	if err := s.intents.StartIfOpen(ctx, x.policy, x.Cause); err != nil {
		return err
	}
	x.call.Consent = asked.Consent
	return x.keepBaseline(ctx, key)
}
