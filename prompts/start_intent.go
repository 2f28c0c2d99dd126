package prompts

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/spec/intent"
)

func init() {
	register(prompt{
		Name: "start_intent", Title: "Start work on an intent",
		Description: "Have the agent select an intent and work within it.",
		Arguments: []*mcp.PromptArgument{
			{Name: "intent_id", Description: "The intent; without one, the agent picks or proposes one"},
			{Name: "goal", Description: "What to do, in your own words"},
		},
		Facts: startIntent,
	})
}

func startIntent(_ context.Context, r *governance.Repo, args map[string]string) (any, error) {
	facts := struct {
		Workspace, Goal string
		Intent          *intent.Intent
		Open            []*intent.Intent
	}{Workspace: r.Name, Goal: args["goal"]}
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	if id := args["intent_id"]; id != "" {
		facts.Intent, err = p.Open(id)
	}
	for _, id := range p.OpenIDs() {
		facts.Open = append(facts.Open, p.Intents.Find(id))
	}
	return facts, err
}
