package task

import (
	"context"
	"errors"
	"sync"
	"time"

	"remit/internal/fault"
)

const (
	// PollInterval is how often the database is polled for changes to a task.
	PollInterval = 100 * time.Millisecond
	// retryLimit is how long a worker keeps retrying a database that does not answer.
	retryLimit = 2 * time.Minute
)

// The causes with which a step's context is cancelled, other than its worker stopping.
var (
	ErrFinished = errors.New("the task has ended")
	ErrLost     = errors.New("the task has passed to another worker")
)

// Claim is a worker's exclusive right to a task for one step. Its writes succeed even after the step's context has
// ended, so that a step can always clean up.
type Claim struct {
	Queue  *Queue
	Worker string

	id  string
	job int64

	writing  sync.Mutex // held across a read or write, so that task is never replaced by an older version
	mu       sync.Mutex
	task     Task
	changed  chan struct{}
	entries  []Entry
	progress string // a progress message that is not yet stored
}

// Task returns the task as last read, and a channel that is closed when it is next read.
func (c *Claim) Task() (Task, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.task, c.changed
}

// Log adds to the task's log. It does not wait for the database.
func (c *Claim) Log(kind, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries[max(0, len(c.entries)-maxEntries):], Entry{time.Now(), kind, text})
}

// Report sets the task's progress. It does not wait for the database.
func (c *Claim) Report(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress = message
}

// Update applies change to the task, and may call it more than once. If change returns an error, nothing is stored and
// Update returns that error.
func (c *Claim) Update(change func(*Task) error) (Task, error) { return c.write(change, nil) }

// SaveText stores one of the task's long texts.
func (c *Claim) SaveText(name Text, text string) error {
	_, err := c.write(nil, func(ctx context.Context, tx transaction) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO remit_task_text VALUES ($1, $2, $3) ON CONFLICT (task, name) DO UPDATE SET body = $3`,
			c.id, string(name), storable(text))
		return err
	})
	return err
}

// RecordHealth counts a failure towards an agent's [Health], or resets the count after a success.
func (c *Claim) RecordHealth(agent string, failed bool) error {
	_, err := c.write(nil, func(ctx context.Context, tx transaction) error { return tx.recordHealth(ctx, c.Worker, agent, failed) })
	return err
}

func (c *Claim) write(change func(*Task) error, also func(context.Context, transaction) error) (t Task, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	entries, progress := c.entries, c.progress
	c.entries, c.progress = nil, ""
	c.mu.Unlock()

	var refusal error // an error that is not the database's, so retrying would not help
	apply := func(t *Task) error {
		if progress != "" && t.Status == Running {
			t.Report(progress)
		}
		if t.Job != c.job {
			refusal = ErrLost
		} else if change != nil {
			refusal = change(t)
		}
		return refusal
	}
	ctx, cancel := context.WithTimeout(context.Background(), retryLimit)
	defer cancel()
	for {
		err = c.Queue.transact(ctx, func(tx transaction) error {
			if t, err = tx.update(ctx, c.id, apply); err != nil {
				return err
			}
			if err := tx.log(ctx, c.id, entries); err != nil || also == nil {
				return err
			}
			return also(ctx, tx)
		})
		if fault.Is(err, fault.NotFound) && refusal == nil {
			return t, ErrLost
		}
		if err == nil || refusal != nil || ctx.Err() != nil {
			break
		}
		time.Sleep(5 * PollInterval)
	}
	if err == nil {
		c.setTask(t)
		return t, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(entries, c.entries...) // for the next write
	return t, err
}

func (c *Claim) setTask(t Task) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.changed)
	c.task, c.changed = t, make(chan struct{})
}

// watch stores pending output and rereads the task until ctx ends. It calls end if the task finishes or passes to
// another worker.
func (c *Claim) watch(ctx context.Context, end context.CancelCauseFunc) {
	ticker := time.NewTicker(PollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch t, err := c.refresh(); {
		case errors.Is(err, ErrLost) || err == nil && t.Job != c.job:
			end(ErrLost)
		case err == nil && t.Status.Finished():
			end(ErrFinished)
		}
	}
}

func (c *Claim) refresh() (Task, error) {
	c.mu.Lock()
	pending := len(c.entries) > 0 || c.progress != ""
	c.mu.Unlock()
	if pending {
		return c.write(nil, nil)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), retryLimit)
	defer cancel()
	t, err := c.Queue.Get(ctx, c.id)
	if err == nil {
		c.setTask(t)
	}
	return t, err
}
