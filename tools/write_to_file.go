package tools

import (
	"context"

	"remit/governance"
)

func init() { register("files", writeToFile) }

// rewriteArguments is what write_to_file and edit_file both take.
type rewriteArguments struct {
	ExpectedHash string `json:"expected_hash,omitempty" doc:"From read_file"`
	Class        string `json:"mutation_class,omitempty" enum:"AST_REFACTOR,INTENT_EVOLUTION"`
	byModel
}

func (in rewriteArguments) of(path string) governance.Rewrite {
	return governance.Rewrite{Path: path, ExpectedHash: in.ExpectedHash, Class: in.Class}
}

func writeToFile() tool {
	type input struct {
		Path    string `json:"path"`
		Content string `json:"content"`
		rewriteArguments
	}
	return define(definition{
		Name: "write_to_file", Title: "Write a file", Effect: replaces, Idempotent: true,
		Description: "Create a file, or replace all of it, within the intent's scope. Prefer edit_file for part of one.",
	}, func(ctx context.Context, c *call, in input) (*governance.Written, error) {
		w, err := c.changing(ctx, in.byModel)
		if err != nil {
			return nil, err
		}
		return w.Write(ctx, in.of(in.Path), []byte(in.Content))
	})
}
