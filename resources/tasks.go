package resources

import (
	"context"

	"remit/governance"
	"remit/internal/task/delegate"
)

func init() {
	register(resource{
		URI: "remit://tasks/{id}", Name: "task", Title: "One task", MIME: jsonType,
		Description: "A delegated task's status, attempts, checks, cost, prompt, diff and latest log.",
		Read: func(ctx context.Context, r *governance.Repo, id string) ([]byte, error) {
			const latest = 100
			h, err := delegate.Recall(ctx, r, id)
			h.Log = h.Log[max(0, len(h.Log)-latest):]
			return asJSON(h, err)
		},
	})
}
