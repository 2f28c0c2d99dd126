package server

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
)

// completer completes intent ids and workspace names, in prompts and resources alike.
func completer(session sessionFunc) func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
	return func(_ context.Context, req *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
		const most = 100 // the protocol's limit
		values := []string{}
		for _, value := range candidates(session(req.Session), req.Params) {
			if strings.HasPrefix(strings.ToLower(value), strings.ToLower(req.Params.Argument.Value)) {
				values = append(values, value)
			}
		}
		details := mcp.CompletionResultDetails{Values: values[:min(len(values), most)], Total: len(values), HasMore: len(values) > most}
		return &mcp.CompleteResult{Completion: details}, nil
	}
}

func candidates(session *governance.Session, params *mcp.CompleteParams) (values []string) {
	name := params.Argument.Name
	if name == "workspace" {
		for _, r := range session.Hub.Repos() {
			values = append(values, r.Name)
		}
		return values
	}
	if name != "intent_id" && (params.Ref == nil || !strings.HasPrefix(params.Ref.URI, "remit://intents/")) {
		return nil
	}
	workspace := ""
	if params.Context != nil {
		workspace = params.Context.Arguments["workspace"]
	}
	r, err := session.Repo(workspace)
	if err != nil {
		return nil
	}
	listing, _ := r.ListIntents() // a broken file has nothing to offer; a call will name the cause
	for _, in := range listing.Intents {
		values = append(values, in.ID)
	}
	return values
}
