package governance

import (
	"context"

	"remit/internal/spec/intent"
	"remit/trace"
)

// Work is one call, in one workspace and under one intent.
type Work struct {
	Repo *Repo
	Cause

	session *Session // nil at a door that has no connection
	named   bool     // the call named its intent itself
}

// Work starts a call at a door that has no connection: the CLI, a hook, a task.
func (r *Repo) Work(cause Cause) *Work { return &Work{Repo: r, Cause: cause, named: true} }

// Open returns the policy and the work's intent, which must be open. The first
// use of an intent starts it. A refusal is recorded.
func (w *Work) Open(ctx context.Context) (*Policy, *intent.Intent, error) {
	r := w.Repo
	p, in, err := r.open(w.Intent)
	if err == nil && (in.Status == intent.Pending || !r.starts().Has(in.ID)) {
		if err = r.locked(ctx, func(writer *trace.Writer) error { return r.begin(ctx, writer, w.Cause, in) }); err == nil {
			p, in, err = r.open(w.Intent)
		}
	}
	if err != nil {
		return nil, nil, r.Refuse(ctx, w.Cause, err)
	}
	return p, in, nil
}

func (r *Repo) open(id string) (*Policy, *intent.Intent, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, nil, err
	}
	in, err := p.Open(id)
	return p, in, err
}
