package completion

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"remit/internal/command/transact"
	"remit/internal/proof/changedcode"
	"remit/internal/proof/evidence"
	"remit/internal/proof/instrument"
	"remit/internal/proof/receipt"
	"remit/internal/proof/testcode"
	"remit/internal/proof/testrun"
	"remit/internal/spec/config"
	"remit/internal/text/mask"
	"remit/internal/text/words"
)

// proofCheck is the name of the check that judges the evidence.
const proofCheck = "proof"

// measuring gathers, while the checks run, what the evidence is made from.
type measuring struct {
	evidence.Input
	root    string          // where the tests ran
	watched map[string]bool // the commands that have had their run with coverage
	err     error
}

// startMeasuring finds the changed code, so that the tests can be asked for its coverage.
func (x *examiner) startMeasuring(ctx context.Context) {
	if x.policy.Config.Proof == config.ProofOff {
		return
	}
	m := &measuring{}
	x.measuring = m
	if m.Files, m.err = x.changedFiles(ctx); m.err != nil {
		return
	}
	scope := x.in.Scope()
	m.Files = slices.DeleteFunc(m.Files, func(f changedcode.File) bool { return !scope.Owns(f.Path) })
	m.Sources, m.err = changedcode.Find(ctx, m.Files)
}

// changedFiles returns what differs from the start, with the contents of code and tests.
func (x *examiner) changedFiles(ctx context.Context) (files []changedcode.File, err error) {
	paths, before, after, err := x.between(ctx, x.base.Tree)
	if err != nil {
		return nil, err
	}
	for _, path := range append(paths, x.writtenInSubmodules(before, after)...) {
		f := changedcode.File{Path: path}
		if changedcode.IsCode(path) || testcode.IsTest(path) {
			f.Before, f.After = before.File(path), after.File(path)
		}
		files = append(files, f)
	}
	return files, cmp.Or(before.Err(), after.Err())
}

// testCommands returns the commands that ran tests.
func (x *examiner) testCommands() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x.runs)), func(line string) bool { return len(x.runs[line].Tests) == 0 })
}

// testedBy adds to in how the tests ended, now and at the start.
func (x *examiner) testedBy(ctx context.Context, in evidence.Input) evidence.Input {
	for _, line := range x.testCommands() {
		in.Tests = append(in.Tests, x.runs[line].Tests...)
		in.Took += x.took[line]
	}
	in.TestsBefore = x.testsBefore(ctx)
	return in
}

// runMeasured is like runCheck, and takes the coverage of the changed code the first time that a command runs.
// If the command then fails for a reason other than a test, it runs again without coverage, so that measuring never
// fails a check. A failed test gets its second run from the caller. That run is measured too, because a crash
// leaves no coverage.
func (x *examiner) runMeasured(ctx context.Context, site transact.Site, name, line string) (checkRun, error) {
	m := x.measuring
	if m != nil && m.root != site.Workspace.Root { // The checks start, or start again in a copy.
		m.root, m.watched, m.Coverage = site.Workspace.Root, map[string]bool{}, map[string]instrument.Coverage{}
	}
	showsTests := strings.HasPrefix(name, "test") || strings.HasPrefix(name, "criterion")
	if m == nil || m.watched[line] || !showsTests {
		return x.runAt(ctx, site, name, line)
	}
	run, covered, err := x.runCovered(ctx, site, name, line, m.Sources)
	if err != nil {
		return run, err
	}
	m.watched[line] = run.report.Outcome != testrun.Failed
	byTests := run.report.Outcome == testrun.Passed || run.report.Outcome == testrun.Failed
	if covered != nil && !byTests && run.ExitCode != 0 && !run.TimedOut {
		// A coverage threshold fails a run whose tests all passed, and its coverage is still good.
		if run.report.Count(testrun.Pass) == 0 {
			covered = nil
		}
		if run, err = x.runAt(ctx, site, name+", without coverage", line); err != nil {
			return run, err
		}
	}
	if len(run.report.Tests) > 0 {
		for path, c := range covered {
			// After a panic, Go's profile leaves the package out.
			if run.report.Outcome == testrun.Failed && !c.Lines.AnyRan() && (c.Missing == "" || strings.HasSuffix(path, ".go")) {
				c = instrument.Coverage{Missing: "a test failed, and a test program that crashes leaves no coverage"}
			}
			m.Coverage[path] = m.Coverage[path].Merge(c)
		}
	}
	return run, nil
}

