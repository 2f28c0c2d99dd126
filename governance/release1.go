package governance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"remit/governance/internal/enforce"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/workspace"
)

// This file keeps the names that the first release exported and that no door
// uses any more. Each goes through the gate like the name that replaced it.

// Change is a set of file changes under one intent.
//
// Deprecated: Use the methods of [Work], which leave all policy to the gate.
type Change struct {
	Cause
	Files   []FileChange
	Class   string       // the mutation class that the agent declared
	Within  intent.Scope // if set, a further limit inside the intent's scope
	Payload Payload      // goes into the record

	Risks []string // further reasons to ask, unless the autonomy level is autonomous
	// Grants count only if a person really approved this change.
	Grants []Grant
	// Answered takes reasons out of Risks. Only a grant answers the gate's own.
	Answered []string
	// Call identifies the call for approval. By default the contents do.
	Call string
}

// Paths lists the change's files.
func (c *Change) Paths() []string { return gate.Paths(c.Files) }

// Verdict is the gate's answer: refuse, ask a person, or else allow.
//
// Deprecated: It is the result of [Repo.Decide] and [Repo.Judge].
type Verdict struct {
	Refusal *fault.Error
	Ask     []string       // why a person must approve first
	Waived  []*fault.Error // what would have been refused, in observe mode
}

// convert returns a change as the gate takes it, under the present policy.
func (r *Repo) convert(old Change) (*Policy, gate.Change, *enforce.Call, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, gate.Change{}, nil, err
	}
	c := gate.Change{Cause: old.Cause, Files: old.Files, Class: old.Class, Within: old.Within, Payload: old.Payload}
	if p.Config.Autonomy != config.Autonomous && p.Config.Mode != config.Observe {
		c.Review = slices.DeleteFunc(slices.Clone(old.Risks), func(risk string) bool {
			return slices.Contains(old.Answered, risk) || risk == "it deletes a file" && len(gate.Deleted(old.Files)) > 0 // the gate sees that itself
		})
	}
	call := &enforce.Call{Class: enforce.ChangeClass}
	if old.Call != "" {
		call.Key = strings.Join(append([]string{old.Call}, old.Paths()...), "\x00")
	}
	for _, grant := range old.Grants {
		q, err := r.Request(grant.ID)
		covers := q.Always || q.Key == workspace.Hash([]byte(call.KeyFor(old.Files)))
		if err == nil && q.Status == Approved && q.Intent == old.Intent && covers {
			call.Grants = append(call.Grants, grant)
			call.Reasons = append(call.Reasons, q.Reasons...)
		}
	}
	return p, c, call, nil
}

// Decide returns the gate's verdict on a change. It records nothing, and asks nobody.
//
// Deprecated: Use [Landing.Refusal].
func (r *Repo) Decide(old Change) (Verdict, error) {
	p, c, call, err := r.convert(old)
	if err != nil {
		return Verdict{}, err
	}
	permit, err := r.enforcer.Try(p, c, call.Consent)
	if question, asks := errors.AsType[*gate.Question](err); asks {
		return Verdict{Ask: question.Reasons()}, nil
	} else if refusal, refused := errors.AsType[*fault.Error](err); refused && refusal.Code != fault.Config {
		return Verdict{Refusal: refusal}, nil
	} else if err != nil {
		return Verdict{}, err
	}
	return Verdict{Waived: permit.Waived()}, nil
}

// Judge records a refusal, and asks a person where the gate wants one. An
// approval is added to the change's grants. A nil error lets the change go ahead.
//
// Deprecated: Use [Work.BeforeWrite].
func (r *Repo) Judge(ctx context.Context, old *Change) (Verdict, error) {
	verdict, _ := r.Decide(*old) // whatever went wrong goes wrong again below
	_, c, call, err := r.convert(*old)
	if err != nil {
		return verdict, r.Refuse(ctx, old.Cause, err)
	}
	err = r.enforcer.Admit(ctx, c, call)
	old.Grants = call.Grants
	return verdict, err
}

// Apply takes a change through the gate, makes it, and records it.
//
// Deprecated: Use [Work.Write], [Work.Execute] or [Landing.Apply].
func (r *Repo) Apply(ctx context.Context, old Change) (*Outcome, error) {
	_, c, call, err := r.convert(old)
	if err != nil {
		return nil, r.Refuse(ctx, old.Cause, err)
	}
	return r.enforcer.Apply(ctx, c, call, enforce.Steps{})
}

// Record records a change that is already on disk. What the gate would not have
// allowed of it becomes a standing violation.
//
// Deprecated: Use [Work.AfterWrite].
func (r *Repo) Record(ctx context.Context, old Change) (*Outcome, error) {
	p, c, call, err := r.convert(old)
	if err != nil {
		return nil, err
	}
	if len(old.Grants) > 0 { // it has been made, so an approval in a client counts too
		call.Grants = old.Grants
		r.enforcer.AcceptAll(p, c, &call.Consent)
	}
	done, err := r.enforcer.Reconcile(ctx, p, c, call.Consent, old.Tool)
	return cmp.Or(done.Outcome, &Outcome{}), err
}

// JudgeCommand judges a command that an agent's own shell will run. It records a
// refusal, and leaves asking to the caller.
//
// Deprecated: Use [Work.BeforeCommand].
func (w *Work) JudgeCommand(ctx context.Context, cmd Command) (*Judgement, error) {
	return w.Repo.commands.PreviewOwnShell(ctx, w.caller(), cmd)
}

// ApproveCommand asks a person about a command, for a client that cannot.
//
// Deprecated: Use [Work.BeforeCommand].
func (w *Work) ApproveCommand(ctx context.Context, cmd Command, reasons []string) error {
	if len(reasons) == 0 {
		return nil
	}
	call := w.Repo.commands.CallOf(cmd)
	_, err := w.Repo.Require(ctx, Request{
		Cause: w.Cause, Title: call.Title, Detail: call.Intro, Reasons: reasons, Key: call.Key, Class: call.Class + strings.Join(reasons, "; "),
	})
	return err
}

// BeginAudit keeps, under a key, the state of the workspace before an agent's own
// shell runs a command. Any process can then call [Repo.EndAudit].
//
// Deprecated: Use [Work.BeforeCommand].
func (w *Work) BeginAudit(ctx context.Context, key string, cmd Command) error {
	return w.Repo.commands.KeepBaseline(ctx, w.caller(), key, cmd)
}

// EndAudit compares the workspace with the state that was kept under a key.
//
// Deprecated: Use [Repo.AfterCommand].
func (r *Repo) EndAudit(ctx context.Context, key string) (*Execution, error) {
	return r.AfterCommand(ctx, key)
}

// Rescue is deferred to turn a panic into an error.
//
// Deprecated: Use [fault.RecoverPanic].
func Rescue(err *error) {
	if cause := recover(); cause != nil {
		*err = fault.FromPanic(cause)
	}
}
