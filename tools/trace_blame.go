package tools

import (
	"context"

	"remit/governance"
)

func init() { register("intents", traceBlame) }

func traceBlame() tool {
	type input struct {
		Path      string `json:"path"`
		StartLine int    `json:"start_line,omitempty" min:"1"`
		EndLine   int    `json:"end_line,omitempty" min:"1"`
		inWorkspace
	}
	type output struct {
		governance.Blame
		NextStartLine int `json:"next_start_line,omitempty"`
	}
	return define(definition{
		Name: "trace_blame", Title: "Blame a file by intent", Effect: reads,
		Description: "Say which intent and agent wrote each line of a file, and whether it was checked.",
	}, func(ctx context.Context, c *call, in input) (out output, err error) {
		r, err := c.repo(in.inWorkspace)
		if err != nil {
			return out, err
		}
		all, err := r.Blame(ctx, in.Path, in.StartLine, in.EndLine)
		if err != nil {
			return out, err
		}
		shown, next := page(all.Ranges, 0)
		out.Blame = *all
		if next > 0 {
			out.Ranges, out.NextStartLine = shown, all.Ranges[next].StartLine
		}
		return out, nil
	})
}
