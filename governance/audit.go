package governance

import (
	"context"

	"remit/internal/fault"
	"remit/internal/provenance/audit"
	"remit/trace"
)

// Audit says what a range changed under which intent, and whether anything went
// round the gate.
func (r *Repo) Audit(ctx context.Context, o audit.Options) (*audit.Report, error) {
	if err := r.NeedGit(); err != nil {
		return nil, err
	}
	standing, err := r.Breaches()
	if err != nil {
		return nil, err
	}
	for _, b := range standing {
		o.Standing = append(o.Standing, audit.Problem{Path: b.Path, Intent: b.Intent, Command: b.Command})
	}
	o.Protected = (&Policy{}).Protected // by name alone: the range may not be what is checked out
	return audit.Run(ctx, r.Git, o)
}

// StageRecords stages the records under trace/, while none is being written.
func (r *Repo) StageRecords(ctx context.Context) error {
	if err := r.NeedGit(); err != nil || !r.Governed() {
		return err
	}
	stage := func(*trace.Writer) error { return audit.StageRecords(ctx, r.Git) }
	if PersonOnly("") != nil { // a governed command's commit: the state folder may be out of its reach
		return stage(nil)
	}
	return r.Locked(ctx, stage)
}

// NeedGit refuses a workspace that is a plain folder.
func (r *Repo) NeedGit() error {
	if r.Git == nil {
		return fault.New(fault.Validation, "%s is not a git repository, so there are no commits to audit", r.Name).Then("`remit blame` and `remit trace verify` work without git.")
	}
	return nil
}
