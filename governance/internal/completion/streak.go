package completion

import (
	"context"
	"fmt"
	"strings"

	"remit/governance/internal/gate"

	"remit/internal/git/snapshot"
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
		case c.Command == "" && c.Name != string(workflow.Contracts), c.Name == string(workflow.TestFails), c.Name == string(workflow.NewTestFails):
		case c.Passed:
			if delete(pr.Streaks, c.Name); s.Failures >= failuresForLesson {
				fixed = append(fixed, s)
			}
		case len(c.Failures) > 0:
			first := c.Failures[0]
			first.Line = 0 // it would be out of date, and make two lessons of one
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

// learnFrom writes remit's own note on each check that kept failing and was fixed.
func (s *Service) learnFrom(ctx context.Context, cause gate.Cause, x *examiner, fixed []streak) error {
	if len(x.Weakened) > 0 { // that is no way to fix a check
		return nil
	}
	for _, ended := range fixed {
		paths, err := x.store.Changed(ctx, ended.Tree, x.now)
		if paths = x.inScope(paths); err != nil || len(paths) == 0 {
			continue // nothing can be said of what fixed it
		}
		paths = paths[:min(len(paths), 5)]
		text := fmt.Sprintf("The %s check kept failing (%s). A change to %s fixed it.", ended.Check, words.Line(ended.Cause, 200), words.Line(strings.Join(paths, ", "), 200))
		if l, err := lesson.New(mask.Paths(mask.Secrets(text), s.store.Root), paths); err == nil {
			if _, err := s.lessons.Add(ctx, cause, l); err != nil {
				return err
			}
		}
	}
	return nil
}
