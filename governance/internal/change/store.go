// Package change is the one way in which a repository's files and its ledger are
// written.
//
// [Store.Commit] takes a permit from the gate, writes the change to the journal,
// puts the files in place and appends the record. After a crash, the next process
// to take the lock finishes the job. [Store.Note] records everything that is not
// a change, and [Store.Refuse] records refusals.
package change

import (
	"context"
	"sync"
	"sync/atomic"

	"remit/internal/workspace"
	"remit/internal/workspace/journal"
	"remit/trace"
)

// Store is one checkout's files, journal and ledger. It is safe for concurrent
// use, and any number of processes may have the same one open.
type Store struct {
	*workspace.Workspace
	Ledger *trace.Ledger
	Index  *trace.Index

	journal     *journal.Journal
	lastPolicy  atomic.Pointer[reading]
	oneCall     bool
	excludeOnce sync.Once
	mapper      mapper

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Open returns a workspace's store. It touches no file.
func Open(ws *workspace.Workspace) *Store {
	ledger := trace.Open(ws)
	s := &Store{Workspace: ws, Ledger: ledger, Index: trace.NewIndex(ledger), journal: journal.Open(ws)}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

// ServeOneCall says that the process will judge one tool call and exit, while an agent
// waits. It then parses only the intents that it needs, reads the policy again only once it
// has taken the lock, and edits the intent map instead of making it anew. Call it first.
func (s *Store) ServeOneCall() { s.oneCall = true }

// Go runs work that outlives its call. [Store.Close] waits for it.
func (s *Store) Go(work func()) { s.running.Go(work) }

// Life returns the context for work started with [Store.Go]. It is cancelled when the
// store is closed.
func (s *Store) Life() context.Context { return s.life }

// Close cancels background work, and brings the intent map up to date.
func (s *Store) Close() {
	s.stop()
	s.running.Wait()
	s.flushMap()
	s.Index.Close()
}
