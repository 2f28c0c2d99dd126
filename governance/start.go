package governance

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"remit/internal/fault"
	"remit/internal/git/snapshot"
	"remit/internal/workspace/state"
)

// startTimeLimit bounds the snapshot, for which an intent's first call waits.
const startTimeLimit = 20 * time.Second

// Start is the state of the workspace when an intent was first used. Where it
// has no tree, the revision stands for it.
type Start struct {
	Time time.Time `json:"time"`
	snapshot.Point
}

func (r *Repo) starts() state.Table[Start] { return state.Of[Start](r.StateDir, "starts") }

// Start returns the state in which an intent was first used here, or nil if it
// has not been.
func (r *Repo) Start(id string) (*Start, error) {
	start, found, err := r.starts().Get(id)
	if !found {
		return nil, err
	}
	return &start, nil
}

// keepStart saves the present state for an intent, unless one is saved.
func (r *Repo) keepStart(ctx context.Context, id string) error {
	if r.starts().Has(id) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, startTimeLimit)
	defer cancel()
	start := Start{Time: time.Now().UTC(), Point: snapshot.Point{Revision: r.Head().Revision}}
	tree, err := snapshot.Open(r.Workspace).Take(limited)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		// Work can go on. Whatever is uncommitted will count as the intent's.
		slog.Warn("the state in which an intent starts could not be kept", "intent", id, "error", err)
	} else {
		start.Tree = tree
	}
	return r.starts().Put(id, start)
}

// startAtHead gives an intent that was never selected the last commit for its
// start. Starting it now would pass off whatever was done unseen as its start.
func (r *Repo) startAtHead(id string) error {
	revision := r.Head().Revision
	if _, _, err := r.OpenIntent(id); err != nil || revision == "" || r.starts().Has(id) {
		return nil // opening it again reports the refusal
	}
	return r.starts().Put(id, Start{Time: time.Now().UTC(), Point: snapshot.Point{Revision: revision}})
}

// startPoint returns the state in which an intent started.
func (r *Repo) startPoint(ctx context.Context, store *snapshot.Store, id string) (snapshot.Point, error) {
	start, found, err := r.starts().Get(id)
	if err != nil {
		return snapshot.Point{}, err
	} else if !found {
		start.Revision = r.Head().Revision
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
	return start.Point, nil
}
