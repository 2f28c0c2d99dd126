package task

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/spec/intent"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T) *Queue {
	q := must(Open(t.Context(), filepath.Join(t.TempDir(), "odd ?#%name")))
	t.Cleanup(func() { q.Close() })
	return q
}

func create(t *testing.T, q *Queue, scope string, spec Spec) Task {
	return must(q.Create(t.Context(), Task{Spec: spec, Holds: intent.Scope{scope}, Parallel: 2}))
}

func await(t *testing.T, q *Queue, id string, done func(*Task) bool) Task {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if got := must(q.Get(t.Context(), id)); done(&got) {
			return got
		} else if time.Now().After(deadline) {
			t.Fatalf("still %+v", got)
		}
	}
}

func set(c *Claim, change func(*Task)) error {
	_, err := c.Update(func(t *Task) error { change(t); return nil })
	return err
}

func pass(_ context.Context, c *Claim) error { return set(c, func(t *Task) { t.Step = Land }) }

// work starts a worker whose land step completes what comes to it.
func work(t *testing.T, q *Queue, w Worker) (stop func()) {
	w.Slots, w.Logger = 4, slog.New(slog.DiscardHandler)
	w.Land = func(_ context.Context, c *Claim) error {
		return set(c, func(t *Task) { t.Finish(Completed, "done"); t.Step = "" })
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := q.Work(ctx, w); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func TestWhatStartsAndWhatWaits(t *testing.T) {
	q := open(t)
	a := create(t, q, "a/**", Spec{})
	for _, c := range []struct {
		scope string
		spec  Spec
		want  string
	}{
		{"a/x", Spec{}, "whose scope overlaps"},
		{"b/**", Spec{WaitingOn: []string{a.ID}}, "Waiting on " + a.ID},
		{"c/**", Spec{}, "Waiting for a worker"},
		{"d/**", Spec{}, "2 may run at once"},
	} {
		got := create(t, q, c.scope, c.spec)
		if !strings.Contains(got.Progress.Message, c.want) || (got.Job != 0) != (c.scope == "c/**") {
			t.Errorf("%s: job %d, %q; want %q", c.scope, got.Job, got.Progress.Message, c.want)
		}
	}
	if _, err := q.Create(t.Context(), Task{Spec: Spec{WaitingOn: []string{"tsk_nonesuch00"}}}); !fault.Is(err, fault.NotFound) {
		t.Errorf("waiting on a task that does not exist: %v", err)
	}
}

func TestOrderOfWork(t *testing.T) {
	q := open(t)
	first := create(t, q, "**", Spec{Goal: "first"})
	low := create(t, q, "**", Spec{Goal: "low", Priority: -1})
	create(t, q, "**", Spec{Goal: "plain"})
	last := create(t, q, "**", Spec{Goal: "after low", Priority: 9, WaitingOn: []string{first.ID, low.ID}})
	create(t, q, "**", Spec{Goal: "high", Priority: 1})
	goals := make(chan string, 5)
	work(t, q, Worker{Name: "w", Run: func(ctx context.Context, c *Claim) error {
		task, _ := c.Task()
		goals <- task.Goal
		return pass(ctx, c)
	}})
	await(t, q, last.ID, (*Task).Settled)
	got := []string{<-goals, <-goals, <-goals, <-goals, <-goals}
	if want := []string{"first", "high", "plain", "low", "after low"}; !slices.Equal(got, want) {
		t.Errorf("ran %q, want %q", got, want)
	}
}

func TestFailureReachesDependentsAndOldTasksArePruned(t *testing.T) {
	q := open(t)
	a := create(t, q, "a", Spec{})
	b := create(t, q, "b", Spec{WaitingOn: []string{a.ID}})
	c := create(t, q, "c", Spec{WaitingOn: []string{b.ID}})
	stop := work(t, q, Worker{Name: "w", Run: func(_ context.Context, c *Claim) error {
		for i := range maxEntries + 10 {
			c.Log("said", fmt.Sprint(i, "\x00\xff"))
		}
		return errors.New("broken")
	}})
	for id, want := range map[string]string{a.ID: "broken", b.ID: a.ID, c.ID: b.ID} {
		if got := await(t, q, id, (*Task).Settled); got.Status != Failed || !strings.Contains(got.Error.Message, want) {
			t.Errorf("%s, %v; want a failure that names %s", got.Status, got.Error, want)
		}
	}
	stop()
	if log := must(q.Log(t.Context(), a.ID)); len(log) != maxEntries || log[0].Text != "10\uFFFD\uFFFD" {
		t.Errorf("the log has %d entries from %q", len(log), log[0].Text)
	}
	create(t, q, "d", Spec{})
	if old := must(q.Prune(t.Context(), time.Hour)); len(old) != 0 {
		t.Errorf("pruned %d fresh tasks", len(old))
	}
	if old := must(q.Prune(t.Context(), 0)); len(old) != 3 || len(must(q.List(t.Context()))) != 1 || len(must(q.Log(t.Context(), a.ID))) != 0 {
		t.Errorf("pruned %d tasks, want the 3 closed ones and their logs", len(old))
	}
}

func TestAQuestionParksTheTask(t *testing.T) {
	q := open(t)
	id := create(t, q, "a", Spec{}).ID
	if _, err := q.Respond(t.Context(), id, "yes"); !fault.Is(err, fault.Validation) {
		t.Errorf("answering a task that asked nothing: %v", err)
	}
	work(t, q, Worker{Name: "w", Run: func(ctx context.Context, c *Claim) error {
		if task, _ := c.Task(); task.Question != nil && task.Question.Answer == "retry" {
			return pass(ctx, c)
		}
		return set(c, func(t *Task) { t.Ask(Question{Reason: TimedOut, Options: []string{"retry", "stop"}}) })
	}})
	await(t, q, id, func(t *Task) bool { return t.Status == WaitingInput && t.Job == 0 })
	if _, err := q.Respond(t.Context(), id, "maybe"); !fault.Is(err, fault.Validation) || must(q.Busy(t.Context())) {
		t.Errorf("an answer that is no option: %v", err)
	}
	must(q.Respond(t.Context(), id, " Retry "))
	if got := await(t, q, id, (*Task).Settled); got.Status != Completed {
		t.Errorf("it is %s", got.Status)
	}
}

func TestADeadWorkersStepPassesOnAndItsClaimIsVoid(t *testing.T) {
	q := open(t)
	id := create(t, q, "a", Spec{}).ID
	started, late := make(chan struct{}), make(chan error, 1)
	// With such a long lease it sends no heartbeat during the test.
	work(t, q, Worker{Name: "stalled", Lease: time.Hour, Run: func(ctx context.Context, c *Claim) error {
		if task, _ := c.Task(); task.Resumes > 0 {
			return pass(ctx, c)
		}
		close(started)
		<-ctx.Done()
		late <- set(c, func(t *Task) { t.Finish(Failed, "too late") })
		return nil
	}})
	<-started
	work(t, q, Worker{Name: "other", Lease: 300 * time.Millisecond, Run: pass})
	if got := await(t, q, id, (*Task).Settled); got.Status != Completed || got.Resumes == 0 {
		t.Errorf("it is %s after %d resumes", got.Status, got.Resumes)
	}
	if err := <-late; !errors.Is(err, ErrLost) {
		t.Errorf("the old claim's write: %v", err)
	}
}

func TestStoppingAWorkerKeepsItsTaskAndCancellingEndsIt(t *testing.T) {
	q := open(t)
	id := create(t, q, "a", Spec{}).ID
	started, causes := make(chan struct{}), make(chan error, 2)
	hang := Worker{Name: "w", Run: func(ctx context.Context, _ *Claim) error {
		started <- struct{}{}
		<-ctx.Done()
		causes <- context.Cause(ctx)
		return ctx.Err()
	}}
	stop := work(t, q, hang)
	<-started
	stop()
	<-causes
	work(t, q, hang)
	<-started
	must(q.Cancel(t.Context(), id, "enough"))
	if got := await(t, q, id, (*Task).Settled); got.Status != Cancelled || got.Resumes != 0 || !errors.Is(<-causes, ErrFinished) {
		t.Errorf("it is %s after %d resumes", got.Status, got.Resumes)
	}
}

func TestANewerQueueIsRefused(t *testing.T) {
	dir := t.TempDir()
	q := must(Open(t.Context(), dir))
	must(q.db.ExecContext(t.Context(), `UPDATE remit_schema SET version = 99`))
	q.Close()
	if _, err := Open(t.Context(), dir); !fault.Is(err, fault.Config) {
		t.Errorf("got %v", err)
	}
}
