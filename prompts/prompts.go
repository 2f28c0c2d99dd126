// Package prompts is remit's MCP prompts. Each has a Go file, which gathers the
// facts, and a Markdown template of the same name, which turns them into text.
package prompts

import (
	"context"
	"embed"
	"slices"
	"strings"
	"text/template"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/fault"
)

//go:embed *.md
var texts embed.FS

type prompt struct {
	Name, Title, Description string
	Arguments                []*mcp.PromptArgument // workspace is added to them
	// Facts returns what the template is executed on.
	Facts func(ctx context.Context, r *governance.Repo, args map[string]string) (any, error)
}

var registry []prompt

func register(p prompt) { registry = append(registry, p) }

// Add gives a server every prompt.
func Add(server *mcp.Server, session func(*mcp.ServerSession) *governance.Session) {
	workspace := &mcp.PromptArgument{Name: "workspace", Description: "The repository, if there are several"}
	for _, p := range registry {
		listed := &mcp.Prompt{Name: p.Name, Title: p.Title, Description: p.Description, Arguments: append(slices.Clip(p.Arguments), workspace)}
		server.AddPrompt(listed, func(ctx context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text, err := p.render(ctx, session(req.Session), req.Params.Arguments)
			if err != nil {
				refusal := fault.From(err)
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: string(refusal.Code) + ": " + refusal.Message + " " + refusal.Next}
			}
			message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: text}}
			return &mcp.GetPromptResult{Description: p.Description, Messages: []*mcp.PromptMessage{message}}, nil
		})
	}
}

func (p prompt) render(ctx context.Context, session *governance.Session, args map[string]string) (_ string, err error) {
	defer fault.RecoverPanic(&err)
	for _, arg := range p.Arguments {
		if arg.Required && strings.TrimSpace(args[arg.Name]) == "" {
			return "", fault.New(fault.Validation, "%s is required.", arg.Name).Then("Give it, and ask again.")
		}
	}
	r, err := session.Repo(args["workspace"])
	if err != nil {
		return "", err
	}
	facts, err := p.Facts(ctx, r, args)
	if err != nil {
		return "", err
	}
	wording, err := template.New(p.Name+".md").Funcs(template.FuncMap{"join": strings.Join}).ParseFS(texts, p.Name+".md")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = wording.Execute(&text, facts)
	return text.String(), err
}
