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
		Short: "Accept standing violations",
		Long: `A standing violation is a change that remit would have refused but found only afterwards,
such as one that a command made out of scope without the sandbox. It remains until the
file is restored, or a person accepts it with this command.
Without paths, it accepts them all; on a terminal it shows them and asks first.
It changes no file.`,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			violations, err := r.Breaches()
			if err != nil {
				return err
			}
			acceptsAll := !list && len(args) == 0 && len(violations) > 0
			confirms := acceptsAll && !a.json && term.Interactive()
			if confirms {
				a.printViolations(violations)
				if answer := strings.ToLower(a.out.Ask("Accept all of these? [y/N]")); answer != "y" && answer != "yes" {
					return errFailed
				}
			}
			if !list {
				violations, err = r.ResolveBreaches(ctx, a.violationPaths(r, violations, args), reason)
			}
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(map[string][]governance.Breach{"violations": append([]governance.Breach{}, violations...)})
			case len(violations) == 0:
				a.out.Printf("There are no standing violations.")
				return nil
			}
			if !confirms {
				a.printViolations(violations)
			}
			if !list {
				a.out.Printf("Resolved %d.", len(violations))
			}
			return nil
		}),
	})
	cmd.Flags().BoolVar(&list, "list", false, "only list the standing violations")
	cmd.Flags().StringVar(&reason, "reason", "", "put `TEXT` in the ledger with the decision")
	return cmd
}

func (a *app) printViolations(violations []governance.Breach) {
	var rows [][]string
	for _, b := range violations {
		rows = append(rows, []string{term.Safe(b.Path), string(b.Code), b.Intent, b.Time.Local().Format(time.DateTime), term.Safe(b.Command)})
	}
	a.out.Table([]string{"PATH", "VIOLATION", "INTENT", "FOUND", "COMMAND"}, rows)
}

// violationPaths turns arguments into paths from the repository's root. One that
// names a listed violation is kept; any other is relative to the working directory.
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
	violations, err := r.Breaches()
	if err != nil {
		return failed(check, err)
	} else if len(violations) == 0 {
		return nil
	}
	f := finding{check, warning, fmt.Sprintf("%d changed out of scope, starting with %s", len(violations), violations[0].Path),
		"See `remit resolve --list`. Restore the files, or accept them with `remit resolve`."}
	if i := slices.IndexFunc(violations, func(b governance.Breach) bool { return b.Halts }); i >= 0 {
		f.Level, f.Message = failure, "all changes are stopped, since a command changed "+violations[i].Path
	}
	return []finding{f}
}
