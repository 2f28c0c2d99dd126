package tools

import (
	"context"

	"remit/governance"
)

func init() { register("intents", selectActiveIntent) }

func selectActiveIntent() tool {
	type input struct {
		IntentID string `json:"intent_id"`
		inWorkspace
	}
	return define(definition{
		Name: "select_active_intent", Title: "Select an intent", Effect: adds, Idempotent: true,
		Description: "Start work under an open intent. Required before any change. Returns its scope, constraints, acceptance criteria, rules and history. Paths are from the repository root. Finish with complete_intent.",
	}, func(ctx context.Context, c *call, in input) (*governance.Selection, error) {
		w, err := c.reading(ctx, underIntent{in.inWorkspace, in.IntentID})
		if err != nil {
			return nil, err
		}
		return w.Select(ctx)
	})
}
