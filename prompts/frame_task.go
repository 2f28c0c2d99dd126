package prompts

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func init() {
	register(prompt{
		Name: "frame_task", Title: "Delegate a task",
		Description: "Turn a request into a task that another agent can do alone, and follow it.",
		Arguments: []*mcp.PromptArgument{
			{Name: "goal", Description: "What you want done, in your own words", Required: true},
			{Name: "intent_id", Description: "The intent; without one, the agent picks or proposes one"},
		},
		Facts: startIntent,
	})
}
