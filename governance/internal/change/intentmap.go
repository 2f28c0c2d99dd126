package change

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/source/lang"
	"remit/trace"
)

// mapDelay lets a burst of changes share one rewrite of the map.
const mapDelay = 300 * time.Millisecond

// mapper keeps intent_map.md current from the background.
type mapper struct {
	mu      sync.Mutex
	due     *time.Timer // set while a rewrite is pending
	writing sync.Mutex
	symbols lang.Memo[string, *atomic.Pointer[symbols]] // by path
}

// symbols are the names that one version of a file declares.
type symbols struct {
	size     int64
	modified time.Time
	names    []string
}

// IntentMap renders which files, and which symbols in them, each intent has changed.
func (s *Store) IntentMap(ctx context.Context) ([]byte, error) {
	p, err := s.Policy()
	if err != nil {
		return nil, err
	}
	return s.Index.Map(ctx, p.Intents.All(), s.publicSymbols(p))
}

func (s *Store) publicSymbols(p *gate.Policy) func(path string) []string {
	return func(path string) []string {
		if p.Secret(path) {
			return nil
		}
		return s.rememberedSymbols(path)
	}
}

// rememberedSymbols is symbolsOf, which it calls only for a file whose size or time is new.
func (s *Store) rememberedSymbols(path string) []string {
	info, err := os.Lstat(s.Path(path))
	if err != nil {
		return nil
	}
	known := s.mapper.symbols.Get(path, func(string) *atomic.Pointer[symbols] { return new(atomic.Pointer[symbols]) })
	if last := known.Load(); last != nil && last.size == info.Size() && last.modified.Equal(info.ModTime()) {
		return last.names
	}
	settled := time.Since(info.ModTime()) > mapDelay/2
	names := s.symbolsOf(path)
	if settled {
		known.Store(&symbols{info.Size(), info.ModTime(), names})
	}
	return names
}

// mapChange brings a change into the map. The caller holds the lock.
func (s *Store) mapChange(w *trace.Writer, p *gate.Policy, r *trace.Record) {
	if s.oneCall {
		if in := p.Intents.Find(r.IntentID); in != nil && w.EditMap(in, r, s.publicSymbols(p)) {
			s.syncJournal()
			return
		}
	}
	s.TouchMap()
}

func (s *Store) syncJournal() {
	if err := s.journal.Sync(); err != nil {
		slog.Warn("what undo needs may not be on disk", "error", err)
	}
}

// TouchMap notes that the map is out of date.
func (s *Store) TouchMap() {
	s.mapper.mu.Lock()
	defer s.mapper.mu.Unlock()
	if s.mapper.due == nil {
		s.mapper.due = time.AfterFunc(mapDelay, s.flushMap)
	}
}

// flushMap rewrites the map now, if a rewrite is pending.
func (s *Store) flushMap() {
	s.mapper.writing.Lock()
	defer s.mapper.writing.Unlock()
	s.mapper.mu.Lock()
	due := s.mapper.due
	s.mapper.due = nil
	s.mapper.mu.Unlock()
	if due == nil || !s.Governed() {
		return
	}
	due.Stop()
	// The journal is synced here, in the background, so that no write waits for it.
	s.syncJournal()
	// Rebuilding the index can take longer than this limit. The rebuild resumes where it
	// stopped, so a process that is exiting need not wait for it.
	limit := 2 * time.Second
	if s.oneCall {
		limit /= 10
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	content, err := s.IntentMap(ctx)
	if err == nil {
		saving, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		err = s.Locked(saving, func(w *trace.Writer) error { return w.SaveMap(content) })
	}
	switch {
	case err != nil && ctx.Err() != nil && s.life.Err() == nil:
		s.TouchMap()
	case err != nil && ctx.Err() == nil:
		slog.Warn("the intent map could not be updated", "error", err)
	}
}
