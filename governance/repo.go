// Package governance is the one gate behind all of remit's doors.
//
// A door (an MCP tool, a hook, a command, a task) describes what an agent wants
// as a [Change]: some files, under one intent. decide, in gate.go, judges it by
// the [Policy] alone. [Repo.Apply] makes it and records it, or records the
// refusal. Where the gate wants a person, a [Request] waits for one.
//
// A [Session] holds what belongs to one connection: the workspace and intents
// that it selected, and what it has read. A [Work] is one call under one intent.
// Nothing here knows of MCP.
package governance

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"remit/internal/workspace"
	"remit/internal/workspace/journal"
	"remit/trace"
)

// Repo is a workspace under remit's governance. It is safe for concurrent use,
// and any number of processes may have the same one open.
type Repo struct {
	*workspace.Workspace
	Ledger *trace.Ledger
	Index  *trace.Index

	journal    *journal.Journal
	lastPolicy atomic.Pointer[Policy]
	excluded   sync.Once
	mapper     mapper

	// Work that outlives its call runs under life, and is counted in running.
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	conformance conformance
	monitor     monitor
}

// Open returns the workspace's Repo. It touches no file.
func Open(ws *workspace.Workspace) *Repo {
	ledger := trace.Open(ws)
	r := &Repo{Workspace: ws, Ledger: ledger, Index: trace.NewIndex(ledger), journal: journal.Open(ws)}
	r.life, r.stop = context.WithCancel(context.Background())
	return r
}

// Close cancels background work, and brings the intent map up to date.
func (r *Repo) Close() {
	r.stop()
	r.running.Wait()
	r.flushMap()
	r.Index.Close()
}

// Recover finishes whatever a crash interrupted. Every change does so first; a
// process that may only read calls this when it starts.
func (r *Repo) Recover(ctx context.Context) error {
	if _, err := os.Stat(r.StateDir); err != nil || !r.Governed() {
		return nil
	}
	return r.Locked(ctx, func(*trace.Writer) error { return nil })
}

// Locked runs do while no other goroutine or process can change or record anything.
func (r *Repo) Locked(ctx context.Context, do func(*trace.Writer) error) error {
	r.excluded.Do(r.excludeLocalFiles)
	w, err := r.Ledger.Lock(ctx)
	if err != nil {
		return err
	}
	defer w.Unlock()
	if err := r.resume(w); err != nil {
		return err
	}
	return do(w)
}
