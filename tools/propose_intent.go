package tools

import (
	"context"
	"encoding/json"

	"remit/internal/spec/intent"
)

func init() { register("intents", proposeIntent) }

// criterion is a sentence, or the intents file's {text, run} form.
type criterion intent.Criterion

func (c *criterion) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.Text) == nil {
		return nil
	}
	return json.Unmarshal(data, (*intent.Criterion)(c))
}

func proposeIntent() tool {
	type input struct {
		Name        string      `json:"name" min:"1" max:"200"`
		OwnedScope  []string    `json:"owned_scope" min:"1" doc:"Globs that it may change; keep them narrow"`
		Constraints []string    `json:"constraints,omitempty"`
		Criteria    []criterion `json:"acceptance_criteria,omitempty" doc:"Only what no command can check: a person must sign these off"`
		Checks      []string    `json:"checks,omitempty" doc:"Shell commands that must pass"`
		inWorkspace
	}
	type output struct {
		Intent *intent.Intent `json:"intent"`
		Next   string         `json:"next"`
	}
	return define(definition{
		Name: "propose_intent", Title: "Propose an intent", Effect: adds,
		Description: "Ask a person for a new intent, when no open one fits the work.",
	}, func(ctx context.Context, c *call, in input) (*output, error) {
		w, err := c.reading(ctx, underIntent{inWorkspace: in.inWorkspace})
		if err != nil {
			return nil, err
		}
		proposal := intent.Intent{Name: in.Name, OwnedScope: in.OwnedScope, Constraints: in.Constraints}
		for _, each := range in.Criteria {
			proposal.Criteria = append(proposal.Criteria, intent.Criterion(each))
		}
		for _, command := range in.Checks {
			proposal.Criteria = append(proposal.Criteria, intent.Criterion{Run: command})
		}
		added, err := w.Propose(ctx, proposal)
		if err != nil {
			return nil, err
		}
		return &output{added, "Approved. Call select_active_intent with " + added.ID + "."}, nil
	})
}
