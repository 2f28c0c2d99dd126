package dashboard

import (
	"context"
	"slices"

	"remit/governance"
	"remit/internal/conversation"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/task"
	"remit/internal/task/delegate"
)

// repoOverview is the data about one repository that every view uses. Building it reads neither the ledger nor the
// code, so its cost does not depend on their size.
type repoOverview struct {
	Name     string `json:"name"`
	Governed bool   `json:"governed"`
	Mode     string `json:"mode,omitempty"`
	Ledger   int64  `json:"ledger"` // its size: when that changes, there are new records

	Requests      []governance.Request        `json:"requests"` // those that wait or are always allowed, and the last few others
	Breaches      []breachRow                 `json:"breaches"`
	Intents       []intentRow                 `json:"intents"`
	Tasks         []task.Task                 `json:"tasks"`
	Jobs          []governance.Job            `json:"jobs"`
	Conversations []conversation.Conversation `json:"conversations"`
	Problems      []*fault.Error              `json:"problems"` // what could not be read; the rest is still shown
}

type intentRow struct {
	*intent.Intent
	Closed string            `json:"closed,omitempty"`
	Phase  *governance.Phase `json:"phase,omitempty"`
	Health governance.Health `json:"health"`
}

func overview(ctx context.Context, hub *governance.Hub) []repoOverview {
	all := []repoOverview{}
	for _, r := range hub.Repos() {
		w := repoOverview{Name: r.Name, Governed: r.Governed(), Ledger: r.Ledger.End()}
		for _, read := range []func(context.Context, *governance.Repo) error{w.readRequests, w.readIntents, w.readTasks, w.readJobs, w.readBreaches, w.readConversations} {
			w.note(read(ctx, r))
		}
		all = append(all, w)
	}
	return all
}

func (w *repoOverview) note(err error) {
	if err != nil && !slices.ContainsFunc(w.Problems, func(known *fault.Error) bool { return known.Message == fault.From(err).Message }) {
		w.Problems = append(w.Problems, fault.From(err))
	}
}

func (w *repoOverview) readRequests(_ context.Context, r *governance.Repo) error {
	all, err := r.Requests()
	w.Requests = recent(all, 10, func(q *governance.Request) bool {
		if q.Status != governance.Waiting {
			q.Detail = ""
		}
		return q.Status == governance.Waiting || q.Stands()
	})
	return err
}

func (w *repoOverview) readIntents(_ context.Context, r *governance.Repo) error {
	p, err := r.Policy()
	if err != nil {
		return err
	}
	w.Mode = string(p.Config.Mode)
	for _, in := range p.Intents.Intents {
		row := intentRow{Intent: in, Closed: p.Closed(in)}
		row.Phase, err = r.Phase(in)
		w.note(err)
		row.Health, err = r.Health(in.ID)
		w.note(err)
		w.Intents = append(w.Intents, row)
	}
	return nil
}

func (w *repoOverview) readTasks(ctx context.Context, r *governance.Repo) error {
	all, err := delegate.List(ctx, r)
	w.Tasks = recent(all, 50, func(t *task.Task) bool {
		t.Context = ""
		return !t.Status.Finished()
	})
	return err
}

func (w *repoOverview) readJobs(_ context.Context, r *governance.Repo) error {
	all, err := r.Jobs()
	w.Jobs = slices.DeleteFunc(all, func(job governance.Job) bool { return job.Status != governance.JobRunning })
	return err
}

func (w *repoOverview) readBreaches(_ context.Context, r *governance.Repo) (err error) {
	w.Breaches, err = breachRows(r)
	return err
}

func (w *repoOverview) readConversations(_ context.Context, r *governance.Repo) (err error) {
	w.Conversations, err = conversation.List(r)
	return err
}

// recent keeps every item that is still open, and the last n others. open may also clear the fields that the page does
// not show.
func recent[T any](all []T, n int, open func(*T) bool) (kept []T) {
	for _, item := range slices.Backward(all) {
		if open(&item) {
			kept = append(kept, item)
		} else if n--; n >= 0 {
			kept = append(kept, item)
		}
	}
	slices.Reverse(kept)
	return kept
}
