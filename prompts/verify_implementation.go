package prompts

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
)

func init() {
	register(prompt{
		Name: "verify_implementation", Title: "Verify the work",
		Description: "Have the agent check its changes against the contracts, the tests and the acceptance criteria.",
		Arguments:   []*mcp.PromptArgument{{Name: "intent_id", Description: "The intent whose criteria must be met"}},
		Facts:       verifyImplementation,
	})
}

func verifyImplementation(_ context.Context, r *governance.Repo, args map[string]string) (any, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	facts := struct {
		Workspace string
		Verify    config.Verify
		Intent    *intent.Intent
	}{Workspace: r.Name, Verify: p.Config.Verify}
	if id := args["intent_id"]; id != "" {
		facts.Intent, err = p.Open(id)
	}
	return facts, err
}
