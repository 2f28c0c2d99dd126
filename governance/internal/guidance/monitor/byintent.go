package monitor

import "sync"

// ByIntent holds a monitor for each intent. It is kept in memory, so that
// watching adds nothing to the cost of a write. The zero value is ready for use.
type ByIntent struct{ monitors sync.Map }

// Of returns an intent's monitor.
func (b *ByIntent) Of(id string) *Monitor {
	known, ok := b.monitors.Load(id)
	if !ok {
		known, _ = b.monitors.LoadOrStore(id, new(Monitor))
	}
	return known.(*Monitor)
}

// Forget gives an intent a fresh start.
func (b *ByIntent) Forget(id string) { b.monitors.Delete(id) }
