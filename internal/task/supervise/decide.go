package supervise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/conversation"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/task"
	"remit/internal/task/delegate"
)

// action is what the supervisor has to do for a unit.
type action int

const (
	nothing       action = iota
	create               // create a task, or offer a handoff
	cancelStalled        // cancel a task that has stalled
	verify               // check the checkout, now that the task is over
	countFailure         // count a failure, after which the unit may be retried
	giveUp               // fail without retrying
	retract              // take back a handoff, which counts as no failure
)

type decision struct {
	action action
	state  State
	why    string
	due    time.Time
}

// facts is what a decision needs to know beyond the unit.
type facts struct {
	completed bool    // the intent is completed
	closed    string  // why no work may be done under the intent
	unmet     *Status // the dependency that is furthest from done
	// editorFree is set if a conversation could take the item.
	editorFree bool
	asking     bool      // the record's approval is still undecided
	since      time.Time // see round.since
	// An intent's checks run only while no other task can land under it. So that they are not starved, a task is
	// created only when no other task works on the same files and none is waiting for its checks.
	othersRun bool
	ahead     string // the item that must go before this one
}

func decide(u *unit, f facts, now time.Time) decision {
	r, every := u.record, u.item.Every
	switch {
	case f.asking:
		return decision{state: Asking, why: fmt.Sprintf("a person decides, with `remit approve %s` or `remit reject %[1]s`", r.Approval)}
	case u.task != nil:
		return follow(u, f, now)
	case u.handoff != nil:
		return followHandoff(u, f, now)
	case r.Origin != "" && r.Task != "":
		return decision{action: giveUp, state: Failed, why: fmt.Sprintf("its task %s is not in the queue: it has been pruned, or is in another database", r.Task)}
	case r.Outcome != "" && every == 0:
		return decision{state: r.Outcome, why: r.Why}
	case r.Outcome != "" && (now.Before(r.At.Add(every)) || !f.mayRecur(r)):
		return decision{state: r.Outcome, why: r.Why + "; due again at " + clock(r.At.Add(every)), due: r.At.Add(every)}
	case f.completed:
		return decision{state: Done, why: u.item.Intent + " is completed"}
	case f.unmet != nil:
		d := decision{state: Waiting, why: fmt.Sprintf("it depends on %s in %s", f.unmet.Item, f.unmet.Workspace)}
		if f.unmet.State == Failed || f.unmet.State == Blocked {
			d.state, d.why = Blocked, d.why+", whose state is "+string(f.unmet.State)
		}
		return d
	case f.closed != "":
		return decision{state: Blocked, why: f.closed}
	}
	d := decision{action: create, state: Due, why: "it has not been done"}
	if r.Outcome != "" {
		d.why = fmt.Sprintf("it last ended at %s, and its cadence is %s", clock(r.At), u.item.Cadence)
	} else if r.Failures > 0 {
		d.why = fmt.Sprintf("retry %d of %d, since %s", r.Failures, u.plan.Retries, r.Why)
		if due := r.At.Add(u.plan.RetryAfter << (r.Failures - 1)); now.Before(due) {
			return decision{state: Retrying, why: "at " + clock(due) + ", " + d.why, due: due}
		}
	}
	if f.ahead != "" {
		return decision{state: Waiting, why: f.ahead + " is ahead of it under " + u.item.Intent}
	}
	return d
}

// follow decides for a unit that has a task.
func follow(u *unit, f facts, now time.Time) decision {
	t := u.task
	switch {
	case t.Status == task.WaitingInput:
		return decision{state: Asking, why: t.Question.Text + " " + delegate.Next(*t)}
	case !t.Status.Finished() && (u.record.Stalled || stalled(t, u.plan.Stall, now)):
		return decision{action: cancelStalled, state: Running, why: fmt.Sprintf("%s has shown no progress for %s, and is to be ended", t.ID, u.plan.Stall)}
	case t.Owner != "" && t.Step == task.Run && t.Base != "" && len(t.Attempts) == 0:
		return decision{state: Running, why: t.ID + " waits for a `remit worker` to take it"}
	case t.Step != "":
		return decision{state: Running, why: t.ID + " has it"}
	case landed(u) && f.completed:
		return decision{action: verify, state: Running, why: u.item.Intent + " is completed"}
	case landed(u) && f.othersRun:
		return decision{state: Waiting, why: "it has landed, and is checked once the other tasks under " + u.item.Intent + " are over"}
	case landed(u):
		return decision{action: verify, state: Running, why: t.ID + " is over, and the checkout is to be checked"}
	case t.Status == task.Cancelled && u.record.Stalled:
		return decision{action: countFailure, state: Running, why: fmt.Sprintf("%s showed no progress for %s", t.ID, u.plan.Stall)}
	case t.Status == task.Cancelled:
		return decision{action: giveUp, state: Failed, why: t.ID + " was cancelled"}
	}
	d := decision{action: countFailure, state: Running, why: t.ID + " failed: " + t.Progress.Message}
	if t.Error != nil && slices.Contains([]fault.Code{fault.Rejected, fault.StaleFile}, t.Error.Code) { // a person rejected or overwrote the work
		d.action, d.state = giveUp, Failed
	}
	return d
}

