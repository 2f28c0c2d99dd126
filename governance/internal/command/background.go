package command

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"remit/governance/internal/files"
	"remit/governance/internal/jobs"
	"remit/internal/command/sandbox"
	"remit/internal/command/transact"
	"remit/internal/fault"
)

// Started is a background process that has just started.
type Started struct {
	TaskID      string               `json:"taskId"`
	Status      jobs.JobStatus       `json:"status"`
	Enforcement transact.Enforcement `json:"enforcement"`
	Warnings    []string             `json:"warnings,omitempty"`
}

// maxNotes bounds the warnings, and the changed paths, that a background process gathers.
const maxNotes = 20

// background is a server or a watcher. Its changes are made on the real files, and are
// reconciled while it runs.
type background struct {
	*run
	life    context.Context
	process *sandbox.Process
	watcher watcher

	mu    sync.Mutex
	state jobs.ProcessState
}

// watcher finds out what a background process changes.
type watcher interface {
	// settle reconciles the changes made since its last call, and says when to call it again.
	settle(ctx context.Context, ended bool) (again time.Duration, err error)
}

// StartBackground judges a command like any other, and starts it as a job that runs
// until it exits, is cancelled, or this process ends.
func (s *Service) StartBackground(ctx context.Context, tracker *jobs.Service, caller files.Caller, cmd Command) (*Started, error) {
	x, err := s.newRun(ctx, caller, cmd)
	if err != nil {
		return nil, err
	}
	if !s.store.Governed() { // a job needs remit's state folder
		return nil, x.policy.IntentRequired("remit is not set up in this repository.")
	}
	started := &Started{Status: jobs.JobRunning}
	started.TaskID, err = jobs.Start(ctx, tracker, x.Cause, cmd.Title(), func(life context.Context) (jobs.Process[*Execution], error) {
		b := &background{run: x, life: life}
		if err := b.start(ctx); err != nil {
			return nil, err
		}
		started.Enforcement, started.Warnings = b.result.Enforcement, b.warnings
		return b, nil
	})
	if err != nil {
		return nil, err
	}
	return started, nil
}

func (b *background) start(ctx context.Context) error {
	// Nobody is asked about a command that cannot run here.
	site := b.s.store.Site(b.policy)
	probed := site.Probe(ctx)
	if probed != nil && !errors.Is(probed, transact.ErrNoSandbox) {
		return b.s.store.Refuse(ctx, b.Cause, probed)
	}
	// Nothing is held back, so the writes that the text shows are judged now. The
	// sandbox has a /tmp of its own, and closes the rest of the machine.
	writes := b.analysis.Writes()
	if probed == nil {
		writes = slices.DeleteFunc(writes, b.s.outsideRepository)
	}
	plan, err := b.unsandboxedPlan(ctx, writes)
	if err != nil {
		return err
	}
	plan.Sandboxed = probed == nil
	if err := b.prepare(ctx, plan); err != nil {
		return err
	}
	if err := b.noteStart(ctx); err != nil {
		return err
	}
	if err = probed; err == nil {
		err = b.startInSandbox(site)
	}
	if errors.Is(err, transact.ErrNoSandbox) {
		if plan.Sandboxed { // there is a sandbox, but not for background processes
			if plan, err = b.plan(ctx, b.analysis.Writes()); err != nil {
				return err
			}
			if err := b.prepare(ctx, plan); err != nil {
				return err
			}
		}
		err = b.startWithoutSandbox(ctx, site)
	}
	if err != nil {
		return b.s.store.Refuse(ctx, b.Cause, err)
	}
	return nil
}

// Wait reconciles what the process changes, until it has ended.
func (b *background) Wait() (*Execution, error) {
	ctx := context.WithoutCancel(b.life)
	defer b.process.Stop() // so that it does not run unwatched after a panic
	var failure error
	for again, ended := time.Second, false; !ended; {
		select {
		case <-b.process.Done():
			ended = true
		case <-time.After(again):
		}
		var err error
		if again, err = b.watcher.settle(ctx, ended); err != nil {
			// The first failure is the job's error. Each also shows at once, while the process runs.
			failure = cmp.Or(failure, err)
			b.warn(fault.From(err).Message + " " + fault.From(err).Next)
		}
		b.noteResult()
	}
	result, _ := b.process.Wait() // the only error is that it was cancelled
	b.result.ExitCode = result.ExitCode
	if result.TimedOut {
		failure = cmp.Or(failure, b.timedOut("What it had changed by then stands."))
	}
	if result.LeftRunning {
		b.warn("The command exited, and the processes that it had left running were ended. Run a server in the foreground, without & or a daemon option.")
	}
	b.noteEnd(ctx, failure)
	state := b.State()
	b.result.Output, b.result.Changed = state.Output, append([]string{}, state.Changed...)
	return b.result, failure
}

// noteResult moves what reconciling has put in the result to the process's state, which
// is bounded and can be read meanwhile.
func (b *background) noteResult() {
	for _, warning := range b.result.Warnings {
		b.warn(warning)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, path := range b.result.Changed {
		b.state.Changed = withNewest(b.state.Changed, path)
	}
	b.result.Changed, b.result.Warnings = nil, nil
}

// warn adds a warning, and reports whether it is new.
func (b *background) warn(warning string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	known := slices.Contains(b.state.Warnings, warning)
	b.state.Warnings = withNewest(b.state.Warnings, warning)
	return !known
}

// withNewest adds a note to a copy of a list if it is not there, and drops the oldest of too many.
func withNewest(notes []string, note string) []string {
	if slices.Contains(notes, note) {
		return notes
	}
	return slices.Concat(notes[max(0, len(notes)+1-maxNotes):], []string{note})
}

// State returns the newest output, and what the process has changed or been refused.
func (b *background) State() jobs.ProcessState {
	b.mu.Lock()
	defer b.mu.Unlock()
	state := b.state
	state.Output = b.process.Newest()
	return state
}
