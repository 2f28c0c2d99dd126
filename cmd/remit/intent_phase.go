package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/term"
)

func init() {
	register("intent", intentTransitionCommand)
	register("intent", intentReopenCommand)
}

func intentTransitionCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "transition ID [PHASE]", Short: "Put an intent in a phase, or the next one, without its checks", Args: cobra.RangeArgs(1, 2), ValidArgsFunction: a.completeIntents,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			if _, _, err := findIntent(r, args[0]); err != nil {
				return err
			}
			phase, err := r.Work(byPerson(args[0], "remit intent transition")).Transition(ctx, strings.Join(args[1:], ""))
			if err != nil {
				return err
			} else if a.json {
				return a.out.JSON(phase)
			}
			a.out.Printf("%s", term.Safe(args[0]+" is in phase "+phase.Name+" of "+phase.Workflow+", and may write "+phase.Writes+"."))
			return nil
		}),
	})
}

func intentReopenCommand(a *app) *cobra.Command {
	var afresh bool
	cmd := &cobra.Command{
		Use: "reopen ID", Short: "Reopen a completed, blocked or abandoned intent", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIntents,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			if _, _, err := findIntent(r, args[0]); err != nil {
				return err
			}
			if err := r.Work(byPerson(args[0], "remit intent reopen")).Reopen(ctx, afresh); err != nil {
				return err
			}
			a.out.Printf("%s is IN_PROGRESS.", term.Safe(args[0]))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&afresh, "afresh", false, "use the present files as its starting state, as a completed intent always does")
	return cmd
}
