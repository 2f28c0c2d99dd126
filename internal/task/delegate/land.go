package delegate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/git/worktree"
	"remit/internal/task"
	"remit/internal/text/words"
	"remit/trace"
)

// maxMerges bounds how often a landing starts over because a file changed under it.
const maxMerges = 5

// Lander does the land step. The task's Base and Commit must be in its repository.
type Lander struct{ Repo *governance.Repo }

// Land is the [task.Handler] of the land step.
func (l *Lander) Land(ctx context.Context, claim *task.Claim) (err error) {
	defer fault.RecoverPanic(&err)
	t, _ := claim.Task()
	if !t.Status.Finished() {
		if err := l.land(ctx, claim, t); err != nil {
			return err
		}
		if t, _ = claim.Task(); !t.Status.Finished() {
			return nil
		}
	}
	return l.close(context.WithoutCancel(ctx), claim, t)
}

func (l *Lander) land(ctx context.Context, claim *task.Claim, t task.Task) error {
	if t.Landing { // a worker died while landing, so only the ledger knows whether the work is in
		record, err := l.recordOf(ctx, t.ID)
		if err := errors.Join(err, endLanding(claim, record)); err != nil || record != "" {
			return err
		}
	}
	if q := t.Question; q != nil && q.Reason == task.Conflict && q.Answer != retry {
		return settleConflict(claim, t)
	}
	branch, retried := l.Repo.Head().Branch, t.Question != nil && t.Question.Answer == retry
	if t.From != "" && t.From != branch && !retried {
		return l.askAboutConflict(claim, fmt.Sprintf("It was asked for on the branch %s, which is no longer checked out; a retry lands it on whichever is.", t.From))
	}
	if _, err := update(claim, func(t *task.Task) { t.Status, t.Question, t.From = task.Running, nil, branch }); err != nil {
		return err
	}
	changes, err := worktree.Changes(ctx, l.Repo.Git, t.Base, t.Commit)
	if err != nil {
		return err
	}
	work := landing(l.Repo, t)
	for range maxMerges {
		err = untilDecided(ctx, l.Repo, claim, func() error { return l.merge(ctx, claim, changes, work) })
		if !fault.Is(err, fault.StaleFile) {
			break
		}
	}
	if fault.Is(err, fault.Config) || fault.Is(err, fault.StaleFile) { // a person is in the middle of something
		return l.askAboutConflict(claim, fault.From(err).Message)
	}
	return err
}

// merge lands the changes on the files as they are now, if it may.
func (l *Lander) merge(ctx context.Context, claim *task.Claim, changes []worktree.FileDiff, work *governance.Landing) error {
	t, _ := claim.Task()
	merged, conflicts, err := worktree.Merge(ctx, l.Repo.Workspace, changes)
	switch {
	case err != nil:
		return err
	case len(conflicts) > 0:
		return l.askAboutConflict(claim, "Your own edits conflict with it in "+words.Clip(strings.Join(conflicts, ", "), 1000)+".")
	case len(merged) == 0:
		_, err := update(claim, func(t *task.Task) { t.Finish(task.Completed, "The checkout already holds this work.") })
		return err
	}
	// From here on it cannot be cancelled, and if this worker dies the next one looks in the ledger.
	if _, err := update(claim, func(t *task.Task) { t.Landing = true }); err != nil {
		return err
	}
	outcome, err := work.Apply(context.WithoutCancel(ctx), fileChanges(merged))
	if err == nil {
		for _, warning := range outcome.Warnings {
			claim.Log("remit", warning)
		}
		return endLanding(claim, outcome.TraceID)
	}
	var record string
	if fault.From(err).Code == fault.Internal { // it may have failed after the record
		record, _ = l.recordOf(ctx, t.ID)
	}
	if ended := endLanding(claim, record); ended != nil || record != "" {
		return ended
	}
	return err
}

// landing describes a task's work for the gate.
func landing(repo *governance.Repo, t task.Task) *governance.Landing {
	return repo.Work(cause(t)).Landing(governance.TaskWork{
		Title: fmt.Sprintf("Land %s: %s", t.ID, line(t.Goal)), Key: t.ID + t.Commit,
		Scope: t.Scope, Review: t.Review, Weakened: t.Weakened, Payload: governance.Payload{"goal": t.Goal},
	})
}

