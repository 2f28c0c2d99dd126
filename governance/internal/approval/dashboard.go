package approval

import (
	"errors"
	"slices"

	"remit/governance/internal/change"
	"remit/internal/workspace/state"
)

// DashboardAddress is where `remit dashboard` listens unless it is told otherwise.
const DashboardAddress = "127.0.0.1:7364"

// Dashboard describes a running dashboard. The user's other remit processes read it to
// link to the page, and to avoid opening a second one.
type Dashboard struct {
	ID      string   `json:"id"`
	URL     string   `json:"url"`
	Roots   []string `json:"roots"`
	Watched bool     `json:"watched,omitempty"` // a browser has it open
}

func dashboards() state.Table[Dashboard] {
	return state.Of[Dashboard](change.PrivateDir(), "dashboards")
}

// Advertise makes a dashboard of the repositories at some roots known, until end is
// called or the process dies.
func Advertise(url string, roots []string, watched bool) (end func(), err error) {
	if change.PrivateDir() == "" {
		return nil, errors.New("this user has no home folder")
	}
	d := Dashboard{ID: state.NewID("dash"), URL: url, Roots: roots, Watched: watched}
	presence, err := state.Announce(change.PrivateDir(), d.ID)
	if err != nil {
		return nil, err
	}
	end = func() {
		_ = dashboards().Delete(d.ID) // if this fails, the next reader removes the entry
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
func (s *Service) Dashboard() (best Dashboard) {
	if change.PrivateDir() == "" {
		return best
	}
	all, _ := dashboards().All() // an unreadable entry counts as not running
	for _, d := range all {
		if !state.Alive(change.PrivateDir(), d.ID) {
			_ = dashboards().Delete(d.ID)
		} else if slices.Contains(d.Roots, s.store.Root) && !best.Watched {
			best = d
		}
	}
	return best
}
