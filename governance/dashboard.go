package governance

import (
	"errors"
	"slices"

	"remit/internal/workspace/state"
)

// DashboardAddress is where `remit dashboard` listens unless it is told otherwise.
const DashboardAddress = "127.0.0.1:7364"

// Dashboard is a running dashboard, as the user's other remit processes know it:
// to link to it, and to open no second page beside it.
type Dashboard struct {
	ID      string   `json:"id"`
	URL     string   `json:"url"`
	Roots   []string `json:"roots"`
	Watched bool     `json:"watched,omitempty"` // a browser has it open
}

func dashboards() state.Table[Dashboard] { return state.Of[Dashboard](PrivateDir(), "dashboards") }

// Advertise makes a dashboard of the hub's repositories known, until end is
// called or the process dies.
func (h *Hub) Advertise(url string, watched bool) (end func(), err error) {
	if PrivateDir() == "" {
		return nil, errors.New("this user has no home folder")
	}
	d := Dashboard{ID: state.NewID("dash"), URL: url, Watched: watched}
	for _, r := range h.Repos() {
		d.Roots = append(d.Roots, r.Root)
	}
	presence, err := state.Announce(PrivateDir(), d.ID)
	if err != nil {
		return nil, err
	}
	end = func() {
		_ = dashboards().Delete(d.ID) // or else the next reader does
		presence.End()
	}
	if err := dashboards().Put(d.ID, d); err != nil {
		end()
		return nil, err
	}
	return end, nil
}

// Dashboard returns a running dashboard that shows this repository, one that is
// open in a browser if there is one. Its URL is empty if none runs.
func (r *Repo) Dashboard() (best Dashboard) {
	if PrivateDir() == "" {
		return best
	}
	all, _ := dashboards().All() // what cannot be read is not known to run
	for _, d := range all {
		if !state.Alive(PrivateDir(), d.ID) {
			_ = dashboards().Delete(d.ID)
		} else if slices.Contains(d.Roots, r.Root) && !best.Watched {
			best = d
		}
	}
	return best
}
