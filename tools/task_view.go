package tools

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/agent"
	"remit/internal/task/delegate"
	"remit/internal/text/plainjson"
)

// delegated is the kind of a task that an agent does.
const delegated = "task"

// taskView is anything with an id to poll: a delegated task, a long call, an
// approval or a question.
type taskView struct {
	TaskID   string          `json:"taskId"`
	Kind     string          `json:"kind"`
	Status   string          `json:"status"`
	Title    string          `json:"title,omitempty"`
	IntentID string          `json:"intent_id,omitempty"`
	Question string          `json:"question,omitempty"`
	Options  []string        `json:"options,omitempty"`
	Decision string          `json:"decision,omitempty"`
	Response string          `json:"response,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    *fault.Error    `json:"error,omitempty"`
	Next     string          `json:"next,omitempty"`

	Check     string   `json:"check,omitempty"`
	ElapsedMS int64    `json:"elapsed_ms,omitempty"`
	Output    string   `json:"output,omitempty"`
	Changed   []string `json:"changed,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`

	Agent      string         `json:"agent,omitempty"`
	Why        string         `json:"why,omitempty"`
	Progress   *task.Progress `json:"progress,omitempty"`
	ApprovalID string         `json:"approval_id,omitempty"`
	Attempts   []task.Attempt `json:"attempts,omitempty"`
	Checks     []task.Check   `json:"checks,omitempty"`
	Weakened   []string       `json:"weakened,omitempty"`
	Branch     string         `json:"branch,omitempty"`
	Cost       agent.Usage    `json:"cost,omitzero"`
}

func delegatedView(t task.Task) taskView {
	v := taskView{
		TaskID: t.ID, Kind: delegated, Status: string(t.Status), Title: clip(t.Title(), 200), IntentID: t.Intent,
		Error: t.Error, Next: delegate.Next(t), Agent: t.Chosen, Why: t.Why, Progress: &t.Progress,
		Attempts: t.Attempts, Checks: t.Checks, Weakened: t.Weakened, Branch: t.Branch, Cost: t.Cost(),
	}
	if t.Status == task.WaitingInput {
		v.Question, v.Options, v.ApprovalID = t.Question.Text, t.Question.Options, t.Question.ApprovalID
	} else if !t.Status.Finished() {
		v.Next = "Call task_status with this taskId, and wait: 45000."
	}
	if t.Result != nil {
		v.Result, _ = plainjson.Marshal(t.Result) // it was read from JSON
	}
	return v
}

// withDelegated runs an operation on a delegated task, and returns the task's new state.
func withDelegated(ctx context.Context, r *governance.Repo, do func(*delegate.Service) (task.Task, error)) (taskView, error) {
	t, err := delegate.With(ctx, r, do)
	return delegatedView(t), err
}

func (v taskView) settled() bool { return v.Status != "running" && v.Status != "waiting_input" }

func jobView(job governance.Job) taskView {
	view := taskView{
		TaskID: job.ID, Kind: job.Tool, Status: string(job.Status), Title: job.Title, IntentID: job.Intent, Result: job.Result, Error: job.Error,
		Output: job.Output, Changed: job.Changed, Warnings: job.Warnings, Check: job.Check,
	}
	if job.Status == governance.JobRunning {
		view.ElapsedMS = time.Since(job.Started).Milliseconds()
	}
	return view
}

func requestView(q governance.Request) taskView {
	v := taskView{TaskID: q.ID, Kind: "approval", Title: q.Title, IntentID: q.Intent, Decision: string(q.Status), Response: q.Text}
	if q.Question {
		v.Kind, v.Title, v.Decision, v.Question, v.Options = "question", "", "", q.Title, q.Options
	}
	switch q.Status {
	case governance.Waiting:
		v.Status = "waiting_input"
	case governance.Approved:
		v.Status, v.Next = "completed", "Repeat the call that needed it."
	case governance.Answered:
		v.Status = "completed"
	case governance.Withdrawn:
		v.Status = "cancelled"
		if q.Ended != "" {
			v.Next = "It was withdrawn: " + q.Ended + "."
		}
	default:
		v.Status = "failed"
	}
	return v
}

// findTask looks in every workspace, since an id is enough to tell them apart.
func (c *call) findTask(ctx context.Context, id string) (*governance.Repo, taskView, error) {
	for _, r := range c.session.Hub.Repos() {
		if job, found, err := r.Job(id); found || err != nil {
			return r, jobView(job), err
		}
		if q, err := r.Request(id); !fault.Is(err, fault.NotFound) {
			return r, requestView(q), err
		}
		if v, err := withDelegated(ctx, r, func(d *delegate.Service) (task.Task, error) { return d.Queue.Get(ctx, id) }); !fault.Is(err, fault.NotFound) {
			return r, v, err
		}
	}
	return nil, taskView{}, task.Unknown(id)
}

// findOwnTask is findTask for a call that acts on it, which a pinned server may
// do only within its intent.
func (c *call) findOwnTask(ctx context.Context, id string) (*governance.Repo, taskView, error) {
	r, v, err := c.findTask(ctx, id)
	if pin := c.session.Pin.Intent; err == nil && pin != "" && v.IntentID != "" && v.IntentID != pin {
		err = fault.New(fault.Forbidden, "this server is pinned to %s, and %s belongs to %s", pin, id, v.IntentID).Then("Leave it to a person.")
	}
	return r, v, err
}

// listTasks returns a workspace's tasks in brief, newest first, then its jobs
// and the requests that still wait.
func listTasks(ctx context.Context, r *governance.Repo) ([]taskView, error) {
	const finishedShown = 20
	tasks, err := delegate.List(ctx, r)
	if err != nil {
		return nil, err
	}
	views := []taskView{}
	for i, t := range slices.Backward(tasks) {
		if !t.Status.Finished() || i >= len(tasks)-finishedShown {
			v := delegatedView(t)
			v.Progress.Message = clip(v.Progress.Message, 200)
			v.Result, v.Error, v.Next, v.Why, v.Attempts, v.Checks, v.Weakened = nil, nil, "", "", nil, nil, nil
			views = append(views, v)
		}
	}
	jobs, err := r.Jobs()
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		job.Result, job.Output, job.Changed, job.Warnings = nil, "", nil, nil
		views = append(views, jobView(job))
	}
	requests, err := r.Requests()
	for _, q := range requests {
		if q.Status == governance.Waiting {
			views = append(views, requestView(q))
		}
	}
	return views, err
}

// running is the result of a call whose work goes on in the background.
type running struct {
	TaskID string `json:"taskId"`
	Status string `json:"status"`
	Next   string `json:"next"`
}

// orRunning takes what [governance.Background] returned, and gives the tool's result.
func orRunning[T any](result T, jobID string, err error) (any, error) {
	if jobID != "" {
		return running{jobID, string(governance.JobRunning), "It goes on. Call task_status with this taskId, and wait: 45000."}, nil
	}
	return result, err
}
