package delegate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/git/worktree"
	"remit/internal/spec/config"
	"remit/internal/task"
	"remit/internal/task/agent"
)

// maxResumes is how many workers may die while running one task before the task itself is assumed to be the cause.
const maxResumes = 5

// The answers to a task's own questions.
const (
	retry = "retry"
	redo  = "redo"
	stop  = "stop"
)

// Serve speaks MCP with a task's agent until the connection or ctx ends.
type Serve func(ctx context.Context, conn net.Conn, link *Link)

// Runner does the run step.
type Runner struct {
	Repo  *governance.Repo // gives the policy, and holds the worktrees
	Site  Site
	Serve Serve
}

// run is one run step.
type run struct {
	*Runner
	claim  *task.Claim
	id     string
	config *config.Config
	tree   *worktree.Tree
	base   string // empty until the tree is ready
	socket string

	session       *agent.Session // kept while work goes back to the same agent
	sessionAgent  string         // the name of the session's agent
	abort         func()         // ends a session, also one that is still starting
	recordedUsage agent.Usage    // the part of the session's usage that earlier attempts have recorded
	eventCount    atomic.Int64   // counts the agent's events, to detect silence

	asking  sync.Mutex // the task shows one question at a time
	judging sync.Mutex
	passed  bool // guarded by judging
	unsaved bool // the agent has run since the tree was last saved

	ignoredSource []string // git-ignored files that the work needs, as last judged; guarded by judging
}

// Run is the [task.Handler] of the run step.
func (r *Runner) Run(ctx context.Context, claim *task.Claim) (err error) {
	defer fault.RecoverPanic(&err)
	t, _ := claim.Task()
	dir, err := treeDir(r.Repo.Root, t.ID)
	if err != nil {
		return err
	}
	run := &run{Runner: r, claim: claim, id: t.ID, tree: worktree.At(r.Repo.Git, dir)}
	if t.Base != "" && t.Resumes > 0 && run.tree.Intact() {
		run.base, run.unsaved = t.Base, true // continue in the worktree that a dead worker left
	}
	passed := false
	if !t.Status.Finished() {
		passed, err = run.attempts(ctx)
	}
	// A config file that a person is in the middle of editing must not lose the work.
	if fault.Is(err, fault.Config) {
		err = askAloud(r.Repo, claim, task.Question{Reason: task.Broken, Options: []string{retry, stop},
			Text: fault.From(err).Message + ". Answer retry once that is fixed, or stop."})
	}
	// The status changes last, so that whoever sees it finds the branch delivered and the worktree removed.
	if err := errors.Join(err, run.cleanUp(context.WithoutCancel(ctx), err)); err != nil || !passed {
		return err
	}
	_, err = update(claim, func(t *task.Task) {
		t.Step = task.Land
		t.Report("The work has passed, and is about to land.")
	})
	return err
}

// attempts runs agents until the work passes, fails, or must wait for an answer.
func (r *run) attempts(ctx context.Context) (passed bool, err error) {
	t, err := r.resume()
	if err != nil {
		return false, err
	}
	for {
		if n := len(t.Attempts); n > 0 && t.Attempts[n-1].Outcome == task.Passed && t.Commit != "" {
			r.unsaved = false // later changes in a dead worker's worktree were never judged, so drop them
			return true, nil
		}
		if t.Status == task.WaitingInput {
			return false, nil
		}
		if q := t.Question; q != nil && q.Reason == task.Broken && q.Answer == stop {
			return false, fault.New(fault.Harness, "it was stopped while remit's settings could not be read").Then("Fix them, and create the task again.")
		}
		choices, err := r.choices(ctx, t)
		if err != nil {
			return false, err
		}
		move := nextMove(t.Attempts, choices)
		switch answered := t.Question != nil && t.Question.Reason == task.TimedOut; {
		case move.fail != nil:
			return false, move.fail
		case move.ask && !answered:
			return false, askAloud(r.Repo, r.claim, task.Question{Reason: task.TimedOut, Options: []string{retry, stop},
				Text: fmt.Sprintf("%s has run out of time twice. Give it %s more (retry), or stop?", move.agent, limit(t, move))})
		case move.ask && t.Question.Answer == stop:
			return false, outOfTime(t.Attempts[len(t.Attempts)-1])
		}
		if r.socket == "" {
			var stopListening func()
			runCtx, endChecks := context.WithCancel(ctx)
			defer endChecks()
			link := &Link{run: r, runCtx: runCtx}
			if r.socket, stopListening, err = listen(ctx, r.id, func(ctx context.Context, conn net.Conn) { r.Serve(ctx, conn, link) }); err != nil {
				return false, err
			}
			defer stopListening()
			if err := r.prepareWorktree(ctx, t); err != nil {
				return false, err
			}
		}
		if err := r.waitFor(ctx, move); err != nil {
			return false, err
		}
		i := max(0, slices.IndexFunc(choices, func(c choice) bool { return c.Name == move.agent }))
		if t, err = r.attempt(ctx, choices[i].Agent, move); err != nil {
			return false, err
		}
	}
}

