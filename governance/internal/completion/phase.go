package completion

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/git/snapshot"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/trace"
)

// Phase returns an intent's phase, or nil if it has no workflow.
func (s *Service) Phase(in *intent.Intent) (*gate.Phase, error) {
	if in == nil || in.Workflow == "" {
		return nil, nil
	}
	flow, err := workflow.Load(s.store.Root, in.Workflow)
	if err != nil {
		return nil, err
	}
	pr, err := s.Progress(in.ID)
	if err != nil {
		return nil, err
	}
	if pr.Workflow != flow.Name || pr.Phase != workflow.Done && flow.Phase(pr.Phase) == nil {
		pr.Phase = flow.Phases[0].Name
	}
	return gate.NewPhase(flow, in.ID, pr.Phase), nil
}

// AssumePhase sets an intent's phase without checks. It is for a copy of another
// checkout, in which the intent has already reached that phase.
func (s *Service) AssumePhase(id, phase string) error {
	_, in, err := s.store.OpenIntent(id)
	if err != nil {
		return err
	}
	ph, err := s.Phase(in)
	if ph == nil {
		return err
	}
	return s.Advance(id, func(pr *Progress) { pr.Workflow, pr.Phase = ph.Workflow, phase })
}

// phaseNamed returns the phase with a name, or the present one if none is given.
func (s *Service) phaseNamed(in *intent.Intent, now *gate.Phase, name string) (*gate.Phase, error) {
	if name = strings.TrimSpace(name); name == "" {
		return now, nil
	}
	flow, err := workflow.Load(s.store.Root, cmp.Or(in.Workflow, "tdflow"))
	if err != nil {
		return nil, err
	}
	for _, known := range append(flow.Names(), workflow.Done) {
		if strings.EqualFold(known, name) {
			return gate.NewPhase(flow, in.ID, known), nil
		}
	}
	return nil, fault.New(fault.Validation, "%s has no phase %.40q", flow.Name, name).Then("Its phases are %s.", strings.Join(flow.Names(), ", "))
}

// enter moves the intent on from a phase whose checks have just been run.
func (s *Service) enter(cause gate.Cause, x *examiner, from *gate.Phase, to string) error {
	point := snapshot.Point{Tree: x.now, Revision: s.store.Head().Revision}
	return s.Advance(cause.Intent, func(pr *Progress) {
		if pr.Workflow == from.Workflow && pr.Phase != from.Name && from.Flow.Phase(pr.Phase) != nil {
			return // a person, or another call, has moved it meanwhile
		}
		// After a failure the old starting point is kept. Otherwise, files that the phase
		// was not allowed to write would no longer count as changed.
		passed := len(x.Failed()) == 0
		if passed || pr.Entered.Tree == "" {
			pr.Entered = point
		}
		pr.Workflow, pr.Phase = from.Workflow, to
		checks := from.Rules.Checks
		wantsFailure := slices.Contains(checks, workflow.TestFails) || slices.Contains(checks, workflow.NewTestFails)
		if passed && wantsFailure {
			pr.Red = point
		}
	})
}

// fallBack returns to the phase in which a failure can be fixed, and says so.
func (s *Service) fallBack(cause gate.Cause, x *examiner, ph *gate.Phase) (string, error) {
	if ph == nil || ph.Rules.OnFail == "" {
		return "", nil
	}
	return fmt.Sprintf("The intent is back in phase %s. ", ph.Rules.OnFail), s.enter(cause, x, ph, ph.Rules.OnFail)
}

// Transition lets a person put an intent in a phase, with no checks. Given no name, it
// takes the next phase.
func (s *Service) Transition(ctx context.Context, cause gate.Cause, name string) (*gate.Phase, error) {
	if err := approval.PersonOnly("change a phase"); err != nil {
		return nil, err
	}
	_, in, err := s.intents.Open(ctx, cause)
	if err != nil {
		return nil, err
	}
	from, err := s.Phase(in)
	if err != nil {
		return nil, err
	} else if from == nil {
		return nil, fault.New(fault.Validation, "%s has no workflow", in.ID).Then("Give it one, such as `workflow: tdflow`, in %s.", intent.File)
	}
	to, err := s.phaseNamed(in, from, cmp.Or(name, from.Flow.After(from.Name)))
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.Open(s.store.Workspace).Take(ctx)
	if err != nil {
		return nil, err
	}
	person := s.approvals.Person(ctx)
	err = s.Advance(in.ID, func(pr *Progress) {
		pr.Workflow, pr.Phase = to.Workflow, to.Name
		pr.Entered = snapshot.Point{Tree: tree, Revision: s.store.Head().Revision}
		pr.Red = snapshot.Point{}
		pr.LastKey = ""
		pr.Log(fmt.Sprintf("%s moved the intent from phase %s to %s", person, from.Name, to.Name))
	})
	if err == nil {
		_, err = s.store.Note(ctx, change.Note{
			Cause: cause, Event: trace.Intent, Action: "transition",
			Payload: gate.Payload{"from": from.Name, "phase": to.Name, "by": person},
		})
	}
	return to, err
}
