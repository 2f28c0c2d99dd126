package delegate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"remit/governance"
	"remit/internal/command/detach"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/task"
	"remit/internal/task/agent"
)

const (
	// idleLimit is how long a worker that was started on demand stays without work.
	idleLimit    = 2 * time.Second
	maxWorkerLog = 1 << 20
)

// localWorker names the checkout's own worker. Its lock keeps it to one process.
func localWorker(repo *governance.Repo) string {
	host, _ := os.Hostname() // the folder's hash is enough without it
	return fmt.Sprintf("%.60s-%.4x", host, sha256.Sum256([]byte(repo.StateDir)))
}

func (d *Service) workerLock() *flock.Flock {
	name := "worker.lock"
	if d.member != nil {
		name = "worker-" + d.member.queue + ".lock"
	}
	return flock.New(filepath.Join(d.Repo.StateDir, name))
}

// busy reports whether the checkout needs a worker. In a shared queue it does for
// as long as a task is open, since another machine may move that on at any time.
func (d *Service) busy(ctx context.Context) (bool, error) {
	if d.member == nil {
		return d.Queue.Busy(ctx)
	}
	tasks, err := d.Queue.Owned(ctx)
	return len(tasks) > 0, err
}

// Wake starts a worker, if there is work and none is running. The worker has
// this process's environment, and outlives it.
func (d *Service) Wake(ctx context.Context) error {
	if governance.PersonOnly("") != nil {
		return nil
	}
	// Checking the lock takes it briefly. If that makes a starting worker exit, the one started below replaces it.
	lock := d.workerLock()
	if free, err := lock.TryRLock(); !free {
		return err
	}
	if err := lock.Unlock(); err != nil {
		return err
	}
	if busy, err := d.busy(ctx); !busy {
		return err
	}
	if err := d.spawn(); err != nil {
		return fault.New(fault.Harness, "no worker could be started: %w", err).Then("The task is queued. A person can run `remit worker`.")
	}
	return nil
}

// program returns the path of remit, from which a worker is started.
var program = os.Executable

// UseProgram says where remit is, in a process that is not remit. Call it as the process starts.
func UseProgram(path string) { program = func() (string, error) { return path, nil } }

func (d *Service) spawn() error {
	self, err := program()
	if err != nil {
		return err
	}
	path, mode := filepath.Join(d.Repo.StateDir, "worker.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxWorkerLog {
		mode |= os.O_TRUNC
	}
	log, err := os.OpenFile(path, mode, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(self, "worker", "--root", d.Repo.Root, "--idle", idleLimit.String())
	cmd.Dir = d.Repo.Root
	cmd.Env = append(agent.Environment(os.Environ()), DatabaseVariable+"="+database)
	cmd.Stderr = log
	return detach.Start(cmd)
}

// WorkerOptions configures a worker.
type WorkerOptions struct {
	// Idle makes the worker exit after this long without work, or at once if another worker is running. With 0, it
	// waits for the other worker to exit, and runs until its context ends.
	Idle  time.Duration
	Slots int // how many agents it runs at once
	Serve Serve
}

// Work runs the checkout's worker.
func (d *Service) Work(ctx context.Context, opts WorkerOptions) error {
	if d.member != nil {
		return d.workShared(ctx, opts)
	}
	w := task.Worker{
		Name: localWorker(d.Repo), Slots: cmp.Or(opts.Slots, config.MaxParallel), Idle: opts.Idle, Logger: slog.Default(),
		Run:  (&Runner{Repo: d.Repo, Site: checkout{d.Repo}, Serve: opts.Serve}).Run,
		Land: (&Lander{Repo: d.Repo}).Land,
	}
	return d.whileLocked(ctx, opts.Idle, func() error { return d.Queue.Work(ctx, w) })
}

func (d *Service) whileLocked(ctx context.Context, idle time.Duration, work func() error) error {
	for lock := d.workerLock(); ctx.Err() == nil; {
		switch held, err := lock.TryLock(); {
		case err != nil || !held && idle > 0:
			return err
		case !held:
			_ = pause(ctx, idleLimit) // the loop condition checks ctx
			continue
		}
		if err := errors.Join(work(), lock.Unlock()); err != nil {
			return err
		}
		// Check again: a process that queued a task just now saw the lock held, and started no worker.
		if busy, _ := d.busy(ctx); !busy {
			break
		}
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
