package task

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"remit/internal/fault"
)

// Create stores a task, of which the caller fills in Spec, Holds and Parallel.
// It can wait only on tasks that exist, so there is never a cycle.
func (q *Queue) Create(ctx context.Context, t Task) (Task, error) {
	t.ID, t.Status, t.Step, t.Created = newID(), Pending, Run, time.Now()
	t.Owner = q.owner
	t.Report("Waiting for a worker.")
	err := q.transact(ctx, func(tx transaction) (err error) {
		for _, id := range t.WaitingOn {
			if _, err := q.get(ctx, tx, id); err != nil {
				return err
			}
		}
		if err := tx.save(ctx, &t); err != nil {
			return err
		}
		if err := tx.dispatch(ctx); err != nil {
			return err
		}
		t, err = q.get(ctx, tx, t.ID)
		return err
	})
	return t, err
}

// Get returns a task.
func (q *Queue) Get(ctx context.Context, id string) (Task, error) { return q.get(ctx, q.db, id) }

// List returns all the tasks, oldest first.
func (q *Queue) List(ctx context.Context) ([]Task, error) { return q.where(ctx, q.db, `1 = 1`) }

// Busy reports whether any step is running or waiting for a worker.
func (q *Queue) Busy(ctx context.Context) (bool, error) {
	var n int
	err := q.db.QueryRowContext(ctx, `SELECT count(*) FROM remit_task WHERE project = $1 AND step <> '' AND job <> 0`, q.project).Scan(&n)
	return n > 0, err
}

// Respond answers what a task asks. It never grants an approval.
func (q *Queue) Respond(ctx context.Context, id, response string) (Task, error) {
	return q.update(ctx, id, func(t *Task) (err error) {
		if t.Status != WaitingInput {
			return fault.New(fault.Validation, "%s has asked nothing: it is %s", id, t.Status).
				Then("Answer a task only while it is waiting_input; `remit task guide` sends advice.")
		}
		if response = strings.TrimSpace(response); response == "" {
			return fault.New(fault.Validation, "the response is empty").Then("Answer: %s", t.Question.Text)
		}
		t.Question.Answer, err = t.Question.accept(response)
		t.Status = Running
		t.Report("Answered: " + response)
		return err
	})
}

// Guide sends advice to a task's agent.
func (q *Queue) Guide(ctx context.Context, id, advice string) (Task, error) {
	return q.update(ctx, id, func(t *Task) error {
		if t.Status.Finished() || t.Step == Land {
			return fault.New(fault.Validation, "the agent's work on %s is over: it is %s", id, t.Status).
				Then("Create a new task that says what to do next.")
		}
		t.Advice = append(t.Advice, advice)
		return nil
	})
}

// Cancel ends a task, so that none of its work lands. Its worker stops shortly afterwards, and the task is then
// [Task.Settled].
func (q *Queue) Cancel(ctx context.Context, id, reason string) (Task, error) {
	return q.update(ctx, id, func(t *Task) error {
		switch {
		case t.Status == Cancelled:
		case t.Status.Finished():
			return fault.New(fault.Validation, "%s has already finished: it is %s", id, t.Status).Then("There is nothing to cancel.")
		case t.Landing:
			return fault.New(fault.TaskRunning, "%s is landing, and it is too late to cancel it", id).Then("Wait for it to complete.")
		}
		t.Finish(Cancelled, strings.TrimSuffix("Cancelled: "+reason, ": "))
		return nil
	})
}

// Prune deletes the closed tasks that are older than keep, and returns them.
func (q *Queue) Prune(ctx context.Context, keep time.Duration) (old []Task, err error) {
	err = q.transact(ctx, func(tx transaction) error {
		if old, err = q.where(ctx, tx, `step = '' AND changed <= $2`, time.Now().Add(-keep).UnixMilli()); err != nil {
			return err
		}
		for _, t := range old {
			for _, rows := range []string{`remit_task WHERE id`, `remit_task_log WHERE task`, `remit_task_text WHERE task`} {
				if _, err := tx.ExecContext(ctx, `DELETE FROM `+rows+` = $1`, t.ID); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return old, err
}

func (q *Queue) update(ctx context.Context, id string, change func(*Task) error) (t Task, err error) {
	err = q.transact(ctx, func(tx transaction) error {
		t, err = tx.update(ctx, id, change)
		return err
	})
	return t, err
}

func (tx transaction) update(ctx context.Context, id string, change func(*Task) error) (Task, error) {
	t, err := tx.q.get(ctx, tx, id)
	if err != nil {
		return t, err
	}
	before := t
	if err := change(&t); err != nil {
		return before, err
	}
	if err := tx.save(ctx, &t); err != nil {
		return before, err
	}
	if t.Status != before.Status || t.Step != before.Step || t.Job != before.Job {
		err = tx.dispatch(ctx)
	}
	return t, err
}

func (tx transaction) save(ctx context.Context, t *Task) error {
	body, err := json.Marshal(t)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO remit_task (id, project, serial, step, job, changed, body) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET step = $4, job = $5, changed = $6, body = $7`,
		t.ID, tx.q.project, tx.serial, string(t.Step), t.Job, time.Now().UnixMilli(), string(body))
	return err
}

func (q *Queue) get(ctx context.Context, db querier, id string) (Task, error) {
	found, err := q.where(ctx, db, `id = $2`, storable(id))
	if err != nil {
		return Task{}, err
	}
	if len(found) == 0 {
		return Task{}, Unknown(id)
	}
	return found[0], nil
}

// Unknown returns the refusal for an id that names no task.
func Unknown(id string) error {
	return fault.New(fault.NotFound, "there is no task %.40q", id).Then("task_status, or `remit task list`, lists the tasks.")
}

func (q *Queue) where(ctx context.Context, db querier, condition string, args ...any) ([]Task, error) {
	return collect(ctx, db, func(rows *sql.Rows, t *Task) error {
		var body []byte
		if err := rows.Scan(&body); err != nil {
			return err
		}
		return json.Unmarshal(body, t)
	}, `SELECT body FROM remit_task WHERE project = $1 AND `+condition+` ORDER BY serial`, append([]any{q.project}, args...)...)
}
