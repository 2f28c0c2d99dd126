package dashboard

import (
	"net/http"
	"slices"

	"remit/governance"
	"remit/internal/fault"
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

type review struct {
	*governance.Review
	// Failure is why the intent's last long call gave no result, if the page made it.
	Failure *fault.Error `json:"failure,omitempty"`
}

func intentReview(req *http.Request, r *governance.Repo) (v review, err error) {
	id := req.URL.Query().Get("id")
	if v.Review, err = r.Review(req.Context(), id); err != nil {
		return v, err
	}
	jobs, err := r.Jobs()
	for _, job := range slices.Backward(jobs) {
		if job.Intent == id && !job.Background {
			if job.Actor == person && job.Error != nil && job.Error.Code != fault.ApprovalRequired && !v.OfReceipt {
				v.Failure = job.Error
			}
			break
		}
	}
	return v, err
}

func taskLog(req *http.Request, r *governance.Repo) ([]task.Entry, error) {
	return delegate.With(req.Context(), r, func(d *delegate.Service) ([]task.Entry, error) {
		return d.Queue.Log(req.Context(), req.URL.Query().Get("id"))
	})
}

// change is a diff, or the reason why there is none.
type change struct {
	Diff    string `json:"diff"`
	NotKept string `json:"not_kept,omitempty"`
}

// taskDiff returns what a task landed or, failing that, what its agent last handed in.
func taskDiff(req *http.Request, r *governance.Repo) (change, error) {
	h, err := delegate.Recall(req.Context(), r, req.URL.Query().Get("id"))
	if err == nil && h.Result != nil && h.Result.TraceID != "" {
		if landed, missing := r.Changed(h.Result.TraceID); missing == nil && landed.Diff != "" {
			return change{Diff: landed.Diff}, nil
		}
	}
	if h.Diff == "" {
		return change{NotKept: "No change of this task is kept."}, err
	}
	return change{Diff: h.Diff}, err
}

type recordChange struct {
	change
	Record  record `json:"record"`
	Command string `json:"command,omitempty"`
}

func recordDiff(req *http.Request, r *governance.Repo) (recordChange, error) {
	c, err := r.Changed(req.URL.Query().Get("id"))
	if err != nil {
		return recordChange{}, err
	}
	return recordChange{change{c.Diff, c.NotKept}, describe(c.Record, nil), c.Record.Detail("command")}, nil
}