// stalled reports whether a running agent has made no progress for limit. A task that is queued or landing never
// counts as stalled.
func stalled(t *task.Task, limit time.Duration, now time.Time) bool {
	working := len(t.Attempts) > 0 && t.Attempts[len(t.Attempts)-1].Outcome == ""
	return working && t.Step == task.Run && now.Sub(t.Progress.At) > limit
}

// landed reports whether a unit's task has put its work in the checkout. A recurring task that found nothing to change
// counts too.
func landed(u *unit) bool {
	t := u.task
	if t == nil || t.Step != "" {
		return false
	}
	if t.Status == task.Completed {
		return true
	}
	lastRefused := len(t.Attempts) > 0 && t.Attempts[len(t.Attempts)-1].Outcome == task.Refused
	exitedCleanly := t.Result != nil && t.Result.ExitCode == 0
	return u.item.Every > 0 && t.Status == task.Failed && t.Commit == "" && lastRefused && exitedCleanly
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime) }

// round is one pass over the units.
type round struct {
	since    time.Time // work that ended after this time is not repeated; zero means no limit
	statuses []Status
}

func (r *round) add(u *unit, d decision) {
	s := Status{
		Plan: u.home.Name, Item: u.item.ID, Workspace: u.repo.Name, Intent: u.item.Intent,
		State: d.state, Why: strings.Join(strings.Fields(d.why), " "), Task: u.record.Task, Failures: u.record.Failures, NextDue: d.due,
	}
	if u.task != nil {
		s.Task = u.task.ID
	}
	r.statuses = append(r.statuses, s)
}

func (r *round) facts(u *unit, units []*unit) facts {
	f := facts{since: r.since}
	if p, err := u.repo.Policy(); err != nil {
		f.closed = fault.From(err).Message
	} else if in := p.Intents.Find(u.item.Intent); in == nil {
		f.closed = fmt.Sprintf("%s declares no intent %s", u.repo.Name, u.item.Intent)
	} else if why := p.Closed(in); why != "" {
		f.completed, f.closed = in.Status == intent.Completed, in.ID+" "+why
	} else {
		f.editorFree = slices.ContainsFunc(u.live, func(c conversation.Conversation) bool { return c.MayTake(p, in.ID) })
	}
	if u.record.Approval != "" {
		request, err := u.repo.Request(u.record.Approval)
		f.asking = err == nil && request.Status == governance.Waiting
	}
	for i, s := range r.statuses {
		if s.Plan == u.home.Name && s.State != Done && slices.Contains(u.item.DependsOn, s.Item) {
			f.unmet = cmp.Or(f.unmet, &r.statuses[i])
			if s.State == Failed || s.State == Blocked {
				f.unmet = &r.statuses[i]
			}
		}
	}
	for i, other := range units {
		if other == u || other.repo != u.repo || other.item.Intent != u.item.Intent {
			continue
		}
		open := other.task != nil && other.task.Step != ""
		f.othersRun = f.othersRun || open && other.task.Status != task.WaitingInput
		due := i < len(r.statuses) && r.statuses[i].State == Due
		if (open || due || other.handoff != nil) && overlap(u.item.Scope, other.item.Scope) || landed(other) && other.record.Approval == "" {
			f.ahead = other.item.ID
		}
	}
	return f
}

// overlap reports whether two items' scopes overlap. A scope with only exclusions, or no globs, means the intent's
// whole scope.
func overlap(a, b intent.Scope) bool {
	whole := func(s intent.Scope) bool {
		return !slices.ContainsFunc(s, func(glob string) bool { return !strings.HasPrefix(glob, "!") })
	}
	return whole(a) || whole(b) || a.Overlaps(b)
}

func (f facts) mayRecur(r record) bool { return f.since.IsZero() || r.At.Before(f.since) }
