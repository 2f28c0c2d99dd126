package tools

import (
	"context"
	"time"

	"remit/internal/task"
	"remit/internal/task/delegate"
)

func init() { register("tasks", taskCancel) }

func taskCancel() tool {
	type input struct {
		TaskID string `json:"taskId"`
		Reason string `json:"reason,omitempty" max:"500"`
		inWorkspace
	}
	return define(definition{
		Name: "task_cancel", Title: "Cancel a task", Effect: replaces, Idempotent: true,
		Description: "Stop a task or a long call, or withdraw a request.",
	}, func(ctx context.Context, c *call, in input) (taskView, error) {
		r, view, err := c.findOwnTask(ctx, in.TaskID)
		switch {
		case err != nil:
		case view.Kind == delegated:
			return withDelegated(ctx, r, func(d *delegate.Service) (task.Task, error) { return d.Cancel(ctx, in.TaskID, in.Reason) })
		case view.Kind == "approval" || view.Kind == "question":
			_, err = r.Withdraw(ctx, in.TaskID)
		default:
			err = r.CancelJob(in.TaskID)
		}
		if err != nil {
			return view, err
		}
		return c.awaitOther(ctx, in.TaskID, 10*time.Second)
	})
}
