package supervise

import (
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/spec/plan"
	"remit/internal/task"
)

func TestDecide(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	ago := func(minutes time.Duration) time.Time { return now.Add(-minutes * time.Minute) }
	working := func(status task.Status, minutes time.Duration, attempts ...task.Attempt) *task.Task {
		return &task.Task{Status: status, Step: task.Run, Progress: task.Progress{At: ago(minutes)}, Attempts: attempts, Question: &task.Question{}}
	}
	idle := &task.Task{Status: task.Failed, Attempts: []task.Attempt{{Outcome: task.Refused}}, Result: &task.Result{}}
	for name, c := range map[string]struct {
		every  time.Duration
		record record
		task   *task.Task
		facts  facts
		action action
		state  State
	}{
		"new":                    {action: create, state: Due},
		"killed before creating": {record: record{Origin: "o"}, action: create, state: Due},
		"its task has gone":      {record: record{Origin: "o", Task: "t"}, action: giveUp, state: Failed},
		"done":                   {record: record{Outcome: Done, At: ago(9999)}, state: Done},
		"not yet due again":      {every: time.Hour, record: record{Outcome: Done, At: ago(59)}, state: Done},
		"due again":              {every: time.Hour, record: record{Outcome: Failed, At: ago(60)}, action: create, state: Due},
		"once in a single run":   {every: time.Hour, record: record{Outcome: Done, At: ago(60)}, facts: facts{since: ago(61)}, state: Done},
		"the wait doubles":       {record: record{Failures: 3, At: ago(3)}, state: Retrying},
		"the wait is over":       {record: record{Failures: 3, At: ago(4)}, action: create, state: Due},
		"intent completed":       {facts: facts{completed: true, closed: "x"}, state: Done},
		"intent closed":          {facts: facts{closed: "x"}, state: Blocked},
		"dependency may open it": {facts: facts{closed: "x", unmet: &Status{State: Running}}, state: Waiting},
		"dependency failed":      {facts: facts{unmet: &Status{State: Failed}}, state: Blocked},
		"another is ahead":       {facts: facts{ahead: "x"}, state: Waiting},
		"at work":                {task: working(task.Running, 9, task.Attempt{}), state: Running},
		"stalled":                {task: working(task.Running, 11, task.Attempt{}), action: cancelStalled, state: Running},
		"queued for long":        {task: working(task.Running, 99), state: Running},
		"asking for long":        {task: working(task.WaitingInput, 99, task.Attempt{}), state: Asking},
		"ended by the watchdog":  {record: record{Stalled: true}, task: &task.Task{Status: task.Cancelled}, action: countFailure, state: Running},
		"ended by a person":      {task: &task.Task{Status: task.Cancelled}, action: giveUp, state: Failed},
		"rejected":               {task: &task.Task{Status: task.Failed, Error: fault.New(fault.Rejected, "no")}, action: giveUp, state: Failed},
		"landed":                 {task: &task.Task{Status: task.Completed}, action: verify, state: Running},
		"landed among others":    {task: &task.Task{Status: task.Completed}, facts: facts{othersRun: true}, state: Waiting},
		"changed nothing":        {task: idle, action: countFailure, state: Running},
		"nothing to change":      {every: time.Hour, task: idle, action: verify, state: Running},
	} {
		u := &unit{plan: &plan.Plan{Retries: 3, RetryAfter: time.Minute, Stall: 10 * time.Minute}, item: &plan.Item{Every: c.every}, record: c.record, task: c.task}
		if d := decide(u, c.facts, now); d.action != c.action || d.state != c.state || d.why == "" && c.record.Outcome == "" {
			t.Errorf("%s: got %+v, want action %d and %s", name, d, c.action, c.state)
		}
	}
}
