package supervise

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/workspace/state"
)

const (
	// The pauses between rounds, while there is work under way and while there is none.
	busyPause, idlePause = 250 * time.Millisecond, 2 * time.Second
	// errorLimit is how long a run without watch keeps retrying rounds that fail.
	errorLimit  = time.Minute
	rescanEvery = time.Minute
)

// Run does what is due, and calls tell for each status that changes. Without watch, it returns once everything left
// needs a person or is not due yet. With watch, it returns when ctx ends. Tasks keep running after it returns.
func (s *Supervisor) Run(ctx context.Context, watch bool, tell func(Status)) ([]Status, error) {
	run := &run{Supervisor: s, tell: tell, told: map[[3]string]Status{}, locks: map[*governance.Repo]*flock.Flock{}, id: state.NewID("run")}
	defer run.unlock()
	if !watch {
		run.since = time.Now()
	}
	var statuses []Status
	var lastError string
	for lastSuccess, scanned := (time.Time{}), time.Now(); ; {
		latest, acted, err := run.round(ctx)
		switch {
		case ctx.Err() != nil:
			return statuses, nil
		case err == nil:
			statuses, lastSuccess, lastError = latest, time.Now(), ""
		case lastSuccess.IsZero() || !watch && (fault.Is(err, fault.Config) || time.Since(lastSuccess) > errorLimit):
			return statuses, err
		case err.Error() != lastError: // a plan that is being edited, or a database that restarts
			lastError = err.Error()
			slog.Warn("the supervisor waits for this to be fixed", "error", err)
		}
		wait := busyPause
		moving := func(s Status) bool { return s.State == Due || s.State == Running || s.State == Retrying }
		if err != nil {
			wait = idlePause
		} else if !acted && !slices.ContainsFunc(statuses, moving) {
			wait = idlePause
			if !watch {
				return statuses, nil
			}
		}
		if time.Since(scanned) > rescanEvery {
			scanned = time.Now()
			_, _ = s.Hub.Rescan() // on failure, continue with the known repositories
		}
		select {
		case <-ctx.Done():
			return statuses, nil
		case <-time.After(wait):
		}
	}
}

type run struct {
	*Supervisor
	since time.Time
	tell  func(Status)
	told  map[[3]string]Status
	locks map[*governance.Repo]*flock.Flock
	// The run is present in each repository that it has locked, so that hooks can tell that it is alive.
	id        string
	presences []*state.Presence
}

func (r *run) round(ctx context.Context) (statuses []Status, acted bool, err error) {
	units, err := r.units()
	if err != nil {
		return nil, false, err
	}
	for _, u := range units {
		u.supervisor = r.id
		if err := r.lock(u.repo); err != nil {
			return nil, false, err
		}
	}
	if err := load(ctx, units, true); err != nil {
		return nil, false, err
	}
	for _, u := range units {
		if u.again && u.record.Origin == "" {
			if err := u.save(record{}); err != nil {
				return nil, false, err
			}
		}
	}
	r.Again = nil
	pass := round{since: r.since}
	for _, u := range units {
		d := decide(u, pass.facts(u, units), time.Now())
		if d.action != nothing {
			if err := u.act(ctx, d); err != nil {
				return nil, false, err
			}
			acted = true
			d = decide(u, pass.facts(u, units), time.Now())
		}
		pass.add(u, d)
		s := pass.statuses[len(pass.statuses)-1]
		if key := [3]string{s.Plan, s.Item, s.Workspace}; r.told[key].State != s.State || r.told[key].Why != s.Why {
			r.told[key] = s
			r.tell(s)
		}
	}
	for repo := range r.locks {
		if !acted && err == nil {
			err = withdrawEnded(repo, units)
		}
	}
	return pass.statuses, acted, err
}

// lock keeps other supervisors out of a repository until this one ends.
func (r *run) lock(repo *governance.Repo) error {
	if r.locks[repo] != nil {
		return nil
	}
	if err := os.MkdirAll(repo.StateDir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(repo.StateDir, "supervisor.lock"))
	if held, err := lock.TryLock(); err != nil {
		return err
	} else if !held {
		return fault.New(fault.TaskRunning, "another `remit run --write` is at work in %s", repo.Name).
			Then("Let it finish, or stop it. `remit run` without --write shows where things stand.")
	}
	r.locks[repo] = lock
	presence, err := state.Announce(repo.StateDir, r.id)
	if err == nil {
		r.presences = append(r.presences, presence)
	}
	return err
}

func (r *run) unlock() {
	for _, presence := range r.presences {
		presence.End()
	}
	for _, lock := range r.locks {
		_ = lock.Close() // exiting releases the lock too
	}
}
