package governance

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
func (r *Repo) IntentMap(ctx context.Context) ([]byte, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	return r.Index.Map(ctx, p.Intents.Intents, func(path string) []string {
		if p.Secret(path) {
			return nil
		}
		return r.symbolsOf(path)
	})
}

// touchMap notes that the map is out of date.
func (r *Repo) touchMap() {
	r.mapper.mu.Lock()
	defer r.mapper.mu.Unlock()
	if r.mapper.due == nil {
		r.mapper.due = time.AfterFunc(mapDelay, r.flushMap)
	}
}

// flushMap rewrites the map now, if that is owed.
func (r *Repo) flushMap() {
	r.mapper.writing.Lock()
	defer r.mapper.writing.Unlock()
	r.mapper.mu.Lock()
	due := r.mapper.due
	r.mapper.due = nil
	r.mapper.mu.Unlock()
	if due == nil || !r.Governed() {
		return
	}
	due.Stop()
	if err := r.journal.Sync(); err != nil { // no write waits for this either
		slog.Warn("what undo needs may not be on disk", "error", err)
	}
	// An index that must be rebuilt may take longer. It keeps what it has done,
	// so that a process on its way out is not held up.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	content, err := r.IntentMap(ctx)
	if err == nil {
		err = r.Locked(ctx, func(w *trace.Writer) error { return w.SaveMap(content) })
	}
	switch {
	case ctx.Err() != nil && r.life.Err() == nil:
		r.touchMap()
	case err != nil && ctx.Err() == nil:
		slog.Warn("the intent map could not be updated", "error", err)
	}
}
