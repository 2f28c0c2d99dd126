package delegate

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/git/worktree"
	"remit/internal/task"
	"remit/internal/workspace"
)

// rulesSuffix ends the name of the worktree that holds a task's rules.
const rulesSuffix = "-rules"

// clone does the run steps of a shared queue. Its own files and rules are not used: a task needs only its git objects,
// its remote and its ignored dependencies.
type clone struct {
	repo      *governance.Repo
	remote    worktree.Remote
	serve     Serve
	stateRoot string // holds a state folder for each task that has worktrees here
}

// run is the [task.Handler] of the run step.
func (c clone) run(ctx context.Context, claim *task.Claim) (err error) {
	defer fault.RecoverPanic(&err)
	t, _ := claim.Task()
	if t.Status.Finished() {
		return nil
	}
	if err := c.fetch(ctx, claim, t); err != nil {
		return err
	}
	dir, err := treeDir(c.repo.Root, t.ID)
	if err != nil {
		return err
	}
	defer c.clear(t.ID)
	// The rules are the owner's, as they were sent. They are checked out separately, so that the agent cannot edit
	// them.
	rules := &workspace.Workspace{Name: c.repo.Name, Root: dir + rulesSuffix, Git: c.repo.Git, StateDir: filepath.Join(c.stateRoot, t.ID)}
	if err := os.MkdirAll(rules.StateDir, 0o700); err != nil {
		return err
	}
	if err := worktree.At(c.repo.Git, rules.Root).Add(ctx, t.Base); err != nil {
		return err
	}
	repo := governance.Open(rules)
	defer repo.Close()
	if t.Phase != "" {
		if err := repo.AssumePhase(t.Intent, t.Phase); err != nil {
			return err
		}
	}
	claim.Log("remit", "Running on the worker "+claim.Worker+".")
	return (&Runner{Repo: repo, Site: remoteSite{c.remote, claim}, Serve: c.serve}).Run(ctx, claim)
}

// fetch gets the code that a task starts from, and the work on it so far.
func (c clone) fetch(ctx context.Context, claim *task.Claim, t task.Task) error {
	has := func(commit string) bool { return worktree.Has(ctx, c.repo.Git, commit) }
	if err := retryTransfer(ctx, func() error { return c.remote.Fetch(ctx, baseRef(t.ID)) }); err != nil {
		return err
	}
	if !has(t.Base) {
		return fault.New(fault.Harness, "the remote %s of the worker %s does not hold the code that was sent", c.remote.Name, claim.Worker).
			Then("See that all clones use the same remote, and create the task again.")
	}
	if t.Commit == "" || has(t.Commit) || c.remote.Fetch(ctx, "refs/heads/"+branchOf(t.ID)) == nil && has(t.Commit) {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	claim.Log("remit", "The work so far was lost with its worker, so it starts afresh.")
	_, err := update(claim, func(t *task.Task) { t.Commit, t.Branch, t.Checks, t.Weakened = "", "", nil, nil })
	return err
}

// sweep removes the worktrees that a killed worker left behind. Their tasks may have finished on another machine.
func (c clone) sweep() {
	entries, _ := os.ReadDir(c.stateRoot) // there may be none
	for _, entry := range entries {
		c.clear(entry.Name())
	}
}

func (c clone) clear(id string) {
	dir, err := treeDir(c.repo.Root, id)
	if err != nil {
		return // no worktree can have been created
	}
	for _, dir := range []string{dir, dir + rulesSuffix} {
		tree := worktree.At(c.repo.Git, dir)
		// By now another clone on this machine may have taken over the task and its folder. Then remove only this
		// clone's git directory for it.
		if link, _ := os.ReadFile(filepath.Join(dir, ".git")); len(link) > 0 && !strings.Contains(string(link), filepath.ToSlash(tree.GitDir)) {
			err = errors.Join(err, os.RemoveAll(tree.GitDir))
		} else {
			err = errors.Join(err, tree.Remove())
		}
	}
	if err = errors.Join(err, os.RemoveAll(filepath.Join(c.stateRoot, id))); err != nil {
		slog.Warn("a task's worktree could not be removed", "task", id, "error", err)
	}
}

// remoteSite is the Site of a runner that reaches the checkout only through the git remote and the database.
type remoteSite struct {
	remote worktree.Remote
	claim  *task.Claim
}

func (remoteSite) Fetch(_ context.Context, t task.Task) (string, error) { return t.Base, nil }

// Deliver reads the branch, confirms that it still holds the claim, and pushes only if the branch has not moved. A
// worker that has lost the task therefore cannot overwrite the next worker's push.
func (a remoteSite) Deliver(ctx context.Context, branch, commit string) error {
	first := true
	return retryTransfer(ctx, func() (err error) {
		var old string
		if t, _ := a.claim.Task(); !first || t.Branch != "" {
			if old, err = a.remote.Tip(ctx, branch); err != nil {
				return err
			}
		}
		first = false
		if _, err := a.claim.Update(func(*task.Task) error { return nil }); err != nil {
			return err
		}
		return a.remote.Swap(ctx, branch, old, commit)
	})
}

func (remoteSite) Approve(ctx context.Context, claim *task.Claim, r governance.Request) error {
	if err := ask(claim, task.Question{
		Reason: task.Approval, Text: "A person must approve this first: " + r.Title + " (" + strings.Join(r.Reasons, "; ") + ").",
		Relayed: &task.Relayed{Title: r.Title, Detail: r.Detail, Reasons: r.Reasons, Key: workspace.Hash([]byte(r.Key)), Class: r.Class},
	}); err != nil {
		return err
	}
	for {
		t, seen := claim.Task()
		switch q := t.Question; {
		case q == nil || q.Relayed == nil:
			return task.ErrFinished
		case q.Relayed.Refusal != nil:
			return errors.Join(q.Relayed.Refusal, stopWaiting(claim))
		case q.Relayed.Decided:
			return stopWaiting(claim)
		}
		select {
		case <-seen:
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), stopWaiting(claim))
		}
	}
}
