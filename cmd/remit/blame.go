package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/term"
)

func init() { register(review, blameCommand) }

func blameCommand(a *app) *cobra.Command {
	var lines string
	cmd := a.withJSON(&cobra.Command{
		Use:   "blame FILE",
		Short: "Show which intent wrote each line, and whether it was checked",
		Long: `Show each line's intent, agent, date and receipt. It needs only the records under
.orchestration/trace/, so it works after a rebase or a squash, and in a shallow clone.
A line that no record wrote has a - for its intent.`,
		Example: "  remit blame src/auth/login.ts\n  remit blame -L 40,60 src/auth/login.ts",
		Args:    cobra.ExactArgs(1),
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			first, last, err := parseLineRange(lines)
			if err != nil {
				return err
			}
			path := args[0]
			if len(a.roots) == 0 {
				if path, err = filepath.Abs(path); err != nil {
					return err
				}
			}
			stop := a.errs.Progress("reading the records")
			blame, err := r.Blame(ctx, path, first, last)
			stop()
			if err != nil {
				return err
			} else if a.json {
				return a.out.JSON(blame)
			}
			for _, warning := range blame.Warnings {
				a.errs.Printf("%s", a.errs.Paint(term.Yellow, warning))
			}
			return printBlame(a.out, blame)
		}),
	})
	cmd.Flags().StringVarP(&lines, "lines", "L", "", "blame only the lines `FIRST,LAST`; either may be left out")
	return cmd
}

func parseLineRange(text string) (first, last int, err error) {
	var ends [2]int
	for i, part := range strings.SplitN(text, ",", 2) {
		if part == "" {
			continue
		}
		ends[i], err = strconv.Atoi(part)
		if err != nil || ends[i] < 1 {
			return 0, 0, fault.New(fault.Validation, "%q is not a range of lines", text).Then("Give two numbers, as in -L 40,60.")
		}
	}
	return ends[0], ends[1], nil
}

func printBlame(out *term.Printer, blame *governance.Blame) error {
	var widths [4]int
	columns := make([][4]string, len(blame.Ranges))
	for i, r := range blame.Ranges {
		columns[i] = blameColumns(r)
		for c, text := range columns[i] {
			widths[c] = max(widths[c], utf8.RuneCountInString(text))
		}
	}
	palette := []term.Style{term.Cyan, term.Green, term.Yellow, term.Red}
	var intents []string
	digits := len(strconv.Itoa(blame.TotalLines))
	w := bufio.NewWriterSize(out, 64<<10)
	for i, r := range blame.Ranges {
		style := term.Faint
		if r.TraceID != "" {
			if !slices.Contains(intents, r.IntentID) {
				intents = append(intents, r.IntentID)
			}
			style = palette[slices.Index(intents, r.IntentID)%len(palette)]
		}
		var label string
		for c, text := range columns[i] {
			if widths[c] > 0 {
				label += fmt.Sprintf("%-*s  ", widths[c], text)
			}
		}
		label = out.Paint(style, label)
		for n := r.StartLine; n <= r.EndLine; n++ {
			fmt.Fprintf(w, "%s%*d) %s\n", label, digits, n, term.Safe(strings.TrimRight(blame.Lines[n-1], "\r\n")))
		}
	}
	return w.Flush()
}

// blameColumns returns the intent, the agent, the date and the receipt.
func blameColumns(r governance.BlameRange) [4]string {
	if r.TraceID == "" {
		return [4]string{"-"}
	}
	who := cmp.Or(r.Agent, r.Client, "agent")
	if model := r.Contributor.ModelID; r.Contributor.Type == "human" {
		who = "a person"
	} else if model != "unknown" {
		who += "/" + model
	}
	if r.Uncertain {
		who += " (uncertain)"
	}
	checked := "unchecked"
	if r.Receipt != nil {
		checked = fmt.Sprintf("receipt %.8s", r.Receipt.ID)
	}
	return [4]string{term.Safe(cmp.Or(r.IntentID, "(no intent)")), term.Safe(who), r.Time.Local().Format(time.DateOnly), term.Safe(checked)}
}
