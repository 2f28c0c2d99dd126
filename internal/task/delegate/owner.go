package delegate

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/git/worktree"
	"remit/internal/task"
)

// owner does the steps of a shared queue that need the checkout: it sends a
// task's code to the git remote, and lands what comes back.
type owner struct {
	repo   *governance.Repo
	remote worktree.Remote
}

// baseRef names the ref for a task's starting commit. It is not a branch, so pushing it starts no CI run and clones do
// not fetch it.
func baseRef(id string) string { return "refs/remit/" + id }

func branchOf(id string) string { return "remit/" + id }

// send is the [task.Handler] of the send step.
func (o owner) send(ctx context.Context, claim *task.Claim) (err error) {
	defer fault.RecoverPanic(&err)
	t, _ := claim.Task()
	if t.Status.Finished() {
		return nil
	}
	p, err := o.repo.Policy()
	if err != nil {
		return err
	}
	in, err := p.Open(t.Intent)
	if err != nil {
		return err
	}
	phase, err := o.repo.Phase(in)
	if err != nil {
		return err
	}
	base, err := presentFiles(ctx, o.repo, worktree.SnapshotToSend)
	if err != nil {
		return err
	}
	uncommitted, err := worktree.Uncommitted(ctx, o.repo.Git, base)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(uncommitted, p.Secret); i >= 0 {
		return fault.New(fault.Forbidden, "nothing was sent to the remote %s: %s is a secrets file with uncommitted content", o.remote.Name, uncommitted[i]).
			Then("Have git ignore it, or take it off the list under secrets in config.yaml, and create the task again.")
	}
	if err := retryTransfer(ctx, func() error { return o.remote.Put(ctx, baseRef(t.ID), base) }); err != nil {
		return err
	}
	_, err = update(claim, func(t *task.Task) {
		t.Base, t.Step = base, task.Run
		if phase != nil {
			t.Phase = phase.Name
		}
		t.Report("Waiting for a `remit worker` to take it.")
	})
	return err
}

// land is the [task.Handler] of the land step.
func (o owner) land(ctx context.Context, claim *task.Claim) (err error) {
	defer fault.RecoverPanic(&err)
	t, _ := claim.Task()
	lander := &Lander{Repo: o.repo}
	missing := o.receive(ctx, t)
	if !t.Status.Finished() {
		if missing != nil {
			return missing
		}
		err := lander.land(ctx, claim, t)
		t, _ = claim.Task()
		if err != nil && t.Landing {
			// The work may have landed, so the task must not fail. The step is retried, and then checks the ledger.
			slog.Warn("a landing could not be confirmed", "task", t.ID, "error", err)
			return pause(ctx, 5*time.Second)
		} else if err != nil || !t.Status.Finished() {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx)
	refs := []string{baseRef(t.ID), "refs/heads/" + branchOf(t.ID)}
	if missing != nil {
		claim.Log("remit", "Its work could not be fetched: "+missing.Error())
		refs = refs[:1] // the branch may be the only copy
	}
	if err := o.remote.Delete(ctx, refs...); err != nil {
		claim.Log("remit", fmt.Sprintf("The remote may still have %s: %v", strings.Join(refs, " and "), err))
	}
	return lander.close(ctx, claim, t)
}

// receive puts the work that a worker has delivered on a branch of the checkout.
func (o owner) receive(ctx context.Context, t task.Task) error {
	if t.Status.Finished() && (t.Branch == "" || t.Commit == "" || t.Status == task.Completed) {
		return nil
	}
	branch := branchOf(t.ID)
	if !worktree.Has(ctx, o.repo.Git, t.Commit) {
		if err := retryTransfer(ctx, func() error { return o.remote.Fetch(ctx, "refs/heads/"+branch) }); err != nil {
			return err
		}
	}
	if !worktree.Has(ctx, o.repo.Git, t.Commit) || !worktree.Has(ctx, o.repo.Git, t.Base) {
		return fault.New(fault.Harness, "the branch %s of the remote %s does not hold the commit that the worker judged", branch, o.remote.Name).
			Then("Find out who else pushes to it, and create the task again.")
	}
	return worktree.SetBranch(ctx, o.repo.Git, branch, t.Commit)
}

// relay files a worker's approval request in the checkout, and sends the decision back.
func (o owner) relay(ctx context.Context, queue *task.Queue, t task.Task) error {
	q := t.Question
	if q == nil || q.Relayed == nil || q.Relayed.Decided {
		return nil
	}
	asked := q.Relayed
	if filed, err := o.repo.Request(q.ApprovalID); err == nil && filed.Status == governance.Waiting {
		return nil
	} else if err == nil && filed.Status != governance.Approved && filed.Status != governance.Rejected {
		return queue.Relay(ctx, t.ID, asked.Key, "", errUndecided(filed))
	}
	// The key's prefix keeps a relayed approval from being used to authorize a landing.
	_, err := o.repo.Require(ctx, governance.Request{
		Cause: cause(t), Title: asked.Title, Detail: asked.Detail, Reasons: asked.Reasons,
		Key: "relayed\x00" + asked.Key, Class: "task " + strings.TrimPrefix(asked.Class, "task "),
	})
	switch {
	case err == nil:
		return queue.Relay(ctx, t.ID, asked.Key, "", nil)
	case fault.Is(err, fault.ApprovalRequired):
		id, _ := fault.From(err).Details["approval_id"].(string)
		return queue.Relay(ctx, t.ID, asked.Key, id, nil)
	}
	return queue.Relay(ctx, t.ID, asked.Key, "", fault.From(err))
}

// retryTransfer retries a failed transfer with exponential backoff, for about 15 seconds.
func retryTransfer(ctx context.Context, transfer func() error) error {
	for wait := 250 * time.Millisecond; ; wait *= 2 {
		if err := transfer(); !fault.Is(err, fault.Harness) || wait > 8*time.Second || pause(ctx, wait) != nil {
			return err
		}
	}
}
