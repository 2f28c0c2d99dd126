package dashboard

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"time"

	"remit/governance"
)

const (
	pollEvery   = 300 * time.Millisecond
	rescanEvery = 15 * time.Second
)

// live streams the overview: a line each time it changes, and an empty line each time it has not, so that the page
// knows how old it is. It polls, because most changes are made by other processes, which share only files with this one.
func (d *Dashboard) live(w http.ResponseWriter, req *http.Request) {
	defer d.watch()()
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no")
	var sent []byte
	for rescanned := time.Now(); d.sessions.valid(req); {
		if time.Since(rescanned) > rescanEvery || slices.ContainsFunc(d.hub.Repos(), moved) {
			_, _ = d.hub.Rescan() // on failure, continue with the known repositories
			rescanned = time.Now()
		}
		started := time.Now()
		line, err := json.Marshal(overview(req.Context(), d.hub))
		// The pause grows with the work, so that polling many repositories takes a small share of one core. It stops
		// growing at a second, since the page wants word every two.
		pause := min(max(pollEvery, 4*time.Since(started)), max(time.Second, time.Since(started)))
		if err != nil {
			return
		}
		if bytes.Equal(line, sent) {
			line = nil
		} else {
			sent = line
		}
		if _, err := w.Write(append(line, '\n')); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-req.Context().Done():
			return
		case <-time.After(pause):
		}
	}
}

func moved(r *governance.Repo) bool {
	_, err := os.Stat(r.Root)
	return err != nil
}

// watch lets other processes know that the page is open, until the last browser leaves.
func (d *Dashboard) watch() (leave func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.arrived = time.Time{}
	d.watchers++
	if d.unwatch == nil {
		var err error
		if d.unwatch, err = d.hub.Advertise(d.url, true); err != nil {
			slog.Warn("other remit processes will not know that the dashboard is open", "error", err)
		}
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.watchers--
		if d.watchers == 0 && d.unwatch != nil {
			d.unwatch()
			d.unwatch = nil
		}
	}
}
