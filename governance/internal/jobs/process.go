package jobs

import (
	"context"
	"log/slog"
	"reflect"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/workspace/state"
)

// ProcessState is what a background process or a long call has done so far.
type ProcessState struct {
	Check    string   `json:"check,omitempty"`   // the one that a completion is running
	Output   string   `json:"output,omitempty"`  // the newest part
	Changed  []string `json:"changed,omitempty"` // recorded under the intent
	Warnings []string `json:"warnings,omitempty"`
}

// Process is a program that runs until it exits or is cancelled.
type Process[T any] interface {
	// Wait returns once it has ended.
	Wait() (T, error)
	// State may be called at any time.
	State() ProcessState
}

// Start makes a job of a background process, and returns the job's id as soon as it
// has started. The process ends with the context that start is given.
func Start[T any](ctx context.Context, s *Service, cause gate.Cause, title string, start func(life context.Context) (Process[T], error)) (string, error) {
	life, cancel := context.WithCancel(s.store.Life())
	process, err := start(life)
	if err != nil {
		cancel()
		return "", err
	}
	var value T
	var failure error
	finished := make(chan struct{})
	s.store.Go(func() {
		defer close(finished)
		defer fault.RecoverPanic(&failure)
		value, failure = process.Wait()
	})
	job := Job{ID: state.NewID("tsk"), Cause: cause, Title: title, Status: JobRunning, Started: time.Now().UTC(), Background: true}
	var presence *state.Presence
	if err = ctx.Err(); err == nil { // a caller that has gone could never stop the process
		presence, err = s.saveJob(job)
	}
	if err != nil {
		cancel()
		<-finished
		return "", err
	}
	s.store.Go(func() {
		defer presence.End()
		s.store.Go(func() { s.watchJob(job.ID, finished, cancel) })
		s.publish(job.ID, process.State, finished)
		s.endJob(job.ID, value, failure)
	})
	return job.ID, nil
}

// publish keeps a process's state in its job, where any process can read it, until it has ended.
func (s *Service) publish(id string, look func() ProcessState, finished <-chan struct{}) {
	var stored ProcessState
	for ended := false; !ended; {
		select {
		case <-finished:
			ended = true
		case <-time.After(2 * pollInterval):
		}
		now := look()
		if reflect.DeepEqual(now, stored) {
			continue
		}
		stored = now
		if err := s.jobs().Update(id, func(job *Job, _ bool) error { job.ProcessState = now; return nil }); err != nil {
			slog.Warn("a background process's output could not be kept", "job", id, "error", err)
		}
	}
}
