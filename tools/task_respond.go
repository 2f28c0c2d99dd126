package tools

import (
	"context"
	"slices"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/delegate"
)

func init() { register("tasks", taskRespond) }

func taskRespond() tool {
	type input struct {
		Response string `json:"response" min:"1" max:"1000"`
		TaskID   string `json:"taskId,omitempty"`
		inWorkspace
	}
	return define(definition{
		Name: "task_respond", Title: "Answer a task's question", Effect: adds,
		Description: "Pass the person's answer to another agent's question. It never grants an approval.",
	}, func(ctx context.Context, c *call, in input) (view taskView, err error) {
		if in.TaskID == "" {
			if in.TaskID, err = c.onlyQuestion(ctx, in.inWorkspace); err != nil {
				return view, err
			}
		}
		r, view, err := c.findOwnTask(ctx, in.TaskID)
		if err != nil {
			return view, err
		}
		if view.Kind == delegated {
			return withDelegated(ctx, r, func(d *delegate.Service) (task.Task, error) { return d.Respond(ctx, in.TaskID, in.Response) })
		}
		q, err := r.Request(in.TaskID)
		switch {
		case err != nil:
			return view, fault.New(fault.Validation, "%s has asked nothing", in.TaskID).Then("task_status shows which tasks wait for input.")
		case q.Question && q.Actor.URL == c.session.URL():
			return view, fault.New(fault.Forbidden, "a connection cannot answer its own question").Then("Wait for the person with task_status.")
		}
		q, err = r.Answer(ctx, in.TaskID, governance.Decision{Text: in.Response, By: c.actor("").Client, Via: "task_respond"})
		return requestView(q), err
	})
}

func (c *call) onlyQuestion(ctx context.Context, in inWorkspace) (string, error) {
	r, err := c.repo(in)
	if err != nil {
		return "", err
	}
	tasks, err := listTasks(ctx, r)
	if err != nil {
		return "", err
	}
	tasks = slices.DeleteFunc(tasks, func(t taskView) bool { return t.Question == "" || t.ApprovalID != "" })
	if len(tasks) != 1 {
		return "", fault.New(fault.Validation, "%d questions are waiting", len(tasks)).Then("Name one by its taskId; task_status lists them.")
	}
	return tasks[0].TaskID, nil
}
