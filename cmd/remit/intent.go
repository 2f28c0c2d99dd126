package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
	"remit/internal/text/term"
)

func init() {
	register(everyday, func(*app) *cobra.Command { return parent("intent", "Declare, inspect and complete intents") })
	register("intent", intentListCommand)
}

func intentListCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "list", Short: "List the intents", Args: cobra.NoArgs,
		RunE: a.inRepo(func(_ context.Context, r *governance.Repo, _ []string) error {
			listing, err := r.ListIntents()
			if err != nil {
				return err
			} else if a.json {
				return a.out.JSON(listing)
			}
			var rows [][]string
			for _, in := range listing.Intents {
				status := a.out.Paint(term.Green, string(in.Status))
				if !in.Open {
					status = a.out.Paint(term.Faint, string(in.Status))
				}
				scope := (&intent.Intent{OwnedScope: in.OwnedScope, Forbidden: in.Forbidden}).Scope()
				if !in.Open && in.Closed != "is "+string(in.Status) {
					scope = append(scope, "(not open: it "+in.Closed+")")
				}
				rows = append(rows, []string{a.out.Paint(term.Cyan, term.Safe(in.ID)), status, term.Safe(in.Name), term.Safe(strings.Join(scope, " "))})
			}
			if len(rows) == 0 {
				a.out.Printf("No intents yet. Declare one with: remit intent add NAME --scope GLOB")
			} else {
				a.out.Table([]string{"ID", "STATUS", "NAME", "SCOPE"}, rows)
			}
			for _, warning := range listing.Warnings {
				a.errs.Printf("%s %s", a.errs.Paint(term.Yellow, "warning:"), term.Safe(warning))
			}
			return nil
		}),
	})
}

// findIntent returns a declared intent, open or not.
func findIntent(r *governance.Repo, id string) (*governance.Policy, *intent.Intent, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, nil, err
	}
	if in := p.Intents.Find(id); in != nil {
		return p, in, nil
	}
	var ids []string
	for _, in := range p.Intents.Intents {
		ids = append(ids, in.ID)
	}
	missing := fault.New(fault.NotFound, "there is no intent %q", id).Then("`remit intent add` declares one.")
	if len(ids) > 0 {
		missing = missing.Then("Did you mean %s? `remit intent list` shows them all.", yamlfile.Nearest(id, ids))
	}
	return nil, nil, missing
}
