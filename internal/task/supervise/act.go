package supervise

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/text/words"
	"remit/internal/workspace/state"
	"remit/trace"
)

// maxWhy bounds a reason, in bytes.
const maxWhy = 2000

// act carries out a decision. An error says nothing about the unit's work (the database may be unreachable, for
// example), so the same decision is made again next time.
func (u *unit) act(ctx context.Context, d decision) error {
	switch d.action {
	case retract:
		return u.end(ctx, "", u.record.Why)
	case create:
		if u.inEditor() {
			return u.offer()
		}
		return u.create(ctx)
	case cancelStalled:
		return u.cancelStalled(ctx)
	case verify:
		return u.verify(ctx)
	case countFailure:
		return u.countFailure(ctx, d.why)
	case giveUp:
		return u.end(ctx, Failed, d.why)
	}
	return nil
}

// work acts as the supervisor and not as a person, so supervised autonomy asks before each task.
func (u *unit) work() *governance.Work {
	return u.repo.Work(governance.Cause{Intent: u.item.Intent, Tool: "run", Actor: governance.Actor{Client: "supervisor"}})
}

func (u *unit) create(ctx context.Context) error {
	r := u.record
	if r.Outcome != "" {
		r = record{}
	}
	if r.Origin == "" {
		r.Origin = state.NewID("plan")
	}
	r.Task, r.Approval = "", ""
	if err := u.save(r); err != nil {
		return err
	}
	spec := u.spec()
	if r.Failures > 0 {
		spec.Context = strings.TrimSpace(words.Clip(spec.Context, delegate.MaxContext-2*maxWhy) + "\n\nThis goal has been tried before, and " + r.Why)
	}
	_, refusal := delegate.Create(ctx, u.work(), spec)
	// The task may exist even if Create failed, so check the queue.
	if err := load(ctx, []*unit{u}, false); err != nil {
		return err
	}
	if u.task == nil {
		return u.refused(ctx, refusal, "no task could be created")
	}
	r.Task = u.task.ID
	return u.save(r)
}

func (u *unit) cancelStalled(ctx context.Context) error {
	r := u.record
	r.Stalled = true // stored first, or the cancellation could be mistaken for a person's
	if err := u.save(r); err != nil {
		return err
	}
	t, err := delegate.With(ctx, u.repo, func(d *delegate.Service) (task.Task, error) {
		return d.Queue.Cancel(ctx, u.task.ID, fmt.Sprintf("the watchdog saw no progress for %s", u.plan.Stall))
	})
	if err == nil {
		u.task = &t
	} else if fault.Is(err, fault.Validation) || fault.Is(err, fault.TaskRunning) { // it has finished or started landing in the meantime
		r.Stalled = false
		return u.save(r)
	}
	return err
}

// maxReruns limits how often checks are rerun when they change the checkout's files themselves.
const maxReruns = 10

// verify runs the intent's checks on the checkout. The task's own checks ran on a worktree, without what has landed
// since, and perhaps on another machine.
func (u *unit) verify(ctx context.Context) error {
	var why string
	switch {
	case u.handoff != nil:
		why = u.handoff.Holder + " has worked on it"
	case u.task.Status != task.Completed:
		why = u.task.ID + " found nothing to change"
	default:
		why = u.task.ID + " has landed"
	}
	if new(round).facts(u, nil).completed {
		return u.end(ctx, Done, why+", and "+u.item.Intent+" is completed")
	}
	if u.handoff != nil && u.item.Every == 0 {
		if changed, err := u.changed(ctx); err != nil {
			return err
		} else if !changed {
			return u.sendBack(ctx, u.handoff.Holder+" stopped without changing anything under "+u.item.Intent)
		}
	}
	unmet, err := u.check(ctx)
	switch {
	case err != nil:
		return u.refused(ctx, err, why+", but the checkout could not be checked")
	case u.record.Reruns < maxReruns && slices.ContainsFunc(unmet, func(c governance.Check) bool { return c.Name == "content" }):
		r := u.record // files changed while the checks ran, so the results cannot be trusted
		r.Reruns++
		return u.save(r)
	case len(unmet) > 0:
		return u.sendBack(ctx, why+", but the checkout fails its checks: "+(&governance.Examination{Checks: unmet}).String())
	case u.item.Complete:
		why += ", and " + u.item.Intent + " is completed"
	}
	return u.end(ctx, Done, why)
}

func (u *unit) check(ctx context.Context) ([]governance.Check, error) {
	if !u.item.Complete {
		unmet, err := u.work().Unmet(ctx)
		// A task must pass the checks of its phase, but need not finish the workflow, and a later one may add the tests.
		return slices.DeleteFunc(unmet, func(c governance.Check) bool { return c.Name == "workflow" || c.Name == "proof" }), err
	}
	completion, err := u.work().Complete(ctx, u.item.Goal)
	if err != nil {
		return nil, err
	}
	return (&governance.Examination{Checks: completion.Checks}).Failed(), nil
}

// refused deals with the refusal of one of the supervisor's own calls.
func (u *unit) refused(ctx context.Context, err error, what string) error {
	if err == nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	refusal := fault.From(err)
	switch why := what + ": " + refusal.Message; refusal.Code {
	case fault.ApprovalRequired:
		r := u.record
		r.Approval, _ = refusal.Details["approval_id"].(string)
		return u.save(r)
	case fault.Harness, fault.Internal, fault.Timeout, fault.Config:
		if u.task == nil && u.handoff == nil {
			return u.countFailure(ctx, why)
		}
		fallthrough // the work has landed, and another task would only repeat it
	default:
		return u.end(ctx, Failed, why)
	}
}

func (u *unit) countFailure(ctx context.Context, why string) error {
	u.record.Failures++
	if u.record.Failures > u.plan.Retries {
		return u.end(ctx, Failed, why)
	}
	return u.end(ctx, "", why)
}

// end detaches the unit from its task and, if outcome is set, ends its round.
func (u *unit) end(ctx context.Context, outcome State, why string) error {
	r := record{Task: u.record.Task, Failures: u.record.Failures, Outcome: outcome, Why: words.Clip(why, maxWhy), At: time.Now()}
	if u.handoff = nil; u.task != nil {
		r.Task, u.task = u.task.ID, nil
	}
	if err := u.save(r); err != nil || outcome == "" {
		return err
	}
	_, err := u.repo.Note(ctx, governance.Note{Cause: u.work().Cause, Event: trace.Verification, Action: "plan_item",
		Payload: governance.Payload{"item": u.item.ID, "passed": outcome == Done, "message": u.item.ID + ": " + r.Why}})
	return err
}
