// Package task keeps delegated tasks, and hands their steps to workers. It
// knows nothing of what a step does: package delegate supplies that.
//
// A task has two steps. Run works in a worktree and ends with a commit; any
// worker that can get the code may take it. Land is for the owner of the
// checkout, and closes the task, also one that failed or was cancelled. Each
// step is a River job on a queue of its own, so a [Worker] can serve either.
//
// The database is all that processes share: state, questions, progress, advice
// and cancellation go through it, in SQL that SQLite and PostgreSQL both take.
// [Open] is the checkout's own SQLite file. [Connect] is PostgreSQL, which several
// machines share: there a task begins with a third step, Send, in which its
// owner puts the code where the others can get it.
//
// Every change is one transaction, which also enqueues the steps that it made
// ready. A task names the one job that may work on it, and a [Claim] writes only
// while that is its job. So the steps of a worker that has died are simply
// enqueued again, and one that was wrongly thought dead can do no harm.
package task

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/task/agent"
)

// Status is a task's state, as shown to those who wait on it.
type Status string

// The statuses.
const (
	Pending      Status = "pending"
	Running      Status = "running"
	WaitingInput Status = "waiting_input"
	Completed    Status = "completed"
	Failed       Status = "failed"
	Cancelled    Status = "cancelled"
)

// Finished reports whether the status is final.
func (s Status) Finished() bool { return s == Completed || s == Failed || s == Cancelled }

// Step is what a worker has to do next for a task. A closed task has none.
type Step string

// The steps.
const (
	Send Step = "send"
	Run  Step = "run"
	Land Step = "land"
)

// Spec is what was asked for.
type Spec struct {
	Goal      string       `json:"goal"`
	Context   string       `json:"context,omitempty"`
	Intent    string       `json:"intent_id"`
	Agent     string       `json:"agent"`           // a name, or "auto"
	Scope     intent.Scope `json:"scope,omitempty"` // narrows the intent's
	TimeoutMS int          `json:"timeout"`         // for each of the agent's turns
	Review    bool         `json:"review,omitempty"`
	Priority  int          `json:"priority,omitempty"` // higher goes first
	WaitingOn []string     `json:"waiting_on,omitempty"`
	Origin    string       `json:"origin,omitempty"` // a key by which a program finds the task that it created
}

// Task is a delegated task, as it is stored and as it is shown.
type Task struct {
	ID     string `json:"taskId"`
	Status Status `json:"status"`
	Spec

	Chosen string `json:"chosen_agent,omitempty"` // the agent that has it, or is expected to
	Why    string `json:"why,omitempty"`          // why the first agent was chosen

	// The task starts when no started task's Holds overlaps its own, and fewer than Parallel tasks are in their run
	// step.
	Holds    intent.Scope `json:"holds"`
	Parallel int          `json:"parallel"`

	Created  time.Time `json:"created"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`

	Step    Step   `json:"step,omitempty"`
	Job     int64  `json:"job,omitempty"`     // the River job that has the step
	Worker  string `json:"worker,omitempty"`  // who took its last step
	Resumes int    `json:"resumes,omitempty"` // how many workers have died while running it

	Progress Progress  `json:"progress"`
	Question *Question `json:"question,omitempty"`
	Advice   []string  `json:"advice,omitempty"` // not yet given to the agent
	Told     []string  `json:"told,omitempty"`   // answers and advice, for later attempts
	Attempts []Attempt `json:"attempts,omitempty"`
	Checks   []Check   `json:"checks,omitempty"`
	Weakened []string  `json:"weakened,omitempty"` // checks that the work has weakened

	From  string `json:"from,omitempty"`  // the checkout's branch when it was created
	Owner string `json:"owner,omitempty"` // the checkout that it is for, in a shared queue
	Phase string `json:"phase,omitempty"` // its intent's workflow phase when it was sent

	Base    string `json:"base,omitempty"`    // the commit that it started from
	Commit  string `json:"commit,omitempty"`  // its work, on top of Base
	Branch  string `json:"branch,omitempty"`  // holds Commit until it has landed
	Landing bool   `json:"landing,omitempty"` // the checkout is being written

	Result *Result      `json:"result,omitempty"`
	Error  *fault.Error `json:"error,omitempty"`
}

// Progress is a task's latest progress report.
type Progress struct {
	Message string    `json:"message"`
	Percent int       `json:"percent,omitempty"`
	At      time.Time `json:"at"`
	Silent  bool      `json:"silent,omitempty"` // the agent has produced no output for a long time
}

