package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/words"
	"remit/trace"
)

func init() { register("trace", traceArchiveCommand) }

func traceArchiveCommand(a *app) *cobra.Command {
	var before string
	cmd := a.withJSON(&cobra.Command{
		Use: "archive", Short: "Move the ledger's old records into a compressed file", Args: cobra.NoArgs,
		Long: `The archive is kept with the local state. ` + "`trace log`, `trace verify` and `intent revert`" + ` still read it,
and the chain stays intact if you delete it. The committed files under trace/ are left alone.`,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, _ []string) error {
			limit, err := parseTime(before, false)
			if err != nil {
				return err
			}
			var moved trace.Archive
			if r.Ledger.End() > 0 {
				stop := a.errs.Progress("archiving")
				moved, err = r.ArchiveLedger(ctx, limit)
				stop()
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(moved)
			case moved.Records == 0:
				a.out.Printf("No record is that old.")
			default:
				a.out.Printf("Moved %s (%.1f MB) to %s", words.Count(moved.Records, "record"), float64(moved.Bytes)/1e6, filepath.Join(r.Ledger.ArchiveDir(), moved.File))
			}
			return nil
		}),
	})
	cmd.Flags().StringVar(&before, "before", "90d", "archive the records from before this `TIME`: a date, an RFC 3339 time, or an age")
	return cmd
}
