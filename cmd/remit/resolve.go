package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/spec/intent"
	"remit/internal/text/term"
)

func init() {
	register(review, resolveCommand)
	doctorChecks = append(doctorChecks, examineStandingViolations)
}

func resolveCommand(a *app) *cobra.Command {
	var list, diff, restore bool
	var reason string
	cmd := a.withJSON(&cobra.Command{
		Use:   "resolve [PATH]...",
		Short: "Accept standing violations, or put back what they changed",
		Long: `A standing violation is a change that remit would have refused but found only afterwards,
such as one that a command made out of scope without the sandbox. It remains until the
file is restored, or a person accepts it with this command.
Without paths, it accepts them all; on a terminal it shows them and asks first.
With --restore it puts back what they replaced instead, uncommitted content too.`,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			violations, err := r.Breaches()
			if err != nil {
				return err
			}
			list = list || diff
			paths := a.violationPaths(r, violations, args)
			confirms := !list && len(args) == 0 && len(violations) > 0 && !a.json && term.Interactive()
			if confirms {
				a.printViolations(violations)
				question := map[bool]string{false: "Accept all of these? [y/N]", true: "Put back all of these? [y/N]"}[restore]
				if answer := strings.ToLower(a.out.Ask(question)); answer != "y" && answer != "yes" {
					return errFailed
				}
			}
			if restore {
				return a.restoreViolations(ctx, r, paths, reason)
			}
			if diff {
				return a.showViolationDiffs(r, violations, paths)
			}
			if !list {
				violations, err = r.ResolveBreaches(ctx, paths, reason)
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
			} else {
				a.errs.Printf("--diff shows what changed, and --restore puts it back.")
			}
			return nil
		}),
	})
	cmd.Flags().BoolVar(&list, "list", false, "only list the standing violations")
	cmd.Flags().BoolVar(&diff, "diff", false, "list them with what each changed")
	cmd.Flags().BoolVar(&restore, "restore", false, "put back what they changed")
	cmd.MarkFlagsMutuallyExclusive("list", "restore")
	cmd.MarkFlagsMutuallyExclusive("diff", "restore")
	cmd.Flags().StringVar(&reason, "reason", "", "put `TEXT` in the ledger with the decision")
	return cmd
}

func (a *app) showViolationDiffs(r *governance.Repo, violations []governance.Breach, paths []string) error {
	type withDiff struct {
		governance.Breach
		Diff string `json:"diff"`
	}
	violations = slices.DeleteFunc(violations, func(b governance.Breach) bool {
		return len(paths) > 0 && !slices.Contains(paths, b.Path) && !intent.Scope(paths).Owns(b.Path)
	})
	shown := []withDiff{}
	for _, b := range violations {
		shown = append(shown, withDiff{b, r.BreachDiff(b)})
	}
	if a.json {
		return a.out.JSON(map[string][]withDiff{"violations": shown})
	} else if len(shown) == 0 {
		a.out.Printf("There are no standing violations.")
		return nil
	}
	a.printViolations(violations)
	for _, v := range shown {
		a.out.Diff(v.Diff)
	}
	return nil
}

func (a *app) restoreViolations(ctx context.Context, r *governance.Repo, paths []string, reason string) error {
	done, err := r.RestoreBreaches(ctx, paths, reason)
	switch {
	case err != nil:
		return err
	case a.json:
		err = a.out.JSON(done)
	case len(done.Violations)+len(done.Left) == 0:
		a.out.Printf("There are no standing violations.")
	default:
		for _, b := range done.Violations {
			a.out.Printf("%s %s", a.out.Paint(term.Green, "restored"), term.Safe(b.Path))
		}
		for _, path := range slices.Sorted(maps.Keys(done.Left)) {
			a.out.Printf("%s %s: %s", a.out.Paint(term.Red, "left"), term.Safe(path), term.Safe(done.Left[path]))
		}
		a.printCopies(done.Violations)
		if done.Copies != "" {
			a.out.Printf("What the files held is kept for a week in %s", done.Copies)
		}
	}
	if err == nil && len(done.Left) > 0 {
		return errFailed
	}
	return err
}

func (a *app) printViolations(violations []governance.Breach) {
	var rows [][]string
	for _, b := range violations {
		rows = append(rows, []string{term.Safe(b.Path), string(b.Code), b.Intent, b.Time.Local().Format(time.DateTime), term.Safe(b.Command)})
	}
	a.out.Table([]string{"PATH", "VIOLATION", "INTENT", "FOUND", "COMMAND"}, rows)
	a.printCopies(violations)
}

func (a *app) printCopies(violations []governance.Breach) {
	for _, b := range violations {
		if b.Copies != "" {
			a.out.Printf("An edit of %s that a later command replaced is kept for a week in %s", term.Safe(b.Path), b.Copies)
		}
	}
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
		"See `remit resolve --list`. Put them back with `remit resolve --restore`, or accept them with `remit resolve`."}
	if i := slices.IndexFunc(violations, func(b governance.Breach) bool { return b.Halts }); i >= 0 {
		f.Level, f.Message = failure, "all changes are stopped, since a command changed "+violations[i].Path
	}
	return []finding{f}
}
