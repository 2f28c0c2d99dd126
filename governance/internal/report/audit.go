package report

import (
	"context"

	"remit/governance/internal/approval"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/proof/receipt"
	"remit/internal/proof/weakening"
	"remit/internal/provenance/audit"
	"remit/internal/workspace"
	"remit/trace"
)

// Audit reports what a range of commits changed under which intent, and whether any
// change bypassed remit.
func (s *Service) Audit(ctx context.Context, o audit.Options) (*audit.Report, error) {
	if err := s.NeedGit(); err != nil {
		return nil, err
	}
	standing, err := s.violations.Breaches()
	if err != nil {
		return nil, err
	}
	for _, b := range standing {
		o.Standing = append(o.Standing, audit.Problem{Path: b.Path, Intent: b.Intent, Command: b.Command})
	}
	// Protect paths by name only, since the range may not be what is checked out.
	o.Protected = (&gate.Policy{}).Protected
	o.Examine = s.examine
	if o.Staged {
		o.Index = s.store.Index
	}
	return audit.Run(ctx, s.store.Git, o)
}

// examine runs the checks of completion under rules that lie in a folder of their own.
func (s *Service) examine(ctx context.Context, e audit.Examination) ([]receipt.Check, []weakening.Finding, error) {
	rules, err := workspace.At(e.Rules)
	if err != nil {
		return nil, nil, err
	}
	checks, release := s.checksOf(rules)
	defer release()
	result, err := checks.Examine(ctx, e.Intent, e.Root, e.Base, e.Head)
	if err != nil {
		return nil, nil, err
	}
	if r := result.Rewritten; r != nil && !r.Cleared {
		result.Weakened[0].What += "; " + r.Why
	}
	return result.Checks, result.Weakened, nil
}

// StageRecords stages the records under trace/, while none is being written.
func (s *Service) StageRecords(ctx context.Context) error {
	if err := s.NeedGit(); err != nil || !s.store.Governed() {
		return err
	}
	stage := func(*trace.Writer) error { return audit.StageRecords(ctx, s.store.Git) }
	// A commit made by a governed command takes no lock, since the sandbox may keep it
	// from the state folder.
	if approval.PersonOnly("") != nil {
		return stage(nil)
	}
	return s.store.Locked(ctx, stage)
}

// NeedGit refuses a workspace that is a plain folder.
func (s *Service) NeedGit() error {
	if s.store.Git == nil {
		return fault.New(fault.Validation, "%s is not a git repository, so there are no commits to audit", s.store.Name).
			Then("`remit blame` and `remit trace verify` work without git.")
	}
	return nil
}