// resume clears the pending approval and the unfinished attempt that a dead worker left on the task.
func (r *run) resume() (task.Task, error) {
	if t, _ := r.claim.Task(); t.Resumes > maxResumes {
		return t, fault.New(fault.Harness, "its worker has died %d times", t.Resumes).
			Then("Look for the cause, such as a lack of memory, and create the task again.")
	}
	if err := stopWaiting(r.claim); err != nil {
		return task.Task{}, err
	}
	return update(r.claim, closeAttempt)
}

func closeAttempt(t *task.Task) {
	if n := len(t.Attempts); n > 0 && t.Attempts[n-1].Outcome == "" {
		t.Attempts[n-1].Outcome, t.Attempts[n-1].Ended = task.Interrupted, time.Now()
	}
}

// choices reads the policy afresh, and returns the agents that the task may use.
func (r *run) choices(ctx context.Context, t task.Task) ([]choice, error) {
	p, err := r.Repo.Policy()
	if err != nil {
		return nil, err
	}
	if _, err := p.Open(t.Intent); err != nil {
		return nil, err
	}
	r.config = p.Config
	health, err := r.claim.Queue.Health(ctx, r.claim.Worker)
	if err != nil {
		return nil, err
	}
	return choose(p.Config, r.Repo.Root, t.Agent, health, time.Now())
}

// waitFor waits for a quota to reset, or backs off from an agent that keeps failing.
func (r *run) waitFor(ctx context.Context, m move) error {
	health, err := r.claim.Queue.Health(ctx, r.claim.Worker)
	if err != nil {
		return err
	}
	wait, why := backoff(health[m.agent], time.Now()), fmt.Sprintf("has failed %d times in a row", health[m.agent].Errors)
	if m.wait {
		wait, why = max(wait, r.config.Tasks.QuotaWait), "is over its quota"
	}
	if wait > 0 {
		r.say(fmt.Sprintf("%s %s: waiting %s.", m.agent, why, wait.Round(time.Millisecond)))
	}
	return pause(ctx, wait)
}

func limit(t task.Task, m move) time.Duration {
	return time.Duration(t.TimeoutMS) * time.Millisecond << m.longer
}

// cleanUp stops the agent, saves its work on the task's branch, and removes the worktree.
func (r *run) cleanUp(ctx context.Context, cause error) error {
	r.closeSession()
	r.judging.Lock()
	defer r.judging.Unlock()
	if errors.Is(cause, task.ErrLost) {
		return nil // the worktree may belong to the next worker by now
	}
	t, err := r.claim.Update(func(t *task.Task) error { closeAttempt(t); return nil })
	if err != nil {
		return err
	}
	if len(r.ignoredSource) > 0 { // these go on the task's branch, or they would be lost with the worktree
		if err := r.tree.Track(ctx, r.ignoredSource); err != nil {
			r.claim.Log("remit", "The ignored source could not be kept: "+err.Error())
		}
		r.unsaved = true
	}
	if r.unsaved {
		if _, _, err := r.save(ctx); err != nil && !fault.Is(err, fault.Config) {
			r.claim.Log("remit", "The work so far could not be kept: "+err.Error())
		}
		t, _ = r.claim.Task()
	}
	if t.Commit != "" {
		branch := "remit/" + t.ID
		if err = r.Site.Deliver(ctx, branch, t.Commit); err == nil {
			_, err = r.claim.Update(func(t *task.Task) error { t.Branch = branch; return nil })
		}
	}
	if err := errors.Join(r.tree.Remove(), os.RemoveAll(socketDir(r.id))); err != nil {
		r.claim.Log("remit", "The worktree could not be removed: "+err.Error())
	}
	return err
}

// say writes what remit is doing to the task's log and its progress.
func (r *run) say(text string) {
	r.claim.Log("remit", text)
	r.claim.Report(line(text))
}

// cause returns the intent and the actor that a task's changes are attributed to.
func cause(t task.Task) governance.Cause {
	return governance.Cause{Intent: t.Intent, Tool: "task_create",
		Actor: governance.Actor{URL: "remit://tasks/" + t.ID, Agent: cmp.Or(t.Chosen, t.Agent), Task: t.ID}}
}
