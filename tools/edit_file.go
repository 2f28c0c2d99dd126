package tools

import (
	"context"

	"remit/governance"
	"remit/internal/text/textdiff"
)

func init() { register("files", editFile) }

func editFile() tool {
	type input struct {
		Path  string          `json:"path"`
		Edits []textdiff.Edit `json:"edits" min:"1" max:"1000"`
		rewriteArguments
	}
	return define(definition{
		Name: "edit_file", Title: "Edit a file", Effect: replaces,
		Description: "Replace exact text in a file, within the intent's scope. Each old_text must occur once, unless replace_all. All edits apply, in order, or none.",
	}, func(ctx context.Context, c *call, in input) (*governance.Written, error) {
		w, err := c.changing(ctx, in.byModel)
		if err != nil {
			return nil, err
		}
		return w.Edit(ctx, in.of(in.Path), in.Edits)
	})
}
