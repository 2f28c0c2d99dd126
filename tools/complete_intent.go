package tools

import (
	"context"

	"remit/governance"
)

func init() { register("intents", completeIntent) }

func completeIntent() tool {
	type input struct {
		Summary  string `json:"summary,omitempty" max:"2000"`
		Untested string `json:"untested,omitempty" max:"500" doc:"if proof fails, why it cannot be tested"`
		byModel
	}
	return define(definition{
		Name: "complete_intent", Title: "Prove the intent done", Effect: runs,
		Description: "Run the build, tests, lint, contracts and criteria. Only a pass completes the intent.",
	}, func(ctx context.Context, c *call, in input) (any, error) {
		w, err := c.changing(ctx, in.byModel)
		if err != nil {
			return nil, err
		}
		return orRunning(governance.Background(ctx, w.Repo, w.Cause, "complete_intent", func(ctx context.Context) (*governance.Completion, error) {
			return w.CompleteUntested(ctx, in.Summary, in.Untested)
		}))
	})
}
