package intents

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/git/snapshot"
	"remit/internal/spec/intent"
	"remit/internal/workspace/state"
	"remit/trace"
)

// startTimeLimit bounds the snapshot, for which an intent's first call waits.
const startTimeLimit = 20 * time.Second

// Start is the state of the workspace when an intent was first used. If it has no
// tree, the tree of its revision is used.
type Start struct {
	Time time.Time `json:"time"`
	snapshot.Point
	// Commits are the revision and its nearest ancestors, which stand in for it if git
	// deletes it.
	Commits []string `json:"commits,omitempty"`
}

func (s *Service) starts() state.Table[Start] { return state.Of[Start](s.store.StateDir, "starts") }

// Start returns the state in which an intent was first used here, or nil if it
// has not been.
func (s *Service) Start(id string) (*Start, error) {
	start, found, err := s.starts().Get(id)
	if !found {
		return nil, err
	}
	return &start, nil
}

// KeepStart saves the present state for an intent, unless one is saved.
func (s *Service) KeepStart(ctx context.Context, id string) error {
	if s.starts().Has(id) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, startTimeLimit)
	defer cancel()
	start := Start{Time: time.Now().UTC(), Point: snapshot.Point{Revision: s.store.Head().Revision}}
	store := snapshot.Open(s.store.Workspace)
	tree, err := store.Take(limited)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		// Work can go on. Whatever is uncommitted will count as the intent's.
		slog.Warn("the state in which an intent starts could not be kept", "intent", id, "error", err)
	} else {
		start.Tree = tree
		if start.Commits, err = store.Keep(limited, start.Point); err != nil {
			slog.Warn("the state in which an intent starts may not survive a rewrite of history", "intent", id, "error", err)
		}
	}
	return s.starts().Put(id, start)
}

// WrittenSince returns the files that an intent has changed since a time.
func (s *Service) WrittenSince(ctx context.Context, id string, since time.Time) (paths []string, err error) {
	touched, err := s.store.Index.Recent(ctx, id, -1)
	for _, t := range touched {
		if !t.Time.Before(since.Truncate(time.Millisecond)) {
			paths = append(paths, t.Path)
		}
	}
	return paths, err
}

// forgetIdleStart drops the start of a standing intent that has written nothing since, once HEAD has moved. Its next
// change then starts from the present state, however long the intent has been open.
func (s *Service) forgetIdleStart(ctx context.Context, in *intent.Intent) error {
	if !in.Standing {
		return nil
	}
	start, err := s.Start(in.ID)
	if start == nil || start.Revision == s.store.Head().Revision {
		return err
	}
	if written, err := s.WrittenSince(ctx, in.ID, start.Time); err != nil || len(written) > 0 {
		return err
	}
	return s.ForgetStart(in.ID)
}

// StartAtHead makes the last commit the start of an intent that was never selected.
// Using the present state would hide any changes made so far from the comparison.
func (s *Service) StartAtHead(id string) error {
	revision := s.store.Head().Revision
	if _, _, err := s.store.OpenIntent(id); err != nil || revision == "" || s.starts().Has(id) {
		return nil // the caller opens the intent next, which reports any refusal
	}
	return s.starts().Put(id, Start{Time: time.Now().UTC(), Point: snapshot.Point{Revision: revision}})
}

// StartPoint returns the state in which an intent started.
func (s *Service) StartPoint(ctx context.Context, store *snapshot.Store, id string) (snapshot.Point, error) {
	start, found, err := s.starts().Get(id)
	if err != nil {
		return snapshot.Point{}, err
	} else if !found {
		start.Revision = s.store.Head().Revision
	}
	switch {
	case start.Tree != "":
		_, err = store.List(ctx, start.Tree)
	case found && start.Revision == "":
		err = errors.New("no snapshot could be taken then")
	default:
		start.Tree, err = store.OfCommit(ctx, start.Revision)
	}
	if err != nil {
		return snapshot.Point{}, fault.New(fault.Internal, "the state in which %s started cannot be read: %w", id, err).
			Then("A person can make the present state its start, with `remit intent reopen --afresh %s`.", id)
	}
	if len(start.Commits) > 0 && start.Revision != s.store.Head().Revision {
		start.Revision = store.Surviving(ctx, start.Commits)
	}
	return start.Point, nil
}

// Open returns the policy and an intent, which must be open. The first use of an
// intent starts it. A refusal is recorded.
func (s *Service) Open(ctx context.Context, cause gate.Cause) (*gate.Policy, *intent.Intent, error) {
	p, in, err := s.store.OpenIntent(cause.Intent)
	if err == nil && (in.Status == intent.Pending || in.Standing || !s.starts().Has(in.ID)) {
		err = s.store.Locked(ctx, func(w *trace.Writer) error { return s.BeginLocked(ctx, w, cause, in) })
		if err == nil {
			p, in, err = s.store.OpenIntent(cause.Intent)
		}
	}
	if err != nil {
		return nil, nil, s.store.Refuse(ctx, cause, err)
	}
	return p, in, nil
}

// ForgetStart drops an intent's start, so that it can begin again.
func (s *Service) ForgetStart(id string) error { return s.starts().Delete(id) }

// StartIfOpen starts an intent that is about to be worked under. In observe mode
// a change can pass with no open intent, and then there is none to start.
func (s *Service) StartIfOpen(ctx context.Context, p *gate.Policy, cause gate.Cause) error {
	if _, closed := p.Open(cause.Intent); closed != nil {
		return nil
	}
	_, _, err := s.Open(ctx, cause)
	return err
}

// StartAt gives an intent a commit for its start, unless it has one here already.
func (s *Service) StartAt(id, revision string) error {
	if revision == "" || s.starts().Has(id) {
		return nil
	}
	return s.starts().Put(id, Start{Time: time.Now().UTC(), Point: snapshot.Point{Revision: revision}})
}