// recordOf returns the id of the record with which a task landed, or "".
func (l *Lander) recordOf(ctx context.Context, id string) (string, error) {
	if err := l.Repo.Recover(ctx); err != nil {
		return "", err
	}
	found, err := l.Repo.Ledger.Newest(1, func(e trace.Entry) bool {
		return !e.Unreadable && bytes.Contains(e.Raw, []byte(id)) && e.Record().TaskID == id && e.Record().Event == trace.WriteEnd
	})
	if len(found) == 0 {
		return "", err
	}
	return found[0].Record().ID, nil
}

// endLanding completes the task if there is a record of its landing.
func endLanding(claim *task.Claim, record string) error {
	_, err := update(claim, func(t *task.Task) {
		if t.Landing = false; record == "" {
			return
		}
		message := "Landed."
		if len(t.Checks) == 1 {
			message = "Landed. Only its scope was checked, since there is no verify command, contract or criterion to run."
		}
		t.Result.TraceID, t.Progress.Percent = record, 100
		t.Finish(task.Completed, message)
	})
	return err
}

func (l *Lander) askAboutConflict(claim *task.Claim, why string) error {
	t, _ := claim.Task()
	return askAloud(l.Repo, claim, task.Question{Reason: task.Conflict, Options: []string{retry, redo, stop}, Text: fmt.Sprintf(
		"The work has passed and is on the branch %s, but nothing has landed. %s "+
			"Answer retry once that is fixed, redo to have the agent start again from your present files, or stop.", t.Branch, why)})
}

func settleConflict(claim *task.Claim, t task.Task) error {
	switch t.Question.Answer {
	case stop:
		return fault.New(fault.StaleFile, "Stale File: the work conflicts with edits in the checkout, and has not landed").
			Then("Take what you need from the branch %s.", t.Branch)
	case redo:
		_, err := update(claim, func(t *task.Task) {
			t.Told = append(t.Told, fmt.Sprintf("The files have changed since an earlier attempt, which `git show %s` shows. Do the work again, and keep those changes.", t.Commit))
			t.Step, t.Question, t.From, t.Base, t.Commit = task.Run, nil, "", "", ""
		})
		return err
	}
	return nil // not answered yet
}

// close records how a task ended, and removes what it and older tasks no
// longer need.
func (l *Lander) close(ctx context.Context, claim *task.Claim, t task.Task) error {
	requests, err := l.Repo.Requests()
	for _, q := range requests {
		if q.Actor.Task == t.ID && q.Status == governance.Waiting {
			_, _ = l.Repo.Withdraw(ctx, q.ID) // a person may have decided just now
		}
	}
	payload := governance.Payload{"message": line(t.Progress.Message), "attempts": len(t.Attempts), "cost": t.Cost()}
	_, noted := l.Repo.Note(ctx, governance.Note{Cause: cause(t), Event: trace.Task, Action: string(t.Status), Payload: payload})
	l.Repo.Notify(governance.Notice{Kind: governance.TaskEnded, ID: t.ID, Intent: t.Intent, Title: line(t.Goal), Status: string(t.Status)})
	landed := t.Status == task.Completed && t.Branch != "" && worktree.DropBranch(ctx, l.Repo.Git, t.Branch, t.Commit)
	if err := errors.Join(err, noted, l.prune(ctx, claim.Queue)); err != nil {
		claim.Log("remit", "While closing the task: "+err.Error())
	}
	_, err = claim.Update(func(t *task.Task) error {
		if t.Step = ""; landed {
			t.Branch = ""
		}
		return nil
	})
	return err
}

// prune also deletes an old task's branch, unless someone has worked on it.
func (l *Lander) prune(ctx context.Context, queue *task.Queue) error {
	p, err := l.Repo.Policy()
	if err != nil {
		return err
	}
	old, err := queue.Prune(ctx, p.Config.Tasks.Keep)
	for _, t := range old {
		if t.Branch != "" {
			worktree.DropBranch(ctx, l.Repo.Git, t.Branch, t.Commit)
		}
	}
	return err
}