// Reason is why a task waits for input.
type Reason string

// The reasons.
const (
	AgentAsks Reason = "question" // any answer will do
	TimedOut  Reason = "timeout"  // the answer is one of the options
	Conflict  Reason = "conflict" // the answer is one of the options
	Broken    Reason = "config"   // the answer is one of the options
	Approval  Reason = "approval" // only a person's decision ends it
)

// Question is what a task waits for. It stays until a step has used its answer.
type Question struct {
	Reason     Reason    `json:"reason"`
	Text       string    `json:"text"`
	Options    []string  `json:"options,omitempty"`
	ApprovalID string    `json:"approval_id,omitempty"`
	Asked      time.Time `json:"asked"`
	Answer     string    `json:"answer,omitempty"`
	Relayed    *Relayed  `json:"relayed,omitempty"`
}

// Outcome is how an attempt ended: one of these, or an [agent.Cause].
type Outcome string

// The outcomes that remit determines itself.
const (
	Passed      Outcome = "passed"
	Refused     Outcome = "refused" // its work failed the checks
	Overran     Outcome = "timeout"
	Interrupted Outcome = "interrupted" // the task was cancelled, or its worker stopped
)

// Attempt is one run of an agent on the task.
type Attempt struct {
	Agent    string      `json:"agent"`
	Why      string      `json:"why"` // why this agent was chosen
	Confined bool        `json:"confined"`
	Started  time.Time   `json:"started"`
	Ended    time.Time   `json:"ended,omitzero"`
	Outcome  Outcome     `json:"outcome,omitempty"`
	Detail   string      `json:"detail,omitempty"`
	Usage    agent.Usage `json:"usage,omitzero"`
}

// Check is one verdict on a task's work.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail,omitempty"`
}

// Result describes a task's work, whether or not it has landed.
type Result struct {
	Summary       string   `json:"summary"` // the agent's last message
	FilesCreated  []string `json:"filesCreated"`
	FilesModified []string `json:"filesModified"`
	FilesDeleted  []string `json:"filesDeleted"`
	ExitCode      int      `json:"exitCode"`
	TraceID       string   `json:"trace_id,omitempty"` // the record of its landing
}

const idPrefix = "tsk_"

func newID() string { return idPrefix + strings.ToLower(rand.Text()[:10]) }

// Title returns the first line of the goal.
func (t *Task) Title() string {
	title, _, _ := strings.Cut(strings.TrimSpace(t.Goal), "\n")
	return title
}

// Cost adds up the attempts.
func (t *Task) Cost() agent.Usage {
	var total agent.Usage
	for _, a := range t.Attempts {
		total = total.Plus(a.Usage)
	}
	return total
}

// Settled reports whether nothing more will happen until someone acts.
func (t *Task) Settled() bool { return t.Step == "" || t.Status == WaitingInput }

// Report sets the progress message.
func (t *Task) Report(message string) {
	t.Progress = Progress{Message: message, Percent: t.Progress.Percent, At: time.Now()}
}

// Ask makes the task wait for an answer.
func (t *Task) Ask(q Question) {
	q.Asked = time.Now()
	t.Status, t.Question = WaitingInput, &q
	t.Report(q.Text)
}

// Finish gives the task its final status, unless it has one.
func (t *Task) Finish(status Status, message string) {
	if t.Status.Finished() {
		return
	}
	t.Status, t.Finished, t.Question = status, time.Now(), nil
	t.Report(message)
}

// Fail finishes the task with a cause.
func (t *Task) Fail(cause *fault.Error) {
	if !t.Status.Finished() {
		t.Error = cause
		t.Finish(Failed, cause.Message)
	}
}

// parked reports whether no worker has anything to do until an answer comes. An
// approval is decided outside this database, so a worker has to watch for it.
func (t *Task) parked() bool { return t.Status == WaitingInput && t.Question.Reason != Approval }

func (q *Question) accept(response string) (string, error) {
	switch q.Reason {
	case AgentAsks:
		return response, nil
	case Approval:
		return "", fault.New(fault.Forbidden, "the task waits for an approval, which no answer can grant").
			With("approval_id", q.ApprovalID).
			Then("A person decides, with `remit approve %s` or `remit reject %[1]s`.", q.ApprovalID)
	}
	if option := strings.ToLower(response); slices.Contains(q.Options, option) {
		return option, nil
	}
	return "", fault.New(fault.Validation, "%q is not an answer to: %s", response, q.Text).
		Then("Answer one of: %s.", strings.Join(q.Options, ", "))
}
