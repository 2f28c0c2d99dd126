package monitor

import (
	"encoding/json"
	"os"

	"remit/internal/workspace/state"
)

// stored is a monitor between two processes.
type stored struct {
	Calls []seen `json:"calls"`
	Edits []edit `json:"edits"`
	Level Level  `json:"level"`
	Quiet int    `json:"quiet"`
	Next  *Sign  `json:"next"`
}

// Load continues from what [Monitor.Save] wrote. If that is missing or damaged, the monitor starts afresh.
func (m *Monitor) Load(path string) {
	var s stored
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &s) != nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls, m.edits, m.level, m.quietCalls, m.next = s.Calls, s.Edits, s.Level, s.Quiet, s.Next
}

// Save keeps the monitor for another process. Of two that run at once, one's calls are
// lost, which can only delay a sign.
func (m *Monitor) Save(path string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	data, err := json.Marshal(stored{m.calls, m.edits, m.level, m.quietCalls, m.next})
	if err != nil {
		return err
	}
	return state.WriteUnsynced(path, data)
}
