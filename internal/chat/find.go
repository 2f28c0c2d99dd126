package chat

import (
	"cmp"
	"context"
	"slices"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/text/words"
)

// item is a request or a task, with its repository.
type item struct {
	repo    *governance.Repo
	request *governance.Request
	task    *task.Task
}

// find looks for an id in every repository, since a person is told of requests from all of them.
func (b *Bridge) find(ctx context.Context, id string) (item, error) {
	var unread error
	for _, r := range b.Hub.Repos() {
		if q, err := r.Request(id); err == nil {
			return item{repo: r, request: &q}, nil
		} else if !fault.Is(err, fault.NotFound) {
			unread = err
		}
		tasks, err := delegate.Survey(ctx, r, false)
		if i := slices.IndexFunc(tasks, func(t task.Task) bool { return t.ID == id }); i >= 0 {
			return item{repo: r, task: &tasks[i]}, nil
		}
		unread = cmp.Or(unread, err)
	}
	return item{}, cmp.Or(unread, refuse("There is no %s. /status lists what runs and what waits.", words.Line(id, 40)))
}

// findTarget finds what a command names or replies to, and returns its other arguments.
func (t *turn) findTarget(ctx context.Context, args, usage string) (it item, rest string, err error) {
	id, rest, err := t.target(args, usage)
	if err == nil {
		it, err = t.find(ctx, id)
	}
	return it, rest, err
}

func (it item) id() string {
	if it.task != nil {
		return it.task.ID
	}
	return it.request.ID
}

// waiting returns what the item asks of a person now. Its kind is empty if that is nothing.
// A task's approval is an item of its own.
func (it item) waiting() subject {
	switch {
	case it.request != nil && it.request.Status == governance.Waiting:
		return subject{Kind: aRequest, ID: it.request.ID}
	case it.task != nil && it.task.Status == task.WaitingInput && it.task.Question.Reason != task.Approval:
		// A task may ask many questions under its one id.
		return subject{Kind: aTaskQuestion, ID: it.task.ID, State: it.task.Question.Asked.UTC().String()}
	}
	return subject{}
}

// survey returns a repository's tasks and its waiting requests, oldest first. It also replaces
// a worker that has died.
func survey(ctx context.Context, r *governance.Repo) (items []item, err error) {
	tasks, tasksErr := delegate.List(ctx, r)
	for i := range tasks {
		items = append(items, item{repo: r, task: &tasks[i]})
	}
	requests, err := r.Requests()
	for i, q := range requests {
		if q.Status == governance.Waiting {
			items = append(items, item{repo: r, request: &requests[i]})
		}
	}
	return items, cmp.Or(err, tasksErr)
}
