package remittest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"remit/internal/task"
	"remit/internal/task/delegate"
)

// Worker runs `remit worker` until the test ends, so that none starts on demand.
func (r *Repo) Worker(flags ...string) *exec.Cmd {
	r.T.Helper()
	cmd := r.Command("remit", append([]string{"worker"}, flags...)...)
	cmd.Stderr = r.T.Output()
	if err := cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have been killed
		_ = cmd.Wait()
	})
	Eventually(r.T, "the worker has started", r.HasWorker)
	return cmd
}

// HasWorker reports whether a worker runs in the repository.
func (r *Repo) HasWorker() bool {
	lock := flock.New(r.Path(".git/remit/main/worker.lock"))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// Delegate creates a task with `remit task create`, and returns its id.
func (r *Repo) Delegate(args ...string) string {
	r.T.Helper()
	return r.decodeTask(r.Remit(append([]string{"task", "create", "--json"}, args...)...).OK()).ID
}

// Task returns a task's stored history.
func (r *Repo) Task(id string) delegate.History {
	r.T.Helper()
	return r.decodeTask(r.Remit("task", "status", "--json", id).OK())
}

// AwaitTask waits until a task ends or asks a question, and checks its status.
func (r *Repo) AwaitTask(id string, want task.Status) delegate.History {
	r.T.Helper()
	out := r.Remit("task", "status", "--json", "--wait", id)
	h := r.decodeTask(out.Stdout)
	if h.Status != want || (out.Exit == 0) != (want == task.Completed) {
		r.T.Fatalf("the task is %s (exit %d), want %s\n%s%s%s", h.Status, out.Exit, want, out.Stderr,
			r.Remit("task", "status", id).Stdout, r.Remit("task", "status", "--log", id).Stdout)
	}
	return h
}

func (r *Repo) decodeTask(text string) (h delegate.History) {
	r.T.Helper()
	if err := json.Unmarshal([]byte(text), &h); err != nil {
		r.T.Fatalf("%v: %s", err, text)
	}
	return h
}

// NothingLeftOf fails the test if a worktree or a process of a task remains.
func (r *Repo) NothingLeftOf(id string) {
	r.T.Helper()
	if list := r.Git("worktree", "list"); strings.Contains(list, id) {
		r.T.Errorf("its worktree is still registered:\n%s", list)
	}
	for _, pattern := range []string{filepath.Join(r.Home, ".local", "state", "remit-worktrees", id+"*"), "/tmp/remit-" + id} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			r.T.Errorf("left behind: %v", left)
		}
	}
	Eventually(r.T, "the task's processes have ended", func() bool {
		processes, _ := filepath.Glob("/proc/[0-9]*/environ")
		for _, path := range processes {
			if env, _ := os.ReadFile(path); bytes.Contains(env, []byte(delegate.TaskVariable+"="+id)) {
				return false
			}
		}
		return true
	})
}
