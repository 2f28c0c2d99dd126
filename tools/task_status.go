package tools

import (
	"context"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/task"
	"remit/internal/task/delegate"
)

func init() { register("tasks", taskStatus) }

func taskStatus() tool {
	type input struct {
		TaskID string `json:"taskId,omitempty" doc:"Or an approval_id"`
		Wait   int    `json:"wait,omitempty" min:"0" max:"45000" doc:"ms to wait for it to end"`
		inWorkspace
	}
	type output struct {
		Task  *taskView  `json:"task,omitempty"`
		Tasks []taskView `json:"tasks,omitzero"`
	}
	return define(definition{
		Name: "task_status", Title: "Show or await tasks", Effect: reads,
		Description: "Show a task, long call, approval or question, or list them all.",
	}, func(ctx context.Context, c *call, in input) (any, error) {
		if in.TaskID == "" {
			r, err := c.repo(in.inWorkspace)
			if err != nil {
				return nil, err
			}
			tasks, err := listTasks(ctx, r)
			return &output{Tasks: tasks}, err
		}
		wait := time.Duration(in.Wait) * time.Millisecond
		r, view, err := c.findTask(ctx, in.TaskID)
		var dialog *mcp.CallToolResult
		switch {
		case err != nil:
		case view.Kind != delegated:
			view, err = c.awaitOther(ctx, in.TaskID, wait)
		default:
			if view, dialog, err = c.awaitDelegated(ctx, r, in.TaskID, wait); dialog != nil {
				return dialog, nil
			}
		}
		return &output{Task: &view}, err
	})
}

// awaitDelegated waits for a task. An approval that it needs is shown to the
// person here, since its worker has no client to ask.
func (c *call) awaitDelegated(ctx context.Context, r *governance.Repo, id string, wait time.Duration) (taskView, *mcp.CallToolResult, error) {
	until := time.Now().Add(wait)
	notify := c.notifier(ctx)
	for {
		view, err := withDelegated(ctx, r, func(d *delegate.Service) (task.Task, error) { return d.Await(ctx, id, time.Until(until), notify) })
		if err != nil || view.ApprovalID == "" {
			return view, nil, err
		}
		q, err := r.Request(view.ApprovalID)
		if err != nil || q.Status != governance.Waiting {
			return view, nil, nil // The request was answered, and the worker has not noticed yet.
		}
		if dialog, settled := c.show(ctx, r, q); dialog != nil {
			return view, dialog, nil
		} else if !settled {
			view.Next = strings.TrimSpace(c.showElsewhere(r, q) + " " + view.Next)
			return view, nil, nil
		}
	}
}

// awaitOther waits for a long call or a request.
func (c *call) awaitOther(ctx context.Context, id string, wait time.Duration) (taskView, error) {
	return governance.Await(ctx, wait, func() (taskView, bool, error) {
		_, view, err := c.findTask(ctx, id)
		return view, view.settled(), err
	})
}

// notifier sends a task's progress to a client that has asked for it. It counts
// the messages, since the value must rise and a percentage need not.
func (c *call) notifier(ctx context.Context) func(task.Task) {
	params := mcp.ProgressNotificationParams{ProgressToken: c.req.Params.GetProgressToken()}
	return func(t task.Task) {
		if params.ProgressToken != nil {
			params.Progress++
			params.Message = t.Progress.Message
			_ = c.req.Session.NotifyProgress(ctx, new(params)) // if it is lost, the result still has the progress
		}
	}
}
