package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/term"
)

func init() { register("intent", intentAddCommand) }

func intentAddCommand(a *app) *cobra.Command {
	var in intent.Intent
	var criteria, checks []string
	cmd := a.withJSON(&cobra.Command{
		Use:     "add NAME --scope GLOB",
		Short:   "Declare an intent",
		Example: `  remit intent add "Rotate refresh tokens" --scope 'src/auth/**' --scope '!src/auth/keys/**' --check 'npm test -- auth'`,
		Args:    cobra.ArbitraryArgs,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			if len(args) > 1 {
				return fault.New(fault.Validation, "an intent has one name, but %q follows %q", args[1], args[0]).
					Then("Put the name in quotes, and each glob too, so that the shell leaves it alone: --scope 'src/**' --scope 'test/**'.")
			}
			in.Name = strings.Join(args, "")
			if in.Name == "" {
				in.Name = a.out.Ask("What is the work for?")
			}
			if len(in.OwnedScope) == 0 {
				in.OwnedScope = strings.Fields(a.out.Ask("Which paths may it change (globs, separated by spaces)?"))
			}
			if len(in.OwnedScope) == 0 {
				return fault.New(fault.Validation, "an intent needs a scope").Then("Pass --scope 'src/**', in quotes so that the shell leaves it alone.")
			}
			for _, command := range checks {
				in.Criteria = append(in.Criteria, intent.Criterion{Run: command})
			}
			for _, text := range criteria {
				in.Criteria = append(in.Criteria, intent.Criterion{Text: text})
			}
			makeGlobsRelative(r, in.OwnedScope)
			added, err := r.AddIntent(ctx, byPerson("", "intent add"), in)
			if err != nil {
				return err
			} else if a.json {
				return a.out.JSON(added)
			}
			a.out.Printf("%s %s, which may change %s", a.out.Paint(term.Green, "added"), added.ID, strings.Join(added.OwnedScope, " "))
			a.noteUnmatchedGlobs(ctx, r, added.OwnedScope)
			return nil
		}),
	})
	flags := cmd.Flags()
	flags.StringArrayVar(&in.OwnedScope, "scope", nil, "a `GLOB` from the repository root that it may change; !GLOB excludes (repeatable)")
	flags.StringArrayVar(&in.Constraints, "constraint", nil, "a `RULE` for the agent to follow (repeatable)")
	flags.StringArrayVar(&checks, "check", nil, "a `COMMAND` that must pass for it to be done (repeatable)")
	flags.StringArrayVar(&criteria, "criterion", nil, "a `CONDITION` that a person will judge (repeatable)")
	flags.StringArrayVar(&in.DependsOn, "depends-on", nil, "the `ID` of an intent that must be completed first (repeatable)")
	flags.StringVar(&in.Workflow, "workflow", "", "tdflow, bugfix, spec, or the `NAME` of your own")
	flags.BoolVar(&in.Standing, "standing", false, "leave it open when it is completed")
	flags.IntVar(&in.Budget.Files, "budget-files", 0, "let it change at most `N` files between two commits")
	flags.IntVar(&in.Budget.Lines, "budget-lines", 0, "let it change at most `N` lines between two commits")
	flags.StringVar(&in.ID, "id", "", "its `ID`, instead of one made from the name")
	return cmd
}
