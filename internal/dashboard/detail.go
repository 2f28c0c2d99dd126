package dashboard

import (
	"net/http"

	"remit/governance"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/trace"
)

// intentDetails holds what is too costly to include in the overview for every intent.
type intentDetails struct {
	Proof *governance.Proof `json:"proof,omitempty"`
	Files []trace.Touch     `json:"files"`
}

func intentDetail(req *http.Request, r *governance.Repo) (s intentDetails, err error) {
	const shown = 12
	ctx, id := req.Context(), req.URL.Query().Get("id")
	if s.Proof, err = r.Proof(ctx, id); err != nil {
		return s, err
	}
	s.Files, err = r.Index.Recent(ctx, id, shown)
	return s, err
}

func taskLog(req *http.Request, r *governance.Repo) ([]task.Entry, error) {
	const shown = 100
	log, err := delegate.With(req.Context(), r, func(d *delegate.Service) ([]task.Entry, error) {
		return d.Queue.Log(req.Context(), req.URL.Query().Get("id"))
	})
	return log[max(0, len(log)-shown):], err
}

// breachDiff shows what a standing violation changed. It is empty for one that no longer stands.
func breachDiff(req *http.Request, r *governance.Repo) (string, error) {
	standing, err := r.Breaches()
	for _, b := range standing {
		if b.Path == req.URL.Query().Get("path") {
			return r.BreachDiff(b), err
		}
	}
	return "", err
}
