package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/text/term"
)

func init() {
	register(review, resolveCommand)
	doctorChecks = append(doctorChecks, examineStandingViolations)
}

func resolveCommand(a *app) *cobra.Command {
	var list bool
	var reason string
	cmd := a.withJSON(&cobra.Command{
		Use:   "resolve [PATH]...",
		Short: "Accept changes that a command made out of scope",
		Long: `Where there is no sandbox, a change that a command makes out of scope stands as a
violation until the file is restored, or a person accepts it with this command.
Without paths, it accepts them all; on a terminal it shows them and asks first.
It changes no file.`,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			breaches, err := r.Breaches()
			confirms := err == nil && !list && !a.json && len(args) == 0 && len(breaches) > 0 && term.Interactive()
			if confirms {
				a.printViolations(breaches)
				if answer := strings.ToLower(a.out.Ask("Accept all of these? [y/N]")); answer != "y" && answer != "yes" {
					return errFailed
				}
			}
			if err == nil && !list {
				breaches, err = r.ResolveBreaches(ctx, a.violationPaths(r, breaches, args), reason)
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(map[string][]governance.Breach{"violations": append([]governance.Breach{}, breaches...)})
			case len(breaches) == 0:
				a.out.Printf("No violation stands.")
				return nil
			}
			if !confirms {
				a.printViolations(breaches)
			}
			if !list {
				a.out.Printf("Resolved %d.", len(breaches))
			}
			return nil
		}),
	})
	cmd.Flags().BoolVar(&list, "list", false, "only show the violations that stand")
	cmd.Flags().StringVar(&reason, "reason", "", "put `TEXT` in the ledger with the decision")
	return cmd
}

func (a *app) printViolations(breaches []governance.Breach) {
	var rows [][]string
	for _, b := range breaches {
		rows = append(rows, []string{term.Safe(b.Path), string(b.Code), b.Intent, b.Time.Local().Format(time.DateTime), term.Safe(b.Command)})
	}
	a.out.Table([]string{"PATH", "VIOLATION", "INTENT", "FOUND", "COMMAND"}, rows)
}

// violationPaths takes each argument as the list shows it, or else from the working directory.
func (a *app) violationPaths(r *governance.Repo, standing []governance.Breach, args []string) []string {
	paths := slices.Clone(args)
	for i, arg := range paths {
		if len(a.roots) > 0 || slices.ContainsFunc(standing, func(b governance.Breach) bool { return b.Path == arg }) {
			continue
		}
		if abs, err := filepath.Abs(arg); err == nil {
			if rel, err := r.ResolveEntry(abs); err == nil {
				paths[i] = rel
			}
		}
	}
	return paths
}

func examineStandingViolations(_ context.Context, r *governance.Repo) []finding {
	const check = "violations"
	breaches, err := r.Breaches()
	if err != nil {
		return failed(check, err)
	} else if len(breaches) == 0 {
		return nil
	}
	f := finding{check, warning, fmt.Sprintf("%d changed out of scope, starting with %s", len(breaches), breaches[0].Path),
		"See `remit resolve --list`. Restore the files, or accept them with `remit resolve`."}
	if i := slices.IndexFunc(breaches, func(b governance.Breach) bool { return b.Halts }); i >= 0 {
		f.Level, f.Message = failure, "all changes are stopped, since a command changed "+breaches[i].Path
	}
	return []finding{f}
}
