package dashboard

import (
	"context"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
)

func (a action) onIntent(ctx context.Context, r *governance.Repo) (done outcome, err error) {
	work := r.Work(causeOf(a.ID))
	if a.Do == "intent-add" {
		added, err := r.AddIntent(ctx, causeOf(""), a.Intent)
		if err != nil {
			return done, err
		}
		return outcome{Said: "Added " + added.ID + ".", ID: added.ID}, nil
	}
	_, in, err := declared(r, a.ID)
	if err != nil {
		return done, err
	}
	sameStatus := a.unchanged(string(in.Status), "the status of "+in.ID)
	switch a.Do {
	case "intent-guide":
		return done, work.Guide(ctx, a.Text)
	case "intent-block":
		return done, work.Stop(ctx, a.Text)
	case "intent-scope":
		return done, r.SetScope(ctx, work.Cause, r.Person(ctx), a.From, a.To)
	case "intent-phase":
		return done, a.changePhase(ctx, work, in)
	case "intent-send-back":
		if sameStatus != nil {
			return done, sameStatus
		}
		return done, work.SendBack(ctx, a.Text)
	case "intent-reopen":
		if sameStatus != nil {
			return done, sameStatus
		}
		return reopen(ctx, work)
	case "intent-complete":
		if err := a.filesUnchanged(ctx, r, in.ID); err != nil {
			return done, err
		}
		return complete(ctx, r, in.ID)
	}
	return done, a.unknown()
}

func declared(r *governance.Repo, id string) (*governance.Policy, *intent.Intent, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, nil, err
	}
	if in := p.Intents.Find(id); in != nil {
		return p, in, nil
	}
	return nil, nil, fault.New(fault.NotFound, "%s has no intent %.100q", r.Name, id).Then("It may be on another branch.")
}

func (a action) changePhase(ctx context.Context, work *governance.Work, in *intent.Intent) error {
	phase, err := work.Repo.Phase(in)
	if err == nil && phase != nil {
		err = a.unchanged(phase.Name, "the phase of "+in.ID)
	}
	if err == nil {
		_, err = work.Transition(ctx, a.Text)
	}
	return err
}

// reopen says so if something other than its status still keeps the intent closed.
func reopen(ctx context.Context, work *governance.Work) (done outcome, err error) {
	if err := work.Reopen(ctx, false); err != nil {
		return done, err
	}
	p, in, err := declared(work.Repo, work.Intent)
	if err == nil && p.Closed(in) != "" {
		done.Said = in.ID + " is reopened, but allows no work yet: it " + p.Closed(in) + "."
	}
	return done, err
}

// complete runs an intent's checks. Unless they end at once, they go on as a job, whose progress the page shows.
func complete(ctx context.Context, r *governance.Repo, id string) (outcome, error) {
	work := r.Work(causeOf(id))
	done, job, err := governance.Background(governance.WithPatience(ctx, 300*time.Millisecond), r, work.Cause, "The checks of "+id,
		func(ctx context.Context) (*governance.Completion, error) { return work.Complete(ctx, "") })
	switch {
	case fault.Is(err, fault.ApprovalRequired):
		return outcome{Said: "The checks pass. The rest is for you to judge."}, nil
	case err != nil || job != "":
		return outcome{}, err
	case !done.Passed:
		return outcome{Said: "The checks have run, and some fail."}, nil
	}
	return outcome{Said: id + " has its receipt."}, nil
}
