// Package delegate has an agent do a task under an intent, and lands only what
// passes.
//
// Tools, commands and the dashboard create and follow tasks through a [Service]. It starts a worker when there is
// work. A worker does the two steps that package task queues:
//
//   - [Runner.Run] makes a worktree, runs the agent there, judges the diff, and
//     recovers from failures. It ends with a commit on a branch. Whatever it needs
//     from the checkout it asks of a [Site], so it can run on another machine.
//   - [Lander.Land] merges that commit into the checkout, through the gate, which
//     writes the record. It runs where the checkout is.
//
// With [UseDatabase] the queue is shared between machines. The checkout's owner
// then sends a task's code to the git remote (owner.go), and a worker in any clone
// runs it and pushes the branch (clone.go).
//
// Both steps start from the stored task, and store each result before going on, so either can be killed at any point
// and run again.
package delegate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/task"
	"remit/internal/text/words"
	"remit/trace"
)

// The limits on what a task is given, in characters and milliseconds.
const (
	MaxGoal        = 2000
	MaxContext     = 100_000
	MaxResponse    = 1000
	MinTimeout     = 1000
	MaxTimeout     = 1_800_000
	DefaultTimeout = 300_000
	MaxPriority    = 100
	maxListed      = 100 // globs in a scope, and tasks waited on
)

// Service creates and follows a checkout's tasks.
type Service struct {
	Repo  *governance.Repo
	Queue *task.Queue

	member *member // nil unless the queue is shared
}

