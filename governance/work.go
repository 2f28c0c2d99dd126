package governance

import (
	"context"

	"remit/governance/internal/gate"
	"remit/internal/spec/intent"
	"remit/trace"
)

// Work is one call, in one workspace and under one intent.
type Work struct {
	Repo *Repo
	Cause

	session  *Session      // nil at a door that has no connection
	approved *gate.Consent // set by [Work.ApproveCommand]
	named    bool          // the call named its intent itself
}

// Work starts a call at a door that has no connection: the CLI, a hook, a task.
func (r *Repo) Work(cause Cause) *Work { return &Work{Repo: r, Cause: cause, named: true} }

// Open returns the policy and the work's intent, which must be open. The first
// use of an intent starts it. A refusal is recorded.
func (w *Work) Open(ctx context.Context) (*Policy, *intent.Intent, error) {
	r := w.Repo
	p, in, err := r.OpenIntent(w.Intent)
	if err == nil && (in.Status == intent.Pending || !r.starts().Has(in.ID)) {
		if err = r.Locked(ctx, func(writer *trace.Writer) error { return r.BeginLocked(ctx, writer, w.Cause, in) }); err == nil {
			p, in, err = r.OpenIntent(w.Intent)
		}
	}
	if err != nil {
		return nil, nil, r.Refuse(ctx, w.Cause, err)
	}
	return p, in, nil
}

// StartIfOpen starts an intent that is about to be worked under. In observe mode
// a change can pass with no open intent, and then there is none to start.
func (r *Repo) StartIfOpen(ctx context.Context, p *Policy, cause Cause) error {
	if _, closed := p.Open(cause.Intent); closed != nil {
		return nil
	}
	_, _, err := r.Work(cause).Open(ctx)
	return err
}
