package main

import (
	"context"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/term"
)

func init() { register("intent", intentRevertCommand) }

func intentRevertCommand(a *app) *cobra.Command {
	var dryRun bool
	cmd := a.withJSON(&cobra.Command{
		Use: "revert ID", Short: "Undo an intent's changes, and nobody else's",
		Long: `Undo the changes that an intent made in this checkout, keeping what people and other intents
have changed since. If someone has rewritten the same lines, nothing is changed.`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIntents,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			p, in, err := findIntent(r, args[0])
			if err != nil {
				return err
			}
			files, err := r.Revert(ctx, byPerson(in.ID, ""), dryRun)
			paths := (&governance.Change{Files: files}).Paths()
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(struct {
					Files  []string `json:"files"`
					DryRun bool     `json:"dry_run"`
				}{paths, dryRun})
			case len(files) == 0:
				a.out.Printf("%s has no change left to undo in this checkout.", in.ID)
			case dryRun:
				a.out.Diff(governance.Diff(p, files))
			default:
				for _, path := range paths {
					a.out.Printf("%s %s", a.out.Paint(term.Green, "reverted"), term.Safe(path))
				}
			}
			return nil
		}),
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the diff, and change nothing")
	return cmd
}
