package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/riverqueue/river"

	"remit/internal/fault"
)

// stepArgs is a River job: the next step of a task.
type stepArgs struct {
	Task string `json:"task"`
}

func (stepArgs) Kind() string { return "remit_step" }

// queueName returns the River queue for a step. Any of the project's workers may take a run step, but only the task's
// owner takes the others.
func (q *Queue) queueName(step Step, owner string) string {
	if step == Run || owner == "" {
		return string(step) + "_" + q.project
	}
	return string(step) + "_" + owner
}

// dispatch enqueues every step that is ready, and records in each other task what it is waiting for. River then only
// has to find a worker for each job.
func (tx transaction) dispatch(ctx context.Context) error {
	tasks, err := tx.q.where(ctx, tx, `step <> ''`)
	if err != nil {
		return err
	}
	if err := tx.failDependents(ctx, tasks); err != nil {
		return err
	}
	slices.SortStableFunc(tasks, func(a, b Task) int { return cmp.Compare(b.Priority, a.Priority) })
	s := newSchedule(tasks)
	for i := range tasks {
		t := &tasks[i]
		if err := tx.withdrawRunStep(ctx, t); err != nil {
			return err
		}
		if t.Job != 0 || t.parked() {
			continue
		}
		if obstacle := s.admit(t); obstacle == "" {
			err = tx.enqueue(ctx, t)
		} else if obstacle != t.Progress.Message {
			t.Report(obstacle)
			err = tx.save(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// failDependents fails the tasks that wait on one that will never complete.
// They come oldest first, so a chain fails in one pass.
func (tx transaction) failDependents(ctx context.Context, tasks []Task) error {
	unfinished := map[string]bool{}
	for i := range tasks {
		t := &tasks[i]
		for _, id := range t.WaitingOn {
			if t.Status != Pending || unfinished[id] {
				continue
			}
			other, err := tx.q.get(ctx, tx, id)
			if fault.Is(err, fault.NotFound) || err == nil && other.Status == Completed {
				continue // a task is pruned only long after its dependents have been settled
			}
			if err != nil {
				return err
			}
			t.Fail(fault.New(fault.Harness, "it waited on %s, which is %s", id, other.Status).Then("Create both tasks again."))
			if err := tx.save(ctx, t); err != nil {
				return err
			}
		}
		unfinished[t.ID] = !t.Status.Finished()
	}
	return nil
}

func (tx transaction) enqueue(ctx context.Context, t *Task) error {
	if t.Status.Finished() && t.Job == 0 {
		t.Step = Land
	} else if t.Owner != "" && t.Step == Run && t.Base == "" {
		t.Step = Send
	}
	job, err := tx.q.jobs.InsertTx(ctx, tx.Tx, stepArgs{t.ID}, &river.InsertOpts{Queue: tx.q.queueName(t.Step, t.Owner), MaxAttempts: 1})
	if err != nil {
		return err
	}
	t.Job = job.Job.ID
	return tx.save(ctx, t)
}

// schedule decides which tasks may start. It is asked in order of priority.
type schedule struct {
	unfinished map[string]bool
	holders    []*Task
	running    int
}

func newSchedule(tasks []Task) *schedule {
	s := &schedule{unfinished: map[string]bool{}}
	for i := range tasks {
		t := &tasks[i]
		if t.Status.Finished() {
			continue
		}
		s.unfinished[t.ID] = true
		if t.Status != Pending || t.Job != 0 {
			s.holders = append(s.holders, t)
		}
		if t.Step != Land && t.Job != 0 {
			s.running++
		}
	}
	return s
}

// admit returns what keeps a task from its next step, or "".
func (s *schedule) admit(t *Task) string {
	if t.Status.Finished() || t.Step == Land {
		return ""
	}
	if i := slices.IndexFunc(t.WaitingOn, func(id string) bool { return s.unfinished[id] }); i >= 0 {
		return fmt.Sprintf("Waiting on %s.", t.WaitingOn[i])
	}
	if s.running >= t.Parallel {
		return fmt.Sprintf("Waiting for a turn: %d may run at once.", t.Parallel)
	}
	if t.Status == Pending {
		// The task reserves its scope even if it must wait, or tasks of lower priority could starve it.
		i := slices.IndexFunc(s.holders, func(other *Task) bool { return other.Holds.Overlaps(t.Holds) })
		s.holders = append(s.holders, t)
		if i >= 0 {
			return fmt.Sprintf("Waiting for %s, whose scope overlaps.", s.holders[i].ID)
		}
	}
	s.running++
	return ""
}