// Open opens a checkout's task service. The caller must close it.
func Open(ctx context.Context, repo *governance.Repo) (*Service, error) {
	d := &Service{Repo: repo}
	var err error
	if database == "" {
		d.Queue, err = task.Open(ctx, repo.StateDir)
	} else if !usesSharedQueue(repo) {
		err = fault.New(fault.Validation, "workers get their code from git, and %s has no commit", repo.Name).Then("Make one, or do without the database.")
	} else if d.member, err = join(ctx, repo); err == nil {
		d.Queue, err = task.Connect(ctx, database, d.member.project, d.member.owner)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// List returns a checkout's tasks, oldest first. It makes no queue where there
// is none.
func List(ctx context.Context, repo *governance.Repo) ([]task.Task, error) {
	return Survey(ctx, repo, true)
}

// Survey is like [List], but starts a worker for waiting tasks only if wake is true.
func Survey(ctx context.Context, repo *governance.Repo, wake bool) ([]task.Task, error) {
	if !hasQueue(repo) {
		return nil, nil
	}
	d, err := Open(ctx, repo)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	tasks, err := d.Queue.List(ctx)
	if err == nil && wake {
		err = d.Wake(ctx)
	}
	return tasks, err
}

// With opens the service, calls do, and then starts a worker if one is needed. It fails if the checkout has no task
// queue.
func With[T any](ctx context.Context, repo *governance.Repo, do func(*Service) (T, error)) (result T, err error) {
	if !hasQueue(repo) {
		return result, fault.New(fault.NotFound, "there is no such task: none has been created in %s", repo.Name).
			Then("Create one with task_create, or `remit task create`.")
	}
	d, err := Open(ctx, repo)
	if err != nil {
		return result, err
	}
	defer d.Close()
	if result, err = do(d); err != nil {
		return result, err
	}
	return result, d.Wake(ctx)
}

// Close closes the service. Its tasks keep running.
func (d *Service) Close() { _ = d.Queue.Close() } // every change is already committed

// Create checks a task and queues it.
func Create(ctx context.Context, w *governance.Work, spec task.Spec) (task.Task, error) {
	draft, err := prepare(ctx, w, spec)
	if err != nil {
		return draft, err
	}
	d, err := Open(ctx, w.Repo)
	if err != nil {
		return draft, err
	}
	defer d.Close()
	p, err := w.Repo.Policy()
	if err != nil {
		return draft, err
	}
	if d.member != nil { // the agents installed here say nothing about the workers' machines
		draft.Chosen, draft.Why = spec.Agent, "a worker will run it"
		if spec.Agent != Auto && !slices.Contains(AgentNames(p.Config), spec.Agent) {
			_, err = choose(p.Config, w.Repo.Root, spec.Agent, nil, time.Now()) // called only for its error about the unknown name
		}
		if err := cmp.Or(err, d.member.remote.Check(ctx)); err != nil {
			return draft, err
		}
		return d.submit(ctx, w, draft)
	}
	health, err := d.Queue.Health(ctx, localWorker(w.Repo))
	if err != nil {
		return draft, err
	}
	choices, err := choose(p.Config, w.Repo.Root, spec.Agent, health, time.Now())
	if err != nil {
		return draft, err
	}
	draft.Chosen, draft.Why = choices[0].Name, choices[0].why
	return d.submit(ctx, w, draft)
}

// prepare checks what is asked for, and returns the task to submit.
func prepare(ctx context.Context, w *governance.Work, spec task.Spec) (task.Task, error) {
	if err := CheckSpec(spec); err != nil {
		return task.Task{}, err
	}
	p, in, err := w.Open(ctx)
	if err != nil {
		return task.Task{}, err
	}
	if w.Repo.Git == nil {
		return task.Task{}, fault.New(fault.Validation, "a task works in a git worktree, and %s is not a git repository", w.Repo.Name).
			Then("A person can run `git init` there; no commit is needed.")
	}
	t := task.Task{Spec: spec, Holds: in.Scope(), Parallel: p.Config.Tasks.Parallel, From: w.Repo.Head().Branch}
	t.Intent = in.ID
	if len(spec.Scope) == 0 {
		t.Scope = nil
		return t, nil
	}
	if !slices.ContainsFunc(spec.Scope, func(glob string) bool { return !strings.HasPrefix(glob, "!") }) {
		t.Scope = append(intent.Scope{"**"}, spec.Scope...)
		return t, nil
	}
	t.Holds = spec.Scope
	if !spec.Scope.Overlaps(in.Scope()) {
		return t, fault.New(fault.ScopeViolation, "Scope Violation: %s is not authorized to edit %s. Request scope expansion.", in.ID, strings.Join(spec.Scope, ", ")).
			With("owned_scope", in.Scope()).Then("A task's scope can only narrow the intent's.")
	}
	return t, nil
}

// submit queues a task from prepare, once a person has approved it if
// autonomy is supervised.
func (d *Service) submit(ctx context.Context, w *governance.Work, t task.Task) (task.Task, error) {
	p, err := d.Repo.Policy()
	if err != nil {
		return t, err
	}
	for _, id := range t.WaitingOn { // check these before asking a person
		if _, err := d.Queue.Get(ctx, id); err != nil {
			return t, err
		}
	}
	if p.Config.Autonomy == config.Supervised && !w.Actor.Human {
		key, err := json.MarshalIndent(t.Spec, "", "  ")
		if err != nil {
			return t, err
		}
		if _, err := d.Repo.Require(ctx, governance.Request{
			Cause: w.Cause, Title: fmt.Sprintf("Delegate to %s: %s", t.Agent, line(t.Goal)), Detail: string(key),
			Reasons: []string{"autonomy is supervised, so every task is asked"}, Key: string(key), Class: "task",
		}); err != nil {
			return t, err
		}
	}
	if t, err = d.Queue.Create(ctx, t); err != nil {
		return t, err
	}
	cause := w.Cause
	cause.Actor.Task = t.ID
	if _, err := d.Repo.Note(ctx, governance.Note{Cause: cause, Event: trace.Task, Action: "created",
		Payload: governance.Payload{"goal": t.Goal, "agent": t.Agent}}); err != nil {
		_, _ = d.Queue.Cancel(ctx, t.ID, "it could not be recorded") // err is the more useful error
		return t, err
	}
	return t, d.Wake(ctx)
}

// CheckSpec refuses what is out of range, whatever the repository.
func CheckSpec(s task.Spec) error {
	invalid := func(format string, args ...any) error {
		return fault.New(fault.Validation, format, args...).Then("Correct it and create the task again.")
	}
	if err := CheckText("goal", s.Goal, MaxGoal); err != nil {
		return err
	}
	switch {
	case utf8.RuneCountInString(s.Context) > MaxContext:
		return invalid("context is longer than %d characters", MaxContext)
	case s.TimeoutMS < MinTimeout || s.TimeoutMS > MaxTimeout:
		return invalid("timeout must be from %d to %d ms, not %d", MinTimeout, MaxTimeout, s.TimeoutMS)
	case s.Priority < -MaxPriority || s.Priority > MaxPriority:
		return invalid("priority must be from %d to %d, not %d", -MaxPriority, MaxPriority, s.Priority)
	case len(s.Scope) > maxListed || len(s.WaitingOn) > maxListed:
		return invalid("scope and waiting_on each take at most %d entries", maxListed)
	}
	for _, glob := range s.Scope {
		if wrong := intent.CheckGlob(glob); wrong != "" {
			return invalid("scope: %q %s", glob, wrong)
		}
	}
	return nil
}

// CheckText refuses an argument that is blank, or longer than limit characters.
func CheckText(name, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return fault.New(fault.Validation, "%s is empty", name).Then("Give it in up to %d characters.", limit)
	}
	if n := utf8.RuneCountInString(text); n > limit {
		return fault.New(fault.Validation, "%s has %d characters, and the limit is %d", name, n, limit).Then("Shorten it.")
	}
	return nil
}

// Await returns a task once it is settled, or in its current state when the wait is over. Meanwhile it calls tell for
// each new progress message, and replaces a dead worker.
func (d *Service) Await(ctx context.Context, id string, wait time.Duration, tell func(task.Task)) (task.Task, error) {
	var told string
	var woken time.Time
	return governance.Await(ctx, wait, func() (task.Task, bool, error) {
		t, err := d.Queue.Get(ctx, id)
		if err != nil || Settled(d.Repo, t) {
			return t, true, err
		}
		if t.Progress.Message != told {
			told = t.Progress.Message
			tell(t)
		}
		if time.Since(woken) > time.Second {
			woken, err = time.Now(), d.Wake(ctx)
		}
		return t, false, err
	})
}

// Settled reports whether nothing more will happen to a task until someone acts.
// A worker's request for approval must first reach the checkout's owner.
func Settled(repo *governance.Repo, t task.Task) bool {
	relaying := t.Status == task.WaitingInput && t.Question.Relayed != nil && t.Question.ApprovalID == ""
	return !relaying && settled(repo, t)
}

// Cancel cancels a task, and waits briefly for its agent to stop and its worktree to be removed.
func (d *Service) Cancel(ctx context.Context, id, reason string) (task.Task, error) {
	if t, err := d.Queue.Cancel(ctx, id, reason); err != nil {
		return t, err
	}
	return d.Await(ctx, id, 20*time.Second, func(task.Task) {})
}

// Respond answers what a task asks. It never grants an approval.
func (d *Service) Respond(ctx context.Context, id, response string) (task.Task, error) {
	if err := CheckText("response", response, MaxResponse); err != nil {
		return task.Task{}, err
	}
	return d.Queue.Respond(ctx, id, response)
}

// Guide sends advice to a task's agent.
func (d *Service) Guide(ctx context.Context, id, advice string) (task.Task, error) {
	if err := CheckText("advice", advice, MaxGoal); err != nil {
		return task.Task{}, err
	}
	return d.Queue.Guide(ctx, id, advice)
}

// line makes one short line of any text.
func line(text string) string { return words.Clip(strings.Join(strings.Fields(text), " "), 160) }
