package tools

import (
	"context"
	"slices"

	"remit/governance"
)

func init() { register("intents", listIntents) }

func listIntents() tool {
	type input struct {
		Offset int `json:"offset,omitempty" min:"0"`
		inWorkspace
	}
	type output struct {
		governance.Listing
		NextOffset int `json:"next_offset,omitempty"`
	}
	return define(definition{
		Name: "list_intents", Title: "List intents", Effect: reads,
		Description: "Start here: every change needs an open intent. Lists them, with status and scope. Then call select_active_intent, or propose_intent if none fits.",
	}, func(_ context.Context, c *call, in input) (out output, err error) {
		r, err := c.repo(in.inWorkspace)
		if err != nil {
			return out, err
		}
		if out.Listing, err = r.ListIntents(); err != nil {
			return out, err
		}
		open := slices.DeleteFunc(slices.Clone(out.Intents), func(each governance.Listed) bool { return !each.Open })
		out.Intents = slices.Concat(open, slices.DeleteFunc(out.Intents, func(each governance.Listed) bool { return each.Open }))
		out.Intents, out.NextOffset = page(out.Intents, in.Offset)
		return out, nil
	})
}
