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
	due     *time.Timer // set while a rewrite is owed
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

// flushMap rewrites the map now, if that is owed.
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
	if err := s.journal.Sync(); err != nil { // no write waits for this either
		slog.Warn("what undo needs may not be on disk", "error", err)
	}
	// An index that must be rebuilt may take longer. It keeps what it has done,
	// so that a process on its way out is not held up.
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
