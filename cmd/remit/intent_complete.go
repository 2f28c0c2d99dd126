package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/term"
)

func init() { register("intent", intentCompleteCommand) }

func intentCompleteCommand(a *app) *cobra.Command {
	var summary, untested string
	var signOff bool
	cmd := a.withJSON(&cobra.Command{
		Use: "complete ID", Short: "Run an intent's checks, and complete it if they pass", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIntents,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, args []string) error {
			if _, _, err := findIntent(r, args[0]); err != nil {
				return err
			}
			w := r.Work(byPerson(args[0], "remit intent complete"))
			stop := a.errs.Progress("Running the checks")
			done, err := w.CompleteUntested(ctx, summary, untested)
			stop()
			if fault.Is(err, fault.ApprovalRequired) {
				if err = a.signOff(ctx, r, fault.From(err), signOff); err == nil {
					done, err = w.CompleteUntested(ctx, summary, untested)
				}
			}
			if err != nil {
				return err
			}
			if a.json {
				err = a.out.JSON(done)
			} else {
				a.printCompletion(args[0], done)
			}
			if err == nil && !done.Passed {
				return errFailed
			}
			return err
		}),
	})
	cmd.Flags().StringVar(&summary, "summary", "", "what was done, for the receipt")
	cmd.Flags().StringVar(&untested, "untested", "", "why the change cannot be tested, where proof is required")
	cmd.Flags().BoolVar(&signOff, "sign-off", false, "agree to whatever only a person can judge, without being asked")
	return cmd
}

// signOff shows the evidence to the person who is running the command, and
// records their approval.
func (a *app) signOff(ctx context.Context, r *governance.Repo, refusal *fault.Error, agreed bool) error {
	id, _ := refusal.Details["approval_id"].(string)
	q, err := r.Request(id)
	if err != nil {
		return err
	}
	if !a.json {
		a.out.Diff(q.Detail)
	}
	if !agreed && !a.json {
		// The default is no, because the person may be accepting weakened tests.
		answer := a.out.Ask(term.Safe(strings.Join(q.Reasons, "; ")) + ". Sign off? [y/N]")
		agreed = strings.HasPrefix(strings.ToLower(answer), "y")
	}
	if !agreed {
		return refusal.Then("Run `remit approve %s` and then this command again, or add --sign-off.", id)
	}
	_, err = r.Settle(ctx, id, governance.Decision{Approve: true, Via: "cli"})
	return err
}

func (a *app) printCompletion(id string, done *governance.Completion) {
	if done.Passed {
		a.out.Printf("%s is %s", term.Safe(id), a.out.Paint(term.Green, "COMPLETED"))
		a.printReceipt(done.Receipt)
		return
	}
	for _, c := range done.Checks {
		style := term.Red
		if c.Passed {
			style = term.Green
		}
		for i, line := range strings.Split(c.String(), "\n") {
			line = term.Safe(line)
			if i == 0 {
				line = a.out.Paint(style, line)
			}
			a.out.Printf("%s", line)
		}
	}
	a.out.Printf("\n%s is not completed.", term.Safe(id))
}
