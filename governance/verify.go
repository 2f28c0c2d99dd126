package governance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/trace"
)

// Verification is the answer to running the checks that end a phase.
type Verification struct {
	Passed    bool    `json:"passed"`
	Phase     string  `json:"phase"`
	NextPhase string  `json:"next_phase"` // the phase that the intent is in now
	Checks    []Check `json:"checks"`
	Next      string  `json:"next"`
}

// Failure returns what failed, for the monitor.
func (v *Verification) Failure() string { return failureOf(v.Checks) }

// Verify runs the checks that end the intent's phase, and moves on if they
// pass. Given another phase's name, it runs that one's and stays where it is.
// An intent with no workflow can try the checks of completion, or of a phase of tdflow.
func (w *Work) Verify(ctx context.Context, name string) (*Verification, error) {
	r := w.Repo
	if err := r.startAtHead(w.Intent); err != nil {
		return nil, err
	}
	p, in, err := w.Open(ctx)
	if err != nil {
		return nil, err
	}
	now, err := r.Phase(in)
	if err != nil {
		return nil, err
	}
	ph, err := r.phaseNamed(in, now, name)
	if err != nil {
		return nil, err
	}
	x, err := r.examiner(ctx, p, in)
	if err != nil {
		return nil, err
	}
	if ph == nil {
		_, err := w.examineAll(ctx, x, nil, func(progress) bool { return false })
		next := in.ID + " has no workflow, so these are the checks of complete_intent. Call it when the work is done."
		if !x.Tested {
			next += " Nothing here checks the work itself, so it will ask a person."
		}
		return &Verification{Passed: x.Tested && len(x.Failed()) == 0, Checks: x.Checks, Next: next}, err
	}
	current := now != nil && now.Name == ph.Name
	if err := x.run(ctx, ph.Rules, ph); err != nil {
		return nil, err
	}
	if current {
		if err := x.writes(ctx, ph); err != nil {
			return nil, err
		}
	}
	asks := slices.Contains(ph.Rules.Checks, workflow.Approval)
	if len(x.Checks) == 0 && !asks {
		x.note(Check{Name: "phase", Summary: "none of this phase's checks is set up; a person must add them under verify in the config"})
	}
	if _, err := x.steady(ctx); err != nil {
		return nil, err
	}
	if asks && current && len(x.Failed()) == 0 {
		if err := w.approvePhase(ctx, x, ph); err != nil {
			return nil, err
		}
	}
	if err := w.remember(ctx, x, "phase "+ph.Name, ""); err != nil {
		return nil, err
	}
	v := &Verification{Passed: len(x.Checks) > 0 && len(x.Failed()) == 0, Phase: ph.Name, NextPhase: ph.Name, Checks: append([]Check{}, x.Checks...)}
	switch {
	case !current:
		if v.NextPhase, v.Next = "", "That is not the intent's phase, so nothing has moved."; now != nil {
			v.NextPhase = now.Name
		}
	case v.Passed:
		next := gate.NewPhase(ph.Flow, in.ID, ph.Flow.After(ph.Name))
		v.NextPhase, v.Next = next.Name, next.Guide
		if next.Name != workflow.Done {
			v.Next = fmt.Sprintf("Phase %s may write %s. %s Then call tdflow_verify.", next.Name, next.Writes, next.Guide)
		}
		err = w.enter(x, ph, next.Name)
	default:
		v.Next, err = w.fallBack(x, ph)
		v.NextPhase, v.Next = cmp.Or(ph.Rules.OnFail, ph.Name), v.Next+"Fix what failed, then call tdflow_verify again."
	}
	return v, err
}

