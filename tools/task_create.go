package tools

import (
	"cmp"
	"context"

	"remit/internal/task"
	"remit/internal/task/delegate"
)

func init() { register("tasks", taskCreate) }

func taskCreate() tool {
	type input struct {
		Goal      string   `json:"goal" min:"1" max:"2000"`
		Agent     string   `json:"agent,omitempty" doc:"auto, claude, gemini, copilot, codex or a configured name"`
		Timeout   *int     `json:"timeout,omitempty" min:"1000" max:"1800000" doc:"ms"`
		Context   string   `json:"context,omitempty" doc:"Longer background"`
		Scope     []string `json:"scope,omitempty" doc:"Narrows the intent's"`
		Land      string   `json:"land,omitempty" enum:"auto,review"`
		Priority  int      `json:"priority,omitempty" doc:"Higher goes first"`
		WaitingOn []string `json:"waiting_on,omitempty" doc:"taskIds"`
		byModel
	}
	return define(definition{
		Name: "task_create", Title: "Delegate a task", Effect: runs,
		Description: "Have a coding agent work on a goal in its own worktree. Only work that passes the checks lands.",
	}, func(ctx context.Context, c *call, in input) (taskView, error) {
		w, err := c.changing(ctx, in.byModel)
		if err != nil {
			return taskView{}, err
		}
		t, err := delegate.Create(ctx, w, task.Spec{
			Goal: in.Goal, Context: in.Context, Agent: cmp.Or(in.Agent, delegate.Auto), Scope: in.Scope,
			TimeoutMS: *cmp.Or(in.Timeout, new(delegate.DefaultTimeout)), Review: in.Land == "review",
			Priority: in.Priority, WaitingOn: in.WaitingOn,
		})
		return delegatedView(t), err
	})
}
