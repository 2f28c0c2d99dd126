package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"remit/internal/fault"
	"remit/internal/telemetry"
)

const (
	defaultLease = 30 * time.Second
	// landSlots is generous, since a land step may just be waiting for a person.
	landSlots = 1000
	sendSlots = 8
)

// Handler does a step, and says what comes next by changing the task: it
// finishes it, moves it to the other step, or asks a question. A land step
// closes the task by clearing its Step. An error fails the task, unless ctx has
// ended: the step is then done again if the task still needs it.
type Handler func(ctx context.Context, claim *Claim) error

// Worker says which steps a process takes.
type Worker struct {
	// Name must be unique among live workers. On starting, a worker immediately requeues the steps that were running
	// under its name.
	Name            string
	Send, Run, Land Handler       // nil leaves that step to others
	Slots           int           // how many run steps it does at once
	Idle            time.Duration // it exits after this long without work; 0 means never
	Lease           time.Duration // others count it as dead after this long without a heartbeat; 0 means 30 s
	Logger          *slog.Logger
}

// Work does steps until ctx ends or the worker has been idle. Steps that are cut
// short go back to the queue.
func (q *Queue) Work(ctx context.Context, w Worker) error {
	w.Lease = cmp.Or(w.Lease, defaultLease)
	if err := q.reclaim(ctx, w, true); err != nil {
		return err
	}
	config := &river.Config{
		ID: w.Name, Logger: slog.New(warnings{w.Logger.Handler()}), Workers: river.NewWorkers(), Queues: map[string]river.QueueConfig{},
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: 5 * PollInterval,
		// Steps enforce their own time limits, and reclaim detects a dead worker much sooner than River would.
		JobTimeout: -1, RescueStuckJobsAfter: 365 * 24 * time.Hour,
	}
	if w.Send != nil {
		config.Queues[q.queueName(Send, q.owner)] = river.QueueConfig{MaxWorkers: sendSlots}
	}
	if w.Run != nil {
		config.Queues[q.queueName(Run, q.owner)] = river.QueueConfig{MaxWorkers: w.Slots}
	}
	if w.Land != nil {
		config.Queues[q.queueName(Land, q.owner)] = river.QueueConfig{MaxWorkers: landSlots}
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[stepArgs]) error {
		return q.step(ctx, w, job)
	}))
	client, err := river.NewClient(q.driver, config)
	if err != nil {
		return err
	}
	if err := client.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	q.heartbeat(ctx, w)
	return client.StopAndCancel(context.WithoutCancel(ctx))
}

// warnings drops River's log messages below the warning level.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

// heartbeat shows that the worker is alive, and returns when ctx ends or the worker has been idle for too long.
func (q *Queue) heartbeat(ctx context.Context, w Worker) {
	beat, poll := time.NewTicker(w.Lease/6), time.NewTicker(PollInterval)
	defer beat.Stop()
	defer poll.Stop()
	for worked := time.Now(); w.Idle == 0 || time.Since(worked) < w.Idle; {
		select {
		case <-ctx.Done():
			return
		case <-beat.C:
			if err := q.reclaim(ctx, w, false); err != nil && ctx.Err() == nil {
				w.Logger.Warn("the task queue does not answer", "error", err)
			}
		case <-poll.C:
			if w.Idle == 0 {
				continue
			}
			if busy, _ := q.Busy(ctx); busy { // an unreachable database counts as idle
				worked = time.Now()
			}
		}
	}
}

// reclaim records a heartbeat, and requeues each step that has lost its job or its worker.
func (q *Queue) reclaim(ctx context.Context, w Worker, starting bool) error {
	return q.transact(ctx, func(tx transaction) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO remit_worker VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET seen = $2`,
			w.Name, time.Now().UnixMilli()); err != nil {
			return err
		}
		tasks, err := q.where(ctx, tx, `step <> '' AND job <> 0`)
		if err != nil {
			return err
		}
		for _, t := range tasks {
			if attended, err := tx.attended(ctx, t.Job, w, starting); err != nil {
				return err
			} else if attended {
				continue
			}
			// River has no call that removes a job which it believes to be running. The row is marked discarded and
			// not deleted, or SQLite might reuse its id.
			if _, err := tx.ExecContext(ctx, `UPDATE river_job SET state = 'discarded', finalized_at = attempted_at
				WHERE id = $1 AND state = 'running'`, t.Job); err != nil {
				return err
			}
			t.Resumes++
			if err := tx.enqueue(ctx, &t); err != nil {
				return err
			}
		}
		return nil
	})
}

// attended reports whether a job is waiting for a worker, or has a live one.
func (tx transaction) attended(ctx context.Context, id int64, w Worker, starting bool) (bool, error) {
	job, err := tx.q.jobs.JobGetTx(ctx, tx.Tx, id)
	switch {
	case errors.Is(err, rivertype.ErrNotFound):
		return false, nil
	case err != nil:
		return false, err
	case job.State != rivertype.JobStateRunning:
		return job.State == rivertype.JobStateAvailable, nil
	}
	holder := job.AttemptedBy[len(job.AttemptedBy)-1]
	if holder == w.Name {
		// This worker may have fetched the job without ever receiving the database's reply.
		_, doing := tx.q.claims.Load(id)
		return !starting && (doing || time.Since(*job.AttemptedAt) < w.Lease), nil
	}
	var alive int
	err = tx.QueryRowContext(ctx, `SELECT count(*) FROM remit_worker WHERE name = $1 AND seen > $2`,
		holder, time.Now().Add(-w.Lease).UnixMilli()).Scan(&alive)
	return alive > 0, err
}

func (q *Queue) step(ctx context.Context, w Worker, job *river.Job[stepArgs]) error {
	c := &Claim{Queue: q, Worker: w.Name, id: job.Args.Task, job: job.ID, changed: make(chan struct{})}
	q.claims.Store(job.ID, c)
	defer q.claims.Delete(job.ID)
	t, err := c.Update(func(t *Task) error {
		t.Worker = w.Name
		if t.Status == Pending {
			t.Status, t.Started = Running, time.Now()
		}
		return nil
	})
	if err != nil {
		return unlessLost(err)
	}
	handle := map[Step]Handler{Send: w.Send, Run: w.Run, Land: w.Land}[t.Step]
	ctx, end := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	if !t.Status.Finished() {
		watching.Go(func() { c.watch(ctx, end) })
	}
	observed, done := telemetry.Observe(ctx, telemetry.Operation{
		Span: "task " + string(t.Step), Metric: "remit.task.step.duration",
		Labels: map[string]string{"remit.task.step": string(t.Step)}, Details: map[string]string{"remit.task.id": t.ID},
	})
	failure := handle(observed, c)
	done(failure)
	if ctx.Err() != nil || errors.Is(failure, ErrFinished) {
		failure = nil
	}
	end(nil)
	watching.Wait()
	_, err = c.Update(func(after *Task) error {
		after.Job = 0
		if failure == nil {
			return nil
		}
		// If closing a finished task fails, close it anyway, or the step would be retried forever.
		if t.Status.Finished() && t.Step == Land {
			w.Logger.Error("closing a task", "task", t.ID, "error", failure)
			after.Step = ""
		}
		after.Fail(fault.From(failure))
		return nil
	})
	return unlessLost(err)
}

func unlessLost(err error) error {
	if errors.Is(err, ErrLost) {
		return nil
	}
	return err
}
