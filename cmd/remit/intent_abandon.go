package main

import (
	"context"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/term"
)

func init() { register("intent", intentAbandonCommand) }

func intentAbandonCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "abandon ID", Short: "Close an intent without completing it", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIntents,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			_, in, err := findIntent(r, args[0])
			switch {
			case err != nil:
				return err
			case in.Status == intent.Completed:
				return fault.New(fault.Validation, "%s is completed", in.ID).Then("`remit intent reopen %s` comes first.", in.ID)
			case in.Status != intent.Abandoned:
				if err := r.SetStatus(ctx, byPerson(in.ID, "intent abandon"), intent.Abandoned); err != nil {
					return err
				}
			}
			a.out.Printf("%s is ABANDONED. What it changed stays; `remit intent revert %[1]s` undoes that.", term.Safe(in.ID))
			return nil
		}),
	}
}
