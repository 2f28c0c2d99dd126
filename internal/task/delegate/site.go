package delegate

import (
	"context"
	"errors"
	"math"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/git/worktree"
	"remit/internal/task"
)

// Site is how a runner reaches the checkout that a task belongs to.
type Site interface {
	// Fetch returns the commit that a task starts from, which is t.Base if that is
	// set. It and t.Commit are then in the runner's repository.
	Fetch(ctx context.Context, t task.Task) (base string, err error)
	// Deliver puts a commit on a branch that the checkout can get.
	Deliver(ctx context.Context, branch, commit string) error
	// Approve returns nil once a person has approved the request.
	Approve(ctx context.Context, claim *task.Claim, request governance.Request) error
}

// checkout is the Site of a runner that works beside the checkout.
type checkout struct{ repo *governance.Repo }

func (c checkout) Fetch(ctx context.Context, t task.Task) (string, error) {
	if t.Base != "" {
		return t.Base, nil
	}
	return presentFiles(ctx, c.repo, worktree.Snapshot)
}

// presentFiles returns a commit of the checkout's current files. It retries, because git fails if a file that it has
// listed disappears, as another landing's temporary files do.
func presentFiles(ctx context.Context, repo *governance.Repo, take func(context.Context, *git.Repo) (string, error)) (commit string, err error) {
	const tries = 5
	for range tries {
		if commit, err = take(ctx, repo.Git); err == nil || pause(ctx, task.PollInterval) != nil {
			break
		}
	}
	return commit, err
}

func (c checkout) Deliver(ctx context.Context, branch, commit string) error {
	return worktree.SetBranch(ctx, c.repo.Git, branch, commit)
}

func (c checkout) Approve(ctx context.Context, claim *task.Claim, request governance.Request) error {
	return untilDecided(ctx, c.repo, claim, func() error {
		_, err := c.repo.Require(ctx, request)
		return err
	})
}

// untilDecided repeats a call that fails with APPROVAL_REQUIRED, each time waiting for a person's decision first.
// Meanwhile the task is waiting_input.
func untilDecided(ctx context.Context, repo *governance.Repo, claim *task.Claim, call func() error) error {
	for {
		err := call()
		if !fault.Is(err, fault.ApprovalRequired) {
			return err
		}
		refusal := fault.From(err)
		id, _ := refusal.Details["approval_id"].(string)
		if err := ask(claim, task.Question{Reason: task.Approval, Text: refusal.Message, ApprovalID: id}); err != nil {
			return err
		}
		request, err := repo.AwaitRequest(ctx, id, math.MaxInt64)
		if err := errors.Join(err, stopWaiting(claim)); err != nil {
			return err
		}
		if request.Status != governance.Approved && request.Status != governance.Rejected {
			return errUndecided(request)
		}
	}
}

func errUndecided(request governance.Request) *fault.Error {
	return fault.New(fault.Rejected, "nobody approved this, and the request is %s: %s", request.Status, request.Title).
		With("approval_id", request.ID).Then("Go on without it.")
}

// update changes a task unless it has finished, for example because it was just cancelled.
func update(claim *task.Claim, change func(*task.Task)) (task.Task, error) {
	return claim.Update(func(t *task.Task) error {
		if t.Status.Finished() {
			return task.ErrFinished
		}
		change(t)
		return nil
	})
}

func ask(claim *task.Claim, q task.Question) error {
	claim.Log("asked", q.Text)
	_, err := update(claim, func(t *task.Task) { t.Ask(q) })
	return err
}

// stopWaiting ends the wait for an approval, if there is one.
func stopWaiting(claim *task.Claim) error {
	_, err := update(claim, func(t *task.Task) {
		if t.Question != nil && t.Question.Reason == task.Approval {
			t.Status, t.Question = task.Running, nil
		}
	})
	return err
}