// phaseNamed returns the phase with a name, or the present one if none is given.
func (r *Repo) phaseNamed(in *intent.Intent, now *Phase, name string) (*Phase, error) {
	if name = strings.TrimSpace(name); name == "" {
		return now, nil
	}
	flow, err := workflow.Load(r.Root, cmp.Or(in.Workflow, "tdflow"))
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

// writes checks that the phase's rule was kept by changes that passed no gate, too.
func (x *examiner) writes(ctx context.Context, ph *Phase) error {
	pr, err := x.repo.progress(x.in.ID)
	if err != nil {
		return err
	}
	since := x.base
	if pr.Workflow == ph.Workflow && pr.Phase == ph.Name {
		if since, err = x.withOthers(ctx, pr.Entered); err != nil {
			return err
		}
	}
	paths, before, after, err := x.between(ctx, since.Tree)
	if err != nil {
		return err
	}
	c := Check{Name: "writes", Summary: fmt.Sprintf("phase %s may write %s. Undo these, or have a person accept them with `remit intent transition %s %s`", ph.Name, ph.Writes, x.in.ID, ph.Name)}
	for _, path := range x.owned(paths) {
		if !ph.MayWrite(path, func() []byte { return before.File(path) }, func() []byte { return after.File(path) }) {
			c.Failures = append(c.Failures, receipt.Failure{File: path, Message: "changed during the phase"})
		}
	}
	if len(c.Failures) > 0 {
		x.note(c)
	}
	return cmp.Or(before.Err(), after.Err())
}

// enter moves the intent on from a phase whose checks have just been run.
func (w *Work) enter(x *examiner, from *Phase, to string) error {
	point := snapshot.Point{Tree: x.now, Revision: w.Repo.Head().Revision}
	return w.Repo.advance(w.Intent, func(pr *progress) {
		if pr.Workflow == from.Workflow && pr.Phase != from.Name && from.Flow.Phase(pr.Phase) != nil {
			return // a person, or another call, has moved it meanwhile
		}
		// Falling back must not launder what the failed phase should not have written.
		if len(x.Failed()) == 0 || pr.Entered.Tree == "" {
			pr.Entered = point
		}
		pr.Workflow, pr.Phase = from.Workflow, to
		if len(x.Failed()) == 0 && (slices.Contains(from.Rules.Checks, workflow.TestFails) || slices.Contains(from.Rules.Checks, workflow.NewTestFails)) {
			pr.Red = point
		}
	})
}

// fallBack returns to the phase in which a failure can be fixed, and says so.
func (w *Work) fallBack(x *examiner, ph *Phase) (string, error) {
	if ph == nil || ph.Rules.OnFail == "" {
		return "", nil
	}
	return fmt.Sprintf("The intent is back in phase %s. ", ph.Rules.OnFail), w.enter(x, ph, ph.Rules.OnFail)
}

// Transition puts an intent in a phase on a person's word, with no checks.
// Given no name, it takes the next phase.
func (w *Work) Transition(ctx context.Context, name string) (*Phase, error) {
	if err := PersonOnly("change a phase"); err != nil {
		return nil, err
	}
	r := w.Repo
	_, in, err := w.Open(ctx)
	if err != nil {
		return nil, err
	}
	from, err := r.Phase(in)
	if err != nil {
		return nil, err
	} else if from == nil {
		return nil, fault.New(fault.Validation, "%s has no workflow", in.ID).Then("Give it one, such as `workflow: tdflow`, in %s.", intent.File)
	}
	to, err := r.phaseNamed(in, from, cmp.Or(name, from.Flow.After(from.Name)))
	if err != nil {
		return nil, err
	}
	tree, err := snapshot.Open(r.Workspace).Take(ctx)
	if err != nil {
		return nil, err
	}
	person := r.Person(ctx)
	err = r.advance(in.ID, func(pr *progress) {
		pr.Workflow, pr.Phase, pr.Entered = to.Workflow, to.Name, snapshot.Point{Tree: tree, Revision: r.Head().Revision}
		pr.Red, pr.LastKey = snapshot.Point{}, ""
		pr.log(fmt.Sprintf("%s moved the intent from phase %s to %s", person, from.Name, to.Name))
	})
	if err == nil {
		_, err = r.Note(ctx, Note{Cause: w.Cause, Event: trace.Intent, Action: "transition", Payload: Payload{"from": from.Name, "phase": to.Name, "by": person}})
	}
	return to, err
}

// remember keeps the result of some checks for the next agent and in the
// ledger, and draws a lesson from each that was fixed.
func (w *Work) remember(ctx context.Context, x *examiner, what, key string) error {
	failed := x.Failed()
	event := what + " passed"
	if len(failed) > 0 {
		event = what + ": " + clip(failed[0].String(), 300)
	}
	var fixed []streak
	err := w.Repo.advance(w.Intent, func(pr *progress) {
		pr.Last, pr.LastKey, pr.Awaiting = &x.Examination, key, false
		pr.log(event)
		fixed = pr.tally(x)
	})
	if err != nil {
		return err
	}
	// Failures quote the code, which no record holds.
	checks := slices.Clone(x.Checks)
	for i := range checks {
		checks[i].Failures, checks[i].Output = nil, ""
	}
	_, err = w.Repo.Note(ctx, Note{Cause: w.Cause, Event: trace.Verification, Action: "checked", Payload: Payload{"summary": what + ": " + x.summary(), "passed": len(failed) == 0, "checks": checks}})
	return cmp.Or(err, w.learnFrom(ctx, x, fixed))
}
