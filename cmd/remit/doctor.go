package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/term"
)

func init() { register(setup, doctorCommand) }

// level is how much a finding matters. Only a failure makes doctor exit 1.
type level string

const (
	fine    level = "ok"
	warning level = "warn"
	failure level = "fail"
)

// finding is one line of doctor's report.
type finding struct {
	Check   string `json:"check"`
	Level   level  `json:"status"`
	Message string `json:"message"`
	Next    string `json:"next,omitempty"`
}

func failed(check string, err error) []finding {
	refusal := fault.From(err)
	return []finding{{check, failure, refusal.Message, refusal.Next}}
}

// doctorChecks are the checks that doctor runs. Each feature's file adds its own.
var doctorChecks []func(context.Context, *governance.Repo) []finding

func doctorCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "doctor", Short: "Check the set-up, and say how to fix it", Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, _ []string) error {
			stop := a.errs.Progress("examining")
			findings := slices.Concat(examineGit(ctx, r), examinePolicy(ctx, r), examineLedger(ctx, r))
			for _, examine := range doctorChecks {
				findings = append(findings, examine(ctx, r)...)
			}
			stop()
			passed := !slices.ContainsFunc(findings, func(f finding) bool { return f.Level == failure })
			if a.json {
				if err := a.out.JSON(struct {
					Passed bool      `json:"passed"`
					Checks []finding `json:"checks"`
				}{passed, findings}); err != nil {
					return err
				}
			} else {
				a.printFindings(findings)
				if err := a.offerSetup(ctx, r, findings); err != nil {
					return err
				}
			}
			if !passed {
				return errFailed
			}
			return nil
		}),
	})
}

func (a *app) printFindings(findings []finding) {
	styles := map[level]term.Style{fine: term.Green, warning: term.Yellow, failure: term.Red}
	var rows [][]string
	for _, f := range findings {
		rows = append(rows, []string{a.out.Paint(styles[f.Level], string(f.Level)), f.Check, term.Safe(f.Message)})
		if f.Next != "" {
			rows = append(rows, []string{"", "", a.out.Paint(term.Faint, term.Safe(f.Next))})
		}
	}
	a.out.Table(nil, rows)
}
