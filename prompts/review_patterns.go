package prompts

import (
	"cmp"
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/spec/intent"
)

func init() {
	register(prompt{
		Name: "review_patterns", Title: "Review against the codebase's patterns",
		Description: "Have the agent review code against the rules and conventions of this codebase.",
		Arguments:   []*mcp.PromptArgument{{Name: "path", Description: "A file or folder; without one, what has changed"}},
		Facts:       reviewPatterns,
	})
}

func reviewPatterns(ctx context.Context, r *governance.Repo, args map[string]string) (any, error) {
	const atMost = 60
	facts := struct {
		Workspace, Path string
		Proposed        bool
		Rules           []string
		More            int
	}{Workspace: r.Name}
	rules, proposed, err := r.Contracts(ctx)
	if err == nil && args["path"] != "" {
		facts.Path, err = r.Resolve(args["path"])
	}
	if err != nil {
		return nil, err
	}
	if facts.Path == "." {
		facts.Path = "**"
	}
	lines, err := r.RulesOf(ctx, rules, intent.Scope{cmp.Or(facts.Path, "**")})
	facts.Proposed = proposed
	facts.Rules = lines[:min(len(lines), atMost)]
	facts.More = max(0, len(lines)-atMost)
	return facts, err
}
