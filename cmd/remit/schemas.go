package main

import (
	"context"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/term"
	"remit/schemas"
)

func init() { register(setup, schemasCommand) }

func schemasCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "schemas", Short: "Update the JSON Schemas that editors use for remit's files", Args: cobra.NoArgs,
		RunE: a.asPerson(func(_ context.Context, r *governance.Repo, _ []string) error {
			written, err := r.SaveSchemas()
			for _, path := range written {
				a.out.Printf("%s %s", a.out.Paint(term.Green, "wrote"), path)
			}
			if err == nil && written == nil {
				a.out.Printf("%s/ is up to date", schemas.Dir)
			}
			return err
		}),
	}
}
