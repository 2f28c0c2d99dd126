package dashboard

import (
	"context"
	"net/http"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/task"
	"remit/internal/task/delegate"
)

// action is something that the person does to a request, a task, an intent or a path.
type action struct {
	Do   string `json:"do"`
	ID   string `json:"id"`
	Text string `json:"text"` // their note, answer, advice or phase
}

func act(req *http.Request, r *governance.Repo) (struct{}, error) {
	var a action
	if err := decode(req, &a); err != nil {
		return struct{}{}, err
	}
	if err := governance.PersonOnly("act on the dashboard"); err != nil {
		return struct{}{}, err
	}
	if a.ID == "" {
		return struct{}{}, fault.New(fault.Validation, "the action names nothing to act on").Then("Reload the page.")
	}
	// A tab that closes must not leave a decision half made.
	return struct{}{}, a.run(context.WithoutCancel(req.Context()), r)
}

func (a action) run(ctx context.Context, r *governance.Repo) (err error) {
	work := r.Work(governance.Cause{Intent: a.ID, Tool: "dashboard", Actor: governance.Actor{Client: "page", Human: true}})
	decision := governance.Decision{Text: a.Text, Via: "page"}
	onTask := func(do func(*delegate.Service, context.Context, string, string) (task.Task, error)) error {
		_, err := delegate.With(ctx, r, func(d *delegate.Service) (task.Task, error) { return do(d, ctx, a.ID, a.Text) })
		return err
	}
	switch a.Do {
	case "approve", "approve-always", "reject":
		decision.Approve, decision.Always = a.Do != "reject", a.Do == "approve-always"
		_, err = r.Settle(ctx, a.ID, decision)
	case "answer":
		if err = delegate.CheckText("the answer", a.Text, delegate.MaxResponse); err == nil {
			decision.By = r.Person(ctx)
			_, err = r.Answer(ctx, a.ID, decision)
		}
	case "dismiss":
		_, err = r.Withdraw(ctx, a.ID)
	case "resolve":
		_, err = r.ResolveBreaches(ctx, []string{a.ID}, a.Text)
	case "restore":
		var done *governance.Restored
		if done, err = r.RestoreBreaches(ctx, []string{a.ID}, a.Text); err == nil && done.Left[a.ID] != "" {
			err = fault.New(fault.Validation, "%s was not restored: %s", a.ID, done.Left[a.ID]).Then("Put it back by hand, or accept the change.")
		}
	case "task-respond":
		err = onTask((*delegate.Service).Respond)
	case "task-guide":
		err = onTask((*delegate.Service).Guide)
	case "task-cancel":
		err = onTask((*delegate.Service).Cancel)
	case "job-cancel":
		err = r.CancelJob(a.ID)
	case "intent-guide":
		err = work.Guide(ctx, a.Text)
	case "intent-phase":
		_, err = work.Transition(ctx, a.Text)
	case "intent-reopen":
		err = work.Reopen(ctx, false)
	case "intent-block":
		err = r.SetStatus(ctx, work.Cause, intent.Blocked)
	default:
		err = fault.New(fault.Validation, "there is no action %.40q", a.Do).Then("Reload the page.")
	}
	return err
}
