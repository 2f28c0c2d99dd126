package prompts

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/task/delegate"
)

func init() {
	register(prompt{
		Name: "summarize_task", Title: "Summarize a task",
		Description: "Say what a delegated task changed, and what was checked.",
		Arguments:   []*mcp.PromptArgument{taskArgument()}, Facts: taskFacts,
	})
}

func taskArgument() *mcp.PromptArgument {
	return &mcp.PromptArgument{Name: "taskId", Description: "The task", Required: true}
}

// taskFacts is a task's history, cut to what a prompt has room for.
func taskFacts(ctx context.Context, r *governance.Repo, args map[string]string) (any, error) {
	const entries, lines = 20, 300
	h, err := delegate.Recall(ctx, r, strings.TrimSpace(args["taskId"]))
	h.Log = h.Log[max(0, len(h.Log)-entries):]
	if diff := slices.Collect(strings.Lines(h.Diff)); len(diff) > lines {
		h.Diff = strings.Join(diff[:lines], "") + "[remit://tasks/" + h.ID + " has the rest]\n"
	}
	return h, err
}
