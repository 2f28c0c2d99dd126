package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/oracle/discover"
	"remit/internal/spec/config"
	"remit/internal/text/term"
	"remit/internal/text/words"
)

// chooseChecks tries the project's commands for each kind of check that the config lacks.
func (w *wizard) chooseChecks(ctx context.Context) error {
	p, err := w.repo.Policy()
	if err != nil {
		return err
	}
	stop := w.errs.Progress("reading the project")
	g, err := w.repo.Oracle().Graph(ctx)
	stop()
	if err != nil {
		return err
	}
	configured := p.Config.Verify.All()
	choices := slices.DeleteFunc(discover.Choices(g), func(c discover.Choice) bool {
		return slices.ContainsFunc(configured, func(have config.NamedCheck) bool { return have.Kind == c.Name })
	})
	if len(choices) > 0 {
		w.out.Printf("%s", w.out.Paint(term.Bold, "Trying the project's commands"))
	}
	var trials []governance.Trial
	var unusable []discover.Choice
	for _, choice := range choices {
		more, err := w.repo.Try(ctx, choice, w.showTrial)
		if err != nil {
			return err
		}
		trials = append(trials, more...)
		if !slices.ContainsFunc(more, func(t governance.Trial) bool { return t.Passed || t.SomeTestsFail }) {
			unusable = append(unusable, choice)
		}
	}
	if len(choices) > 0 {
		w.out.Printf("")
	}
	w.keep(ctx, trials)
	// A later run leaves a kind alone once it is set, so the parts that it lacks are named now.
	for _, choice := range unusable {
		isKept := slices.ContainsFunc(w.checks, func(t governance.Trial) bool { return t.Run == choice.Run })
		if w.hasCheck(choice.Name) && !isKept {
			w.next = append(w.next, fmt.Sprintf("verify.%s leaves out `%s`. Add it once it works as a check.", choice.Name, choice.Run))
		}
	}
	hasTest := w.hasCheck("test") || len(p.Config.Verify.Test) > 0
	if !hasTest {
		w.next = append(w.next, "No test command is saved, so a person must sign off each intent. Set verify.test in "+config.File+
			", or install what the tests need and run `remit setup` again.")
	}
	return nil
}

// keep asks which of the commands that were tried to save.
func (w *wizard) keep(ctx context.Context, trials []governance.Trial) {
	var passing []string
	for _, t := range trials {
		if t.Passed {
			passing = append(passing, "`"+t.Run+"`")
		}
	}
	keepPassing := passing != nil && w.confirm(ctx, "Require "+strings.Join(passing, ", ")+" to pass before an intent is done?", true)
	for _, t := range trials {
		keep := keepPassing
		if !t.Passed {
			keep = w.confirm(ctx, fmt.Sprintf("`%s` does not pass today. Require it all the same?", t.Run), t.SomeTestsFail)
		}
		if keep {
			w.checks = append(w.checks, t)
		}
	}
}

func (w *wizard) hasCheck(kind string) bool {
	return slices.ContainsFunc(w.checks, func(t governance.Trial) bool { return t.Kind == kind })
}

// showTrial shows that a command is running, and returns the function that shows its result.
func (w *wizard) showTrial(run string) func(governance.Trial) {
	stop := w.errs.Progress("running " + term.Safe(run))
	return func(t governance.Trial) {
		stop()
		verdict := w.out.Paint(term.Red, "fail")
		switch {
		case t.Passed:
			verdict = w.out.Paint(term.Green, "pass")
		case t.Refused:
			verdict = w.out.Paint(term.Yellow, "skip")
		}
		w.out.Printf("  %s  %-5s  %s  %s", verdict, t.Kind, term.Safe(run), w.out.Paint(term.Faint, term.Safe(t.Summary)))
		const shown = 4
		lines := slices.DeleteFunc(strings.Split(t.Output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
		for _, line := range lines[max(0, len(lines)-shown):] {
			w.out.Printf("               %s", w.out.Paint(term.Faint, term.Safe(words.Line(line, 120))))
		}
	}
}

func (w *wizard) saveChecks() error {
	var checks []config.NamedCheck
	for _, t := range w.checks {
		checks = append(checks, t.NamedCheck)
	}
	if checks == nil {
		return nil
	}
	return w.inConfig(w.repo.AddChecks(checks))
}

// inConfig notes that the config was written, unless writing it failed.
func (w *wizard) inConfig(err error) error {
	if err == nil {
		w.wrote(config.File)
	}
	return err
}

// recheckLint runs the linters that passed again, now that remit's files are there. It catches a tool that setup does
// not know how to configure.
func (w *wizard) recheckLint(ctx context.Context) error {
	for _, before := range w.checks {
		if before.Kind != "lint" || !before.Passed {
			continue
		}
		again := discover.Choice{Command: discover.Command{Finding: discover.Finding{Name: before.Kind}, Run: before.Run}}
		var now governance.Trial
		_, err := w.repo.Try(ctx, again, func(run string) func(governance.Trial) {
			stop := w.errs.Progress("running " + term.Safe(run) + " again")
			return func(t governance.Trial) {
				stop()
				now = t
			}
		})
		if err != nil {
			return err
		}
		if !now.Passed {
			w.showTrial(now.Run)(now)
			return fault.New(fault.Config, "`%s` passed before setup, and fails on the files that setup wrote", now.Run).
				Then("Add the files listed above to what that tool ignores.")
		}
	}
	return nil
}
