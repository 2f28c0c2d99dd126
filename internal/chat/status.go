package chat

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task/delegate"
)

// status shows one request or task or, given none, what runs and waits in every repository.
func (t *turn) status(ctx context.Context, args string) (*post, error) {
	if about := t.repliedTo(); args == "" && (about.Kind == "" || about.Kind == aDraft) {
		return t.overview(ctx), nil
	}
	it, _, err := t.findTarget(ctx, args, "/status ID")
	switch {
	case err != nil:
		return nil, err
	case it.waiting().Kind != "":
		return it.ask(new(post), 1), nil
	case it.request != nil:
		return nil, errSettled(*it.request)
	}
	p := it.report()
	p.about = t.room.following(it)
	return p, nil
}

// show shows a page of a request, or of a task's diff.
func (t *turn) show(ctx context.Context, args string) (*post, error) {
	it, rest, err := t.findTarget(ctx, args, "/show ID")
	if err != nil {
		return nil, err
	}
	number, err := strconv.Atoi(cmp.Or(rest, "1"))
	switch {
	case err != nil || number < 1:
		return nil, refuse("A page is a number from 1, as in /show %s 2", it.id())
	case it.waiting().Kind != "":
		return it.ask(new(post), number), nil
	case it.request != nil:
		return nil, errSettled(*it.request)
	}
	history, err := delegate.Recall(ctx, it.repo, it.id())
	if err != nil {
		return nil, err
	} else if history.Diff == "" {
		return nil, refuse("%s has no diff: it is %s.", it.id(), it.state())
	}
	return say("The diff of %s, which is %s:", it.id(), it.state()).page(history.Diff, it.id(), number), nil
}

func (t *turn) overview(ctx context.Context) *post {
	var waiting, working, violations, unread []string
	for _, r := range t.Hub.Repos() {
		items, err := survey(ctx, r)
		for _, it := range items {
			if it.waiting().Kind != "" {
				waiting = append(waiting, fmt.Sprintf("%s, %s: %s", it.id(), it.where(), it.title()))
			} else if it.task != nil && !it.task.Status.Finished() {
				working = append(working, fmt.Sprintf("%s, %s, %s: %s", it.id(), it.where(), it.state(), it.title()))
			}
		}
		breaches, breachesErr := r.Breaches()
		violations = append(violations, describeBreaches(r, breaches)...)
		if err := cmp.Or(err, breachesErr); err != nil {
			unread = append(unread, r.Name+": "+fault.From(err).Message)
		}
	}
	p := new(post).list("Waiting for a person:", waiting).list("Tasks:", working).
		list("Standing violations, for `remit resolve`:", violations).list("I could not read:", unread)
	if len(p.parts) == 0 {
		return say("No task is running, and nothing waits for you.")
	} else if len(waiting)+len(working) > 0 {
		p.say("/status ID shows one.")
	}
	return p
}

func describeBreaches(r *governance.Repo, breaches []governance.Breach) (lines []string) {
	for _, b := range breaches {
		lines = append(lines, fmt.Sprintf("%s: %s (%s)", r.Name, b.Path, b.Code))
	}
	return lines
}
