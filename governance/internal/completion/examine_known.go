package completion

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/proof/testrun"
	"remit/internal/text/words"
	"remit/internal/workspace/state"
)

// knownFailures maps the id of each failing test that a person has accepted to that
// person. There is one for each test command.
type knownFailures map[string]string

func (s *Service) knownFailures() state.Table[knownFailures] {
	return state.Of[knownFailures](s.store.StateDir, "known-failures")
}

// oldFailure is a test that failed before the intent began, and that no person has
// accepted yet.
type oldFailure struct {
	Command string `json:"command"`
	ID      string `json:"id"`
	Name    string `json:"name"`
}

// runTests runs a test command. If a test fails that is not known to, it runs the
// command once more.
func (x *examiner) runTests(ctx context.Context, name, line string, known knownFailures) (checkRun, error) {
	run, err := x.runCheck(ctx, name, line)
	isUnknown := func(t testrun.Test) bool { return known[t.ID()] == "" }
	if err != nil || run.TimedOut || run.report.Outcome != testrun.Failed || !slices.ContainsFunc(run.report.Failures(), isUnknown) {
		return run, err
	}
	again, err := x.runCheck(ctx, name+", a second time", line)
	if err != nil || again.TimedOut {
		return run, err
	}
	var flaky []testrun.Test
	run.report, flaky = run.report.Retried(again.report)
	run.flaky = namesOf(flaky, testrun.Fail)
	x.Flaky = words.Distinct(append(x.Flaky, run.flaky...))
	return run, nil
}

// judgeFailures decides whether a run's failures can be excused, which they can if every
// one failed before the intent began. It returns what to add to the check's summary.
func (x *examiner) judgeFailures(ctx context.Context, run checkRun, known knownFailures) (excused bool, summary string, err error) {
	failures := run.report.Failures()
	failedAtStart := idsOf(failures)
	if x.base.Tree != x.now {
		start, err := x.testsAtStart(ctx, run.line)
		if err != nil {
			return false, "", err
		}
		failedAtStart = start.FailedIDs
	}
	var accepted, waiting []string
	var old []oldFailure
	outside := true
	for _, t := range failures {
		i := slices.Index(failedAtStart, t.ID())
		if i < 0 || t.Name == testrun.Unnamed {
			continue
		}
		failedAtStart = slices.Delete(failedAtStart, i, i+1) // two tests may share a name
		if known[t.ID()] != "" {
			accepted = append(accepted, t.Name)
			continue
		}
		waiting = append(waiting, t.Name)
		old = append(old, oldFailure{run.line, t.ID(), t.Name})
		outside = outside && t.File != "" && !x.in.Scope().Owns(t.File)
	}
	if len(accepted) > 0 {
		summary = "; a person has accepted the failure of " + words.Line(words.List(accepted), 200)
	}
	if len(waiting) > 0 {
		summary += fmt.Sprintf("; %s failed before the intent started", words.Line(words.List(waiting), 200))
		if outside {
			summary += ", outside its scope"
		}
	}
	// With nothing changed, there is no work to accept in spite of a failure.
	mayAsk := x.mayAsk && x.base.Tree != x.now
	excused = len(accepted)+len(waiting) == len(failures) && (len(waiting) == 0 || mayAsk)
	if excused {
		x.KnownFailures = slices.Concat(x.KnownFailures, accepted, waiting)
		x.Unaccepted = append(x.Unaccepted, old...)
	} else if len(waiting) > 0 {
		summary += ": if that is not this intent's work, a person can accept it at completion"
	}
	return excused, summary, nil
}

func idsOf(tests []testrun.Test) []string {
	var ids []string
	for _, t := range tests {
		ids = append(ids, t.ID())
	}
	return ids
}

// forgetFixed ends the acceptance of the known failures that passed in a run.
func (x *examiner) forgetFixed(run checkRun, known knownFailures) error {
	passed := func(id, _ string) bool { return run.report.Passes(id) }
	still := maps.Clone(known)
	maps.DeleteFunc(still, passed)
	if len(still) == len(known) || x.site.Workspace.Root != x.s.store.Root { // a task's fix may never land
		return nil
	}
	return x.s.knownFailures().Update(run.line, func(known *knownFailures, _ bool) error {
		maps.DeleteFunc(*known, passed)
		return nil
	})
}

// suiteQuestions returns what only a person can decide about the test runs.
func (x *examiner) suiteQuestions() []string {
	reasons := x.failureQuestion()
	for _, line := range x.Unread {
		reasons = append(reasons, quote(line)+" exited with 0, but remit cannot tell that it ran any test; "+junitAdvice)
	}
	return reasons
}

func (x *examiner) failureQuestion() []string {
	var names []string
	for _, f := range x.Unaccepted {
		names = append(names, words.Line(f.Name, 120))
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s failed before the intent started, and again now: %s. Approving accepts that until the test passes",
		words.Count(len(names), "test"), words.List(names))}
}

// acceptFailures remembers that a person has accepted the old failures.
func (x *examiner) acceptFailures(by string) error {
	for _, f := range x.Unaccepted {
		err := x.s.knownFailures().Update(f.Command, func(known *knownFailures, _ bool) error {
			if *known == nil {
				*known = knownFailures{}
			}
			(*known)[f.ID] = by
			return nil
		})
		if err != nil {
			return err
		}
	}
	x.Unaccepted = nil
	return nil
}

// askAboutFailures has a person accept the old failures before a phase ends in spite of them.
func (s *Service) askAboutFailures(ctx context.Context, cause gate.Cause, x *examiner) error {
	if len(x.Unaccepted) == 0 || len(x.Failed()) > 0 {
		return nil
	}
	grant, err := s.approvals.Require(ctx, approval.Request{
		Cause: cause, Title: "accept old test failures for " + x.in.ID, Reasons: x.failureQuestion(), Detail: x.String(),
		Key: strings.Join(x.KnownFailures, "\x00"),
	})
	if err != nil {
		return err
	}
	if _, err := s.store.Note(ctx, change.UseOf(grant, cause)); err != nil {
		return err
	}
	return x.acceptFailures(grant.By)
}
