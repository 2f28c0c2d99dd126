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

// workShared is a worker of a shared queue. It sends and lands this checkout's
// tasks. Only one that a person started, with no idle limit, runs agents: those
// may be for anyone who can write to the database.
func (d *Service) workShared(ctx context.Context, shift Shift) error {
	if err := d.member.remote.Check(ctx); err != nil {
		return err
	}
	if shift.Idle > 0 {
		return d.whileLocked(ctx, shift.Idle, func() error { return d.own(ctx, shift.Idle) })
	}
	lock := flock.New(filepath.Join(d.Repo.StateDir, "runner-"+d.member.queue+".lock"))
	if held, err := lock.TryLock(); err != nil {
		return err
	} else if !held {
		return fault.New(fault.TaskRunning, "a worker is running in %s already", d.Repo.Name).Then("Give that one more --slots, or use another clone.")
	}
	defer lock.Close()
	c := clone{d.Repo, d.member.remote, shift.Serve, filepath.Join(d.Repo.StateDir, "visits", d.member.queue)}
	c.sweep()
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	host, _ := os.Hostname() // it only helps a person
	running.Go(func() {
		d.keepWorking(ctx, task.Worker{Name: fmt.Sprintf("%.60s-%.8s", host, d.member.owner), Slots: cmp.Or(shift.Slots, defaultSlots), Run: inTurn(c.run)})
	})
	return d.whileLocked(ctx, 0, func() error { return d.own(ctx, 0) })
}

// own sends, lands and relays approvals, until the checkout has had no open task
// for the idle limit.
func (d *Service) own(ctx context.Context, idle time.Duration) error {
	o := owner{d.Repo, d.member.remote}
	ctx, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	working.Go(func() {
		d.keepWorking(ctx, task.Worker{Name: "owner-" + d.member.owner, Send: o.send, Land: inTurn(o.land)})
	})
	announced := map[string]time.Time{}
	for needed, answered := time.Now(), time.Now(); pause(ctx, 5*task.Pulse) == nil; {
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
			// Notices go out from here, where their addresses and the dashboard are.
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

// keepWorking works until ctx ends, also if the database is away at the start.
func (d *Service) keepWorking(ctx context.Context, w task.Worker) {
	for w.Logger = slog.Default(); ctx.Err() == nil; {
		if err := d.Queue.Work(ctx, w); err != nil && ctx.Err() == nil {
			slog.Warn("the task queue does not answer", "error", err)
			_ = pause(ctx, time.Second) // the loop looks at ctx
		}
	}
}

// inTurn keeps a step from starting while an earlier claim on its task is still
// winding down in this process, as after the worker was wrongly thought dead. It
// also refuses an id that remit did not make, since ids name folders and refs.
func inTurn(handle task.Handler) task.Handler {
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
			if err := pause(ctx, task.Pulse); err != nil {
				return err
			}
		}
	}
}
