package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/workspace/state"
)

const (
	pollInterval = 100 * time.Millisecond
	jobRetention = 24 * time.Hour
)

// JobStatus is how far a job has come.
type JobStatus string

// The statuses of a job.
const (
	JobRunning   JobStatus = "running"
	JobCompleted JobStatus = "completed"
	JobFailed    JobStatus = "failed"
	JobCancelled JobStatus = "cancelled"
)

// Job is work that took longer than a client will wait for a call, and goes on
// in the process that started it.
type Job struct {
	ID string `json:"id"`
	gate.Cause
	Title   string          `json:"title"`
	Status  JobStatus       `json:"status"`
	Started time.Time       `json:"started"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *fault.Error    `json:"error,omitempty"`
	Cancel  bool            `json:"cancel,omitempty"` // someone has asked for it to stop

	// Background is set for a server or a watcher, which was a job from its start.
	Background bool `json:"background,omitempty"`
	ProcessState
}

func (s *Service) jobs() state.Table[Job] { return state.Of[Job](s.store.StateDir, "jobs") }

// Background runs some work and returns its result. If the time set by [WithPatience]
// passes first, the work goes on as a job, and the job's id is returned instead.
func Background[T any](
	ctx context.Context, s *Service, cause gate.Cause, title string, run func(context.Context) (T, error),
) (result T, jobID string, err error) {
	job := Job{ID: state.NewID("tsk"), Cause: cause, Title: title, Status: JobRunning, Started: time.Now().UTC()}
	var shown progress
	work, cancel := context.WithCancel(context.WithValue(s.store.Life(), progressKey{}, &shown))
	var value T
	var failure error
	finished := make(chan struct{})
	s.store.Go(func() {
		defer close(finished)
		defer fault.RecoverPanic(&failure)
		value, failure = run(work)
	})
	patience := time.NewTimer(Patience(ctx))
	defer patience.Stop()
	select {
	case <-finished:
	case <-ctx.Done():
	case <-patience.C:
		presence, err := s.saveJob(job)
		if err == nil {
			s.store.Go(func() {
				defer presence.End()
				s.store.Go(func() { s.watchJob(job.ID, finished, cancel) })
				s.publish(job.ID, shown.state, finished)
				s.endJob(job.ID, value, failure)
			})
			return result, job.ID, nil
		}
		slog.Warn("a long call could not be made a job, so it is cancelled", "error", err)
	}
	cancel()
	<-finished
	return value, "", failure
}

// saveJob stores a running job, marks this process as its owner, and deletes old jobs.
func (s *Service) saveJob(job Job) (*state.Presence, error) {
	presence, err := state.Announce(s.store.StateDir, job.ID)
	if err != nil {
		return nil, err
	}
	old, err := s.Jobs()
	for _, each := range old {
		if each.Status != JobRunning && time.Since(each.Started) > jobRetention {
			err = errors.Join(err, s.jobs().Delete(each.ID))
		}
	}
	if err = errors.Join(err, s.jobs().Put(job.ID, job)); err != nil {
		presence.End()
	}
	return presence, err
}

// watchJob waits for the work, and passes on a request to cancel, which may
// come from any process.
func (s *Service) watchJob(id string, finished <-chan struct{}, cancel func()) {
	defer cancel()
	for {
		select {
		case <-finished:
			return
		case <-time.After(pollInterval):
			if job, _, _ := s.jobs().Get(id); job.Cancel {
				cancel()
			}
		}
	}
}

func (s *Service) endJob(id string, value any, failure error) {
	err := s.jobs().Update(id, func(job *Job, _ bool) (err error) {
		job.ID, job.Status = id, JobCompleted
		if failure != nil {
			job.Status, job.Error = JobFailed, fault.From(failure)
		} else {
			job.Result, err = json.Marshal(value)
		}
		if job.Cancel {
			job.Status = JobCancelled
			if errors.Is(failure, context.Canceled) {
				job.Error = nil // it ended as it was asked to
			}
		}
		return err
	})
	if err != nil {
		slog.Warn("a job's result could not be kept", "job", id, "error", err)
	}
}

// Job returns a job, and whether there is one with the id.
func (s *Service) Job(id string) (Job, bool, error) {
	// A job stores its result before it stops counting as alive. Reading in the opposite
	// order could report a job that has just finished as failed.
	alive := state.Alive(s.store.StateDir, id)
	job, found, err := s.jobs().Get(id)
	if job.Status == JobRunning && !alive {
		job.Status = JobFailed
		job.Error = fault.New(fault.Harness, "the remit process that ran this has ended").Then("Make the call again.")
	}
	return job, found, err
}

// Jobs returns the jobs of the last day, oldest first.
func (s *Service) Jobs() ([]Job, error) {
	all, err := s.jobs().All()
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].Status == JobRunning {
			all[i], _, err = s.Job(all[i].ID)
		}
	}
	slices.SortFunc(all, func(a, b Job) int { return a.Started.Compare(b.Started) })
	return all, err
}

// CancelJob asks a running job to stop.
func (s *Service) CancelJob(id string) error {
	return s.jobs().Update(id, func(job *Job, _ bool) error {
		if job.Status != JobRunning {
			return fault.New(fault.Validation, "%s is not running", id).Then("task_status shows how it ended.")
		}
		job.Cancel = true
		return nil
	})
}
