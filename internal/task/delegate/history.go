package delegate

import (
	"context"
	"errors"
	"fmt"

	"remit/governance"
	"remit/internal/task"
	"remit/internal/task/agent"
)

// History is everything that is stored about a task.
type History struct {
	task.Task
	Cost   agent.Usage  `json:"cost"`
	Next   string       `json:"next,omitempty"`
	Prompt string       `json:"prompt"`
	Diff   string       `json:"diff"`
	Log    []task.Entry `json:"log"`
}

// Recall returns everything that a checkout has stored about a task.
func Recall(ctx context.Context, repo *governance.Repo, id string) (History, error) {
	return With(ctx, repo, func(d *Service) (History, error) { return d.Recall(ctx, id) })
}

// Recall returns everything that is stored about a task.
func (d *Service) Recall(ctx context.Context, id string) (History, error) {
	t, err := d.Queue.Get(ctx, id)
	if err != nil {
		return History{}, err
	}
	prompt, promptErr := d.Queue.Text(ctx, id, task.Prompt)
	diff, diffErr := d.Queue.Text(ctx, id, task.Diff)
	log, logErr := d.Queue.Log(ctx, id)
	return History{t, t.Cost(), Next(t), prompt, diff, append([]task.Entry{}, log...)}, errors.Join(promptErr, diffErr, logErr)
}

// Next says what a person can do about a task, if it needs anything.
func Next(t task.Task) string {
	switch {
	case t.Status == task.WaitingInput && t.Question.Reason == task.Approval:
		return fmt.Sprintf("A person decides, with `remit approve %s` or `remit reject %[1]s`.", t.Question.ApprovalID)
	case t.Status == task.WaitingInput:
		return fmt.Sprintf("Pass on the person's answer with task_respond, or `remit task respond %s ANSWER`.", t.ID)
	case t.Status.Finished() && t.Status != task.Completed && t.Branch != "":
		return fmt.Sprintf("Nothing has landed. Its work is on a branch: `git show %s`.", t.Branch)
	}
	return ""
}

// settled reports whether nothing more will happen to a task until someone acts. It checks the approval request
// itself, because the task is updated only after a worker has noticed the decision.
func settled(repo *governance.Repo, t task.Task) bool {
	if t.Status == task.WaitingInput && t.Question.Reason == task.Approval {
		request, err := repo.Request(t.Question.ApprovalID)
		return err != nil || request.Status == governance.Waiting
	}
	return t.Settled()
}