// runCovered returns no coverage if there is none to take, or if the hooks cannot be installed.
func (x *examiner) runCovered(
	ctx context.Context, site transact.Site, name, line string, sources []changedcode.Source,
) (checkRun, map[string]instrument.Coverage, error) {
	request := x.requestAt(site)
	for _, s := range sources {
		request.Cover = append(request.Cover, s.Path)
	}
	var hooks *instrument.Hooks
	if len(sources) > 0 {
		hooks, _ = instrument.Install(request) // the evidence then says that there is no coverage
	}
	if hooks == nil {
		run, err := x.runAt(ctx, site, name, line)
		return run, nil, err
	}
	defer hooks.Close()
	run, err := runHooked(ctx, site, name, line, hooks)
	return run, hooks.Read(run.written()), err
}

// measure gathers the evidence for content that has passed its other checks, and adds the proof check.
func (x *examiner) measure(ctx context.Context) error {
	m := x.measuring
	if m == nil || len(x.Failed()) > 0 {
		return nil
	}
	required := x.policy.Config.Proof == config.ProofRequire
	if m.err != nil {
		x.Evidence = evidence.Failed(len(x.changed), m.err)
	} else {
		m.Mutate, m.Rewritten = required, x.Rewritten
		err := x.withTrials(ctx, x.testedBy(ctx, m.Input), func(in evidence.Input) { x.Evidence = evidence.Measure(ctx, in) })
		if err != nil {
			return err
		}
	}
	c := receipt.Check{Name: proofCheck, Passed: true, Summary: x.Evidence.Summary()}
	if required {
		for _, gap := range x.Evidence.Gaps() {
			c.Passed = false
			c.Failures = append(c.Failures, receipt.Failure{File: gap.File, Line: gap.Line, Message: gap.Message})
		}
	}
	x.note(c)
	return ctx.Err()
}

// testsBefore returns the tests that ran in the starting state, or nil if that is not known.
func (x *examiner) testsBefore(ctx context.Context) []string {
	lines := x.testCommands()
	tests := x.policy.Config.Verify.Test.Commands()
	if own := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !slices.Contains(tests, line) }); len(own) > 0 {
		lines = own
	}
	if len(lines) == 0 || x.base.Tree == x.now {
		return nil
	}
	start, err := x.testsAtStart(ctx, lines...)
	if err != nil || start.NotRun != nil && len(start.NotRun.Names) > 0 {
		return nil
	}
	return append([]string{}, start.Ran...)
}

// onlyProofFailed reports whether the change has passed every check but the one that a person may waive.
func (e *Examination) onlyProofFailed() bool {
	failed := e.Failed()
	return len(failed) == 1 && failed[0].Name == proofCheck
}

// waiveProof turns a failed proof check into a question for a person, if the agent has said why the change is not
// tested. The reason is kept, so that the agent need not repeat it while the person decides.
func (x *examiner) waiveProof(why string) error {
	if !x.onlyProofFailed() {
		return nil
	}
	if why = words.Line(mask.Secrets(why), 500); why != "" {
		x.Evidence.Untested = why
	}
	if x.Evidence.Untested == "" {
		return nil
	}
	err := x.s.Advance(x.in.ID, func(pr *Progress) {
		if pr.Last != nil && pr.Last.Evidence != nil {
			pr.Last.Evidence.Untested = x.Evidence.Untested
		}
	})
	c := &x.Checks[slices.IndexFunc(x.Checks, func(c receipt.Check) bool { return c.Name == proofCheck })]
	c.Passed = true
	c.Summary = "only with a person's approval: " + c.Summary
	return err
}

// proofAdvice tells the agent what to do about a failed proof check.
func (e *Examination) proofAdvice() string {
	if !e.onlyProofFailed() {
		return ""
	}
	return " If the change cannot be tested, say why in `untested`, and a person decides."
}
