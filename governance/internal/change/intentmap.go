package change

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"remit/trace"
)

// mapDelay lets a burst of changes share one rewrite of the map.
const mapDelay = 300 * time.Millisecond

// mapper keeps intent_map.md current from the background.
type mapper struct {
	mu      sync.Mutex
	due     *time.Timer // set while a rewrite is pending
	writing sync.Mutex
}

// IntentMap renders which files, and which symbols in them, each intent has changed.
func (s *Store) IntentMap(ctx context.Context) ([]byte, error) {
	p, err := s.Policy()
	if err != nil {
		return nil, err
	}
	return s.Index.Map(ctx, p.Intents.Intents, func(path string) []string {
		if p.Secret(path) {
			return nil
		}
		return s.symbolsOf(path)
	})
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
	if err := s.journal.Sync(); err != nil {
		slog.Warn("what undo needs may not be on disk", "error", err)
	}
	// Rebuilding the index can take longer than this limit. The rebuild resumes where it
	// stopped, so a process that is exiting need not wait for it.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	content, err := s.IntentMap(ctx)
	if err == nil {
		err = s.Locked(ctx, func(w *trace.Writer) error { return w.SaveMap(content) })
	}
	switch {
	case ctx.Err() != nil && s.life.Err() == nil:
		s.TouchMap()
	case err != nil && ctx.Err() == nil:
		slog.Warn("the intent map could not be updated", "error", err)
	}
}
