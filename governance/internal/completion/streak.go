package completion

import (
	"context"
	"fmt"
	"strings"

	"remit/governance/internal/gate"
	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/spec/lesson"
	"remit/internal/spec/workflow"
	"remit/internal/text/mask"
	"remit/internal/text/words"
)

// streak is a check that has been failing.
type streak struct {
	Check    string        `json:"check"`
	Failures int           `json:"failures"`
	Cause    string        `json:"cause"`
	Tree     snapshot.Tree `json:"tree"` // when it last failed
}

// failuresForLesson is the number of failures in a row that are worth a lesson.
const failuresForLesson = 2

// updateStreaks counts the failures of each command and of the contracts, and returns
// the streaks that have just ended.
func (pr *Progress) updateStreaks(x *examiner) (fixed []streak) {
	if pr.Streaks == nil {
		pr.Streaks = map[string]streak{}
	}
	for _, c := range x.Checks {
		s := pr.Streaks[c.Name]
		switch {
		case !countsInStreak(c):
		case c.Passed:
			delete(pr.Streaks, c.Name)
			if s.Failures >= failuresForLesson {
				fixed = append(fixed, s)
			}
		case len(c.Failures) > 0:
			first := c.Failures[0]
			// The line number would go out of date, and make one lesson look like two.
			first.Line = 0
			pr.Streaks[c.Name] = streak{c.Name, s.Failures + 1, first.String(), x.now}
		default:
			pr.Streaks[c.Name] = streak{c.Name, s.Failures + 1, c.Summary, x.now}
		}
	}
	if len(x.Failed()) == 0 {
		pr.Stuck = ""
	}
	return fixed
}

// countsInStreak reports whether a check is a command or the contracts, and is
// not one that wants a test to fail.
func countsInStreak(c receipt.Check) bool {
	if c.Name == string(workflow.TestFails) || c.Name == string(workflow.NewTestFails) {
		return false
	}
	return c.Command != "" || c.Name == string(workflow.Contracts)
}

// learnFrom records a lesson for each check that kept failing and was then fixed.
func (s *Service) learnFrom(ctx context.Context, cause gate.Cause, x *examiner, fixed []streak) error {
	// Weakening the tests is not a fix, so it must not become a lesson.
	if len(x.Weakened) > 0 {
		return nil
	}
	for _, ended := range fixed {
		paths, err := x.store.Changed(ctx, ended.Tree, x.now)
		paths = x.inScope(paths)
		if err != nil || len(paths) == 0 {
			continue // it is not known what fixed the check
		}
		paths = paths[:min(len(paths), 5)]
		text := fmt.Sprintf("The %s check kept failing (%s). A change to %s fixed it.",
			ended.Check, words.Line(ended.Cause, 200), words.Line(strings.Join(paths, ", "), 200))
		if l, err := lesson.New(mask.Paths(mask.Secrets(text), s.store.Root), paths); err == nil {
			if _, err := s.lessons.Add(ctx, cause, l); err != nil {
				return err
			}
		}
	}
	return nil
}
