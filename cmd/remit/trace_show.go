package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/term"
)

func init() { register("trace", traceShowCommand) }

func traceShowCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "show ID", Short: "Show a record with its diff", Args: cobra.ExactArgs(1),
		Long: "Show a record with its diff. The start of its id is enough; `remit trace log --ids` shows them.",
		RunE: a.inRepo(func(_ context.Context, r *governance.Repo, args []string) error {
			c, err := r.Changed(args[0])
			if err != nil {
				return err
			} else if a.json {
				return a.out.JSON(c)
			}
			record := c.Record
			facts := []string{record.Timestamp.Local().Format(time.DateTime), record.IntentID, record.ToolName, cmp.Or(record.Metadata.Agent, record.Metadata.Client)}
			facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
			a.out.Printf("%s  %s", a.out.Paint(term.Yellow, term.Safe(record.ID)), a.out.Paint(term.Faint, term.Safe(strings.Join(facts, " · "))))
			for _, line := range record.Summary() {
				a.out.Printf("  %s%s%s", term.Safe(line.Verb), term.Safe(prefix(" ", line.Subject)), a.out.Paint(term.Faint, term.Safe(prefix("  ", line.Aside))))
			}
			if command := record.Detail("command"); command != "" && len(record.Files) > 0 {
				a.out.Printf("  $ %s", term.Safe(command))
			}
			a.out.Diff(c.Diff)
			if c.NotKept != "" {
				a.out.Printf("%s", c.NotKept)
			}
			return nil
		}),
	})
}
