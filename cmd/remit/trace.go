package main

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/term"
	"remit/trace"
)

func init() {
	register(review, func(*app) *cobra.Command { return parent("trace", "Read and verify the ledger") })
	register("trace", traceTailCommand)
	register("trace", traceLogCommand)
}

func (a *app) filterFlags(cmd *cobra.Command, filter *trace.Filter) {
	flags := cmd.Flags()
	flags.BoolVar(&a.json, "json", false, "print the records as they are stored, one a line")
	flags.BoolVar(&a.recordIDs, "ids", false, "show the start of each record's id, which trace show takes")
	flags.StringVar(&filter.Intent, "intent", "", "only records of the intent `ID`")
	flags.StringVar(&filter.Path, "path", "", "only records about this file, folder or `GLOB`, from the repository root")
	flags.StringVar((*string)(&filter.Event), "event", "", "only records of this `TYPE`: write_end, denied, intent, approval, execution_start, execution_end, verification, task, prompt_generated or archived")
	_ = cmd.RegisterFlagCompletionFunc("intent", a.completeIntents) // the flag was just defined
}

func traceTailCommand(a *app) *cobra.Command {
	var filter trace.Filter
	var follow bool
	var count uint
	cmd := &cobra.Command{
		Use: "tail", Short: "Show the newest records, and with -f each new one", Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, _ []string) error {
			end := r.Ledger.End()
			newest, err := r.Ledger.Before(end, int(count), filter.Match)
			if err != nil {
				return err
			}
			timeline := a.newTimeline(r, filter)
			for _, entry := range newest {
				timeline.width = max(timeline.width, len(entry.Record().IntentID))
			}
			for _, entry := range newest {
				timeline.print(entry)
				end = max(end, entry.End)
			}
			if len(newest) == 0 && !a.json {
				a.errs.Printf("%s", a.errs.Paint(term.Faint, whyEmpty(r)))
			}
			if !follow {
				return nil
			}
			return timeline.printAll(r.Ledger.Follow(ctx, end), filter)
		}),
	}
	a.filterFlags(cmd, &filter)
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep watching")
	cmd.Flags().UintVarP(&count, "lines", "n", 20, "start with this many records")
	return cmd
}

// whyEmpty says why tail has nothing to show.
func whyEmpty(r *governance.Repo) string {
	if r.Ledger.End() > 0 {
		return "No record matches."
	}
	if shared, _ := r.Ledger.SharedFiles(); len(shared) > 0 {
		return "No records yet in this checkout. `remit trace log --shared` shows the team's."
	}
	return "No records yet."
}

func traceLogCommand(a *app) *cobra.Command {
	var filter trace.Filter
	var since, until string
	var shared bool
	cmd := &cobra.Command{
		Use: "log", Short: "Show the records that match, oldest first", Args: cobra.NoArgs,
		Example: "  remit trace log --intent INT-001 --path 'src/**' --since 2h",
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, _ []string) (err error) {
			if filter.Since, err = parseTime(since, false); err != nil {
				return err
			}
			if filter.Until, err = parseTime(until, true); err != nil {
				return err
			}
			sources, err := logSources(ctx, r, shared, filter.Since)
			if err != nil {
				return err
			}
			timeline := a.newTimeline(r, filter)
			for _, entries := range sources {
				if err := timeline.printAll(entries, filter); err != nil {
					return err
				}
			}
			if timeline.day == "" && !a.json {
				a.errs.Printf("%s", a.errs.Paint(term.Faint, "No record matches."))
			}
			return nil
		}),
	}
	a.filterFlags(cmd, &filter)
	cmd.Flags().StringVar(&since, "since", "", "only records from this `TIME` on: 2026-03-01, an RFC 3339 time, or an age such as 90m or 7d")
	cmd.Flags().StringVar(&until, "until", "", "only records up to this `TIME`")
	cmd.Flags().BoolVar(&shared, "shared", false, "read the whole team's records in trace/, not this checkout's ledger")
	return cmd
}

// logSources returns the records that `trace log` looks through, a file at a time.
func logSources(ctx context.Context, r *governance.Repo, shared bool, since time.Time) (sources []iter.Seq2[trace.Entry, error], err error) {
	if shared || r.Ledger.End() == 0 {
		files, err := r.Ledger.SharedFiles()
		for _, file := range files {
			sources = append(sources, trace.ScanFile(file, 0))
		}
		return sources, err
	}
	if since.IsZero() {
		return append(sources, r.Ledger.All()), nil
	}
	ctx, cancel := context.WithTimeout(ctx, trace.IndexPatience)
	defer cancel()
	return append(sources, r.Ledger.Since(since, r.Index.Since(ctx, since))), nil
}

func (t *timeline) printAll(entries iter.Seq2[trace.Entry, error], filter trace.Filter) error {
	for entry, err := range entries {
		switch {
		case err != nil:
			return err
		case entry.Unreadable:
			t.errs.Printf("%s line %d is not a record", t.errs.Paint(term.Yellow, "warning:"), entry.Line)
		case filter.Match(entry):
			t.print(entry)
		}
	}
	return nil
}

// parseTime reads a time or an age. A date without a time means the start of
// that day, or its end if endOfDay is set.
func parseTime(text string, endOfDay bool) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(-age), nil
	}
	if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -days), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			if layout == time.DateOnly && endOfDay {
				at = at.AddDate(0, 0, 1).Add(-time.Nanosecond)
			}
			return at, nil
		}
	}
	return time.Time{}, fault.New(fault.Validation, "%q is not a time", text).Then("Give a date such as 2026-03-01, an RFC 3339 time, or an age such as 90m or 7d.")
}
