package delegate

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/task"
)

const (
	// outageLimit is how long a worker that was started on demand waits for a
	// database that has gone away.
	outageLimit = 10 * time.Minute
	// defaultSlots is low, so that one worker does not take all that is queued.
	defaultSlots = 2
)

// workShared runs a worker of a shared queue, which sends and lands this checkout's tasks. It also runs agents, but
// only if a person started it (it has no idle limit), because anyone who can write to the database can give it tasks.
func (d *Service) workShared(ctx context.Context, opts WorkerOptions) error {
	if err := d.member.remote.Check(ctx); err != nil {
		return err
	}
	if opts.Idle > 0 {
		return d.whileLocked(ctx, opts.Idle, func() error { return d.runOwner(ctx, opts.Idle) })
	}
	lock := flock.New(filepath.Join(d.Repo.StateDir, "runner-"+d.member.queue+".lock"))
	if held, err := lock.TryLock(); err != nil {
		return err
	} else if !held {
		return fault.New(fault.TaskRunning, "a worker is running in %s already", d.Repo.Name).Then("Give that one more --slots, or use another clone.")
	}
	defer lock.Close()
	c := clone{d.Repo, d.member.remote, opts.Serve, filepath.Join(d.Repo.StateDir, "visits", d.member.queue)}
	c.sweep()
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	host, _ := os.Hostname() // the host name only helps a person to recognise the worker
	running.Go(func() {
		d.keepWorking(ctx, task.Worker{Name: fmt.Sprintf("%.60s-%.8s", host, d.member.owner), Slots: cmp.Or(opts.Slots, defaultSlots), Run: oneAtATime(c.run)})
	})
	return d.whileLocked(ctx, 0, func() error { return d.runOwner(ctx, 0) })
}

// runOwner sends and lands tasks and relays approvals, until the checkout has had no open task for the idle limit.
func (d *Service) runOwner(ctx context.Context, idle time.Duration) error {
	o := owner{d.Repo, d.member.remote}
	ctx, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	working.Go(func() {
		d.keepWorking(ctx, task.Worker{Name: "owner-" + d.member.owner, Send: o.send, Land: oneAtATime(o.land)})
	})
	announced := map[string]time.Time{}
	for needed, answered := time.Now(), time.Now(); pause(ctx, 5*task.PollInterval) == nil; {
		tasks, err := d.Queue.Owned(ctx)
		if err == nil {
			answered = time.Now()
		} else if idle > 0 && time.Since(answered) > outageLimit {
			return err
		}
		if err != nil || len(tasks) > 0 {
			needed = time.Now()
		} else if idle > 0 && time.Since(needed) > idle {
			break
		}
		for _, t := range tasks {
			// Notifications are sent from the owner, which has their addresses and the dashboard.
			if q := t.Question; t.Status == task.WaitingInput && t.Step == task.Run && q.Reason != task.Approval && !q.Asked.Equal(announced[t.ID]) {
				announced[t.ID] = q.Asked
				d.Repo.Notify(governance.Notice{Kind: governance.TaskAsks, ID: t.ID, Intent: t.Intent, Title: q.Text, Status: string(t.Status)})
			}
			if err := o.relay(ctx, d.Queue, t); err != nil && ctx.Err() == nil {
				slog.Warn("an approval could not be passed on", "task", t.ID, "error", err)
			}
		}
	}
	return nil
}

// keepWorking runs the worker until ctx ends, retrying if the database is unreachable.
func (d *Service) keepWorking(ctx context.Context, w task.Worker) {
	for w.Logger = slog.Default(); ctx.Err() == nil; {
		if err := d.Queue.Work(ctx, w); err != nil && ctx.Err() == nil {
			slog.Warn("the task queue does not answer", "error", err)
			_ = pause(ctx, time.Second) // the loop condition checks ctx
		}
	}
}

// oneAtATime keeps a step from starting while an earlier claim on its task is still stopping in this process, which
// happens when the worker was wrongly thought dead. It also refuses an id that is not a plain file name, because ids
// name folders and refs.
func oneAtATime(handle task.Handler) task.Handler {
	var busy sync.Map
	return func(ctx context.Context, claim *task.Claim) error {
		t, _ := claim.Task()
		if !filepath.IsLocal(t.ID) || filepath.Base(t.ID) != t.ID {
			return task.Unknown(t.ID)
		}
		for {
			if _, taken := busy.LoadOrStore(t.ID, claim); !taken {
				defer busy.Delete(t.ID)
				return handle(ctx, claim)
			}
			if err := pause(ctx, task.PollInterval); err != nil {
				return err
			}
		}
	}
}
