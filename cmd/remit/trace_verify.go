package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/term"
	"remit/internal/text/words"
	"remit/trace"
)

func init() { register("trace", traceVerifyCommand) }

func traceVerifyCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "verify", Short: "Name any record that was altered, removed or cut off", Args: cobra.NoArgs,
		RunE: a.inRepo(func(_ context.Context, r *governance.Repo, _ []string) error {
			stop := a.errs.Progress("verifying")
			report, err := r.Ledger.Verify()
			stop()
			passed := len(report.Problems) == 0
			switch {
			case err != nil:
			case a.json:
				err = a.out.JSON(struct {
					Passed bool `json:"passed"`
					trace.Report
				}{passed, report})
			default:
				for _, p := range report.Problems {
					place := p.File
					if p.Line > 0 {
						place = fmt.Sprintf("%s:%d", p.File, p.Line)
					}
					a.out.Printf("%s: %s %s", place, a.out.Paint(term.Red, p.Message), term.Safe(p.Record))
				}
				a.out.Printf("%s", describeReport(report))
			}
			if err == nil && !passed {
				return errFailed
			}
			return err
		}),
	})
}

func describeReport(report trace.Report) string {
	text := "intact"
	if n := len(report.Problems); n > 0 {
		text = "damaged in " + words.Count(n, "place")
	}
	text += fmt.Sprintf(": %s in the ledger, %d under trace/", words.Count(report.Records, "record"), report.SharedRecords)
	if report.Archived > 0 {
		text += fmt.Sprintf(", %d archived", report.Archived)
	}
	if report.Unlinked > 0 {
		text += fmt.Sprintf("; %d unlinked, from other tools", report.Unlinked)
	}
	if report.TornLines > 0 {
		text += fmt.Sprintf("; %s torn by a crash and moved aside", words.Count(report.TornLines, "line"))
	}
	return text
}
