package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/text/term"
	"remit/internal/text/words"
	"remit/trace"
)

func init() { register("intent", intentShowCommand) }

func intentShowCommand(a *app) *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "show ID", Short: "Show an intent, what it has changed, and whether its receipt holds", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIntents,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			p, in, err := findIntent(r, args[0])
			if err != nil {
				return err
			}
			files, err := r.Index.Recent(ctx, in.ID, -1)
			if err != nil {
				return err
			}
			phase, err := r.Phase(in)
			if err != nil {
				return err
			}
			health, err := r.Health(in.ID)
			if err != nil {
				return err
			}
			proof, err := r.Proof(ctx, in.ID)
			if err != nil {
				return err
			} else if a.json {
				return a.out.JSON(struct {
					*intent.Intent
					Open    bool              `json:"open"`
					Files   []trace.Touch     `json:"files"`
					Phase   *governance.Phase `json:"phase,omitempty"`
					Health  governance.Health `json:"health"`
					Receipt *governance.Proof `json:"receipt,omitempty"`
				}{in, p.Closed(in) == "", append([]trace.Touch{}, files...), phase, health, proof})
			}
			a.out.Printf("%s  %s  %s", a.out.Paint(term.Cyan, term.Safe(in.ID)), a.out.Paint(term.Bold, term.Safe(in.Name)), in.Status)
			var criteria, changed []string
			for _, c := range in.Criteria {
				if c.Run != "" {
					c.Text = strings.TrimPrefix(c.Text+": ", c.Run+": ") + "$ " + c.Run
				}
				criteria = append(criteria, c.Text)
			}
			for _, file := range files {
				changed = append(changed, file.Path)
			}
			a.section("Scope", in.Scope())
			a.section("Constraints", in.Constraints)
			a.section("Done when", criteria)
			a.section("Depends on", in.DependsOn)
			a.section("Changed", changed)
			if phase != nil && in.Status != intent.Completed {
				a.section("Workflow", []string{fmt.Sprintf("%s: phase %s (of %s); may write %s", phase.Workflow, phase.Name, strings.Join(phase.Phases, ", "), phase.Writes)})
			}
			if health.State == "stuck" {
				a.section("Stuck", []string{health.Cause})
			}
			a.section("Recent activity", health.History[:min(len(health.History), 5)])
			if proof != nil {
				a.printReceipt(&proof.Receipt)
				style := term.Yellow
				if proof.Holds {
					style = term.Green
				}
				a.out.Printf("  %s", a.out.Paint(style, "The receipt "+term.Safe(proof.Verdict())+"."))
			} else if in.Status == intent.Completed {
				a.section("Receipt", []string{"There is none: remit did not check this intent."})
			}
			return nil
		}),
	})
}

func (a *app) printReceipt(rec *receipt.Receipt) {
	lines := []string{fmt.Sprintf("%s, %s, for %s in scope", rec.ID, rec.Time.Local().Format(time.DateTime), words.Count(rec.Content.Files, "file"))}
	for _, c := range rec.Checks {
		lines = append(lines, c.Headline())
	}
	if rec.Evidence != nil {
		lines = append(lines, rec.Evidence.Details()...)
	}
	for _, f := range rec.Weakened {
		lines = append(lines, "weakened: "+f.String())
	}
	if rec.SignOff != nil {
		lines = append(lines, strings.TrimSuffix("signed off by "+rec.SignOff.By+": "+strings.Join(rec.SignOff.Criteria, "; "), ": "))
	}
	a.section("Receipt", lines)
}

// section prints a heading and its lines, if there are any.
func (a *app) section(heading string, lines []string) {
	if len(lines) > 0 {
		a.out.Printf("\n%s", a.out.Paint(term.Faint, heading))
	}
	for _, line := range lines {
		a.out.Printf("  %s", term.Safe(line))
	}
}
