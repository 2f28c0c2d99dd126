package main

import (
	"context"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/term"
)

func init() { register("intent", intentRevertCommand) }

func intentRevertCommand(a *app) *cobra.Command {
	var o governance.RevertOptions
	cmd := a.withJSON(&cobra.Command{
		Use: "revert ID", Short: "Undo an intent's changes, and nobody else's",
		Long: `Undo the changes that an intent made in this checkout, keeping what people and other intents
have changed since. If someone has rewritten the same lines, nothing is changed.
What changed while a command ran without the sandbox may be a person's, unless the command
names the file. It is left and listed; --uncertain undoes it too.`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIntents,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			p, in, err := findIntent(r, args[0])
			if err != nil {
				return err
			}
			done, err := r.RevertWith(ctx, byPerson(in.ID, ""), o)
			files := done.Files
			paths := (&governance.Change{Files: files}).Paths()
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(struct {
					Files     []string `json:"files"`
					DryRun    bool     `json:"dry_run"`
					Uncertain []string `json:"uncertain,omitempty"`
					Resolved  []string `json:"resolved_conflicts,omitempty"`
				}{paths, o.DryRun, done.Left, done.Resolved})
			case len(files)+len(done.Left)+len(done.Resolved) == 0:
				a.out.Printf("%s has no change left to undo in this checkout.", in.ID)
			case o.DryRun:
				a.out.Diff(governance.Diff(p, files))
			default:
				for _, path := range paths {
					a.out.Printf("%s %s", a.out.Paint(term.Green, "reverted"), term.Safe(path))
				}
			}
			for _, path := range done.Resolved {
				a.out.Printf("%s %s: undoing how its conflict was resolved would bring the markers back", a.out.Paint(term.Yellow, "left"), term.Safe(path))
			}
			for _, path := range done.Left {
				a.out.Printf("%s %s: it changed while a command ran, so a person may have written it", a.out.Paint(term.Yellow, "left"), term.Safe(path))
			}
			if len(done.Left) > 0 {
				a.out.Printf("To undo those too, look with `remit intent revert %s --uncertain --dry-run`, then run it without --dry-run.", in.ID)
			}
			return nil
		}),
	})
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show the diff, and change nothing")
	cmd.Flags().BoolVar(&o.Uncertain, "uncertain", false, "also undo the changes whose author is not certain")
	return cmd
}
