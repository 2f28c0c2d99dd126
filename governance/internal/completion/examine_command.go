package completion

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/governance/internal/jobs"
	"remit/internal/command/sandbox"
	"remit/internal/command/transact"
	"remit/internal/proof/instrument"
	"remit/internal/proof/receipt"
	"remit/internal/proof/testrun"
	"remit/internal/spec/config"
	"remit/internal/spec/workflow"
	"remit/internal/text/lazy"
	"remit/internal/text/mask"
	"remit/internal/text/words"
)

const (
	checkTimeLimit = 30 * time.Minute
	maxRunOutput   = 128 << 20

	commandNotFound = 127 // the shell's exit code
)

// checkRun is the result of running a check's command.
type checkRun struct {
	transact.Checked
	line   string
	output string
	report testrun.Report
	flaky  []string // the tests that failed in only one of two runs
}

// combinedOutput gathers both of a command's streams.
type combinedOutput struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *combinedOutput) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.Write(data[:min(len(data), maxRunOutput-t.text.Len())])
	return len(data), nil
}

// newest returns the end of the output so far.
func (t *combinedOutput) newest(limit int) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return testrun.StripColour(string(t.text.Bytes()[max(0, t.text.Len()-limit):]))
}

// runCheck runs a check of the content under examination.
func (x *examiner) runCheck(ctx context.Context, name, line string) (checkRun, error) {
	run, err := x.runMeasured(ctx, *cmp.Or(x.copy, &x.site), name, line)
	x.unsandboxed = x.unsandboxed || run.Enforcement == transact.Unsandboxed
	return run, err
}

// requestAt returns what every run at a site asks of the toolchains. Another tree than the checkout links to the
// checkout's dependencies, and must still load its own code.
func (x *examiner) requestAt(site transact.Site) instrument.Request {
	request := instrument.Request{Root: site.Workspace.Root}
	if request.Root != x.s.store.Root {
		request.CopyOf = x.s.store.Root
	}
	return request
}

// runAt runs a check in the checkout, or in another tree of the repository.
func (x *examiner) runAt(ctx context.Context, site transact.Site, name, line string, adjust ...func(*sandbox.Command)) (checkRun, error) {
	request := x.requestAt(site)
	if request.CopyOf == "" {
		return runNamedCheck(ctx, site, name, line, adjust...)
	}
	hooks, err := instrument.Install(request)
	if err != nil {
		return checkRun{}, err
	}
	defer hooks.Close()
	return runHooked(ctx, site, name, line, hooks, adjust...)
}

func runHooked(ctx context.Context, site transact.Site, name, line string, hooks *instrument.Hooks, adjust ...func(*sandbox.Command)) (checkRun, error) {
	site.Writable = append(slices.Clip(site.Writable), hooks.Dir)
	return runNamedCheck(ctx, site, name, line, append(adjust, func(c *sandbox.Command) { c.Env = hooks.Env(c.Env) })...)
}

// runNamedCheck runs a command as a check, and reads the results of any tests in it.
func runNamedCheck(ctx context.Context, site transact.Site, name, line string, adjust ...func(*sandbox.Command)) (run checkRun, err error) {
	probe, err := testrun.NewProbe(site.Workspace.Root)
	if err != nil {
		return run, err
	}
	defer probe.Close()
	site.Writable = append(slices.Clip(site.Writable), probe.Dir)
	var all combinedOutput
	defer jobs.ShowCheck(ctx, name, all.newest)()
	command := sandbox.Command{
		Args: sandbox.Shell(line), Dir: site.Workspace.Root, Env: slices.Concat(os.Environ(), probe.Env(), []string{"REMIT_COMMAND=1"}),
		Stdout: &all, Stderr: &all, Timeout: checkTimeLimit,
	}
	for _, change := range adjust {
		change(&command)
	}
	run.Checked, err = site.Check(ctx, command)
	if err != nil {
		return run, err
	}
	run.line, run.output = line, testrun.StripColour(all.text.String())
	run.report, err = probe.Read(testrun.Run{Command: line, ExitCode: run.ExitCode, Output: run.output, Written: run.written()})
	return run, err
}

// written returns the files that the command wrote and that were not kept, by path.
func (run checkRun) written() map[string][]byte {
	files := map[string][]byte{}
	for _, f := range run.Discarded {
		files[f.Path] = f.After.Bytes()
	}
	return files
}

// check turns the run into a check's result. The caller says whether it passed, but a
// timeout or an unsandboxed write fails it regardless.
func (run checkRun) check(name string, passed bool, summary string, found []testrun.Test) receipt.Check {
	c := receipt.Check{Name: name, Passed: passed, Summary: summary, Command: run.line, Enforcement: string(run.Enforcement)}
	if report := run.report; report.Runner {
		c.Counts = &receipt.Counts{Passed: report.Count(testrun.Pass), Failed: report.Count(testrun.Fail), Skipped: report.Count(testrun.Skip)}
	}
	for _, t := range found {
		if t.Status == testrun.Fail {
			c.Failures = append(c.Failures, receipt.Failure{Test: words.Line(t.Name, 200), File: t.File, Line: t.Line, Message: mask.Secrets(t.Message)})
		}
	}
	if len(run.flaky) > 0 {
		c.Summary += "; flaky, failing in only one of two runs: " + words.Line(words.List(run.flaky), 200)
	}
	var wrote []string
	for _, f := range run.Discarded {
		wrote = append(wrote, f.Path)
	}
	switch {
	case run.TimedOut:
		c.Passed, c.Summary = false, fmt.Sprintf("stopped after %v", checkTimeLimit)
	case run.ExitCode == commandNotFound && !c.Passed:
		c.Summary += "; a program that it needs is not installed, or not on PATH, and only a person can change the command"
	case len(wrote) > 0 && run.Enforcement == transact.Unsandboxed:
		c.Passed = false
		c.Summary += fmt.Sprintf("; it changed %s, and there is no sandbox to hold that back: restore them, or have git ignore them",
			words.List(wrote))
	case len(wrote) > 0:
		c.Summary += fmt.Sprintf("; its changes to %s were not kept", words.List(wrote))
	}
	if !c.Passed && len(c.Failures) == 0 && run.report.Outcome != testrun.Passed {
		tail := strings.ToValidUTF8(run.output[max(0, len(run.output)-maxOutputBytes):], "")
		c.Output = mask.Secrets(strings.TrimSpace(strings.Join(append([]string{tail}, run.Hints...), "\n")))
	}
	return c
}

// command runs a check that passes by its exit code. If it turns out to run
// tests, they must pass too, and there must be some.
func (x *examiner) command(ctx context.Context, name, line string) error {
	if strings.TrimSpace(line) == "" {
		return nil
	}
	run, err := x.runTests(ctx, name, line, nil)
	if err != nil {
		return err
	}
	report := run.report
	switch {
	case report.Runner && !strings.HasPrefix(name, "build"):
		x.noteRan(run)
		x.add(run.check(name, report.Outcome == testrun.Passed, report.Summary(), slices.Concat(report.Broken, report.Tests)))
	case run.ExitCode == 0:
		x.add(run.check(name, true, "exit code 0", nil))
	default:
		x.add(run.check(name, false, fmt.Sprint("exit code ", run.ExitCode), testrun.Diagnostics(x.site.Workspace.Root, run.output)))
	}
	return nil
}

// tests runs the test commands. All must pass or, if a failure is wanted, one must
// compile and fail.
func (x *examiner) tests(ctx context.Context, want workflow.Check) (err error) {
	checks := x.policy.Config.Verify.Test
	if len(checks) == 0 {
		x.note(receipt.Check{Name: string(want), Summary: "no test command is set: a person must add verify.test to " + config.File})
		return nil
	}
	if want != workflow.Test && len(checks.For(x.changed)) == 0 {
		x.note(receipt.Check{Name: string(want), Summary: "the change touches the paths of no test command; a test must fail"})
		return nil
	}
	first := len(x.Checks)
	for name, line := range x.applicable(string(want), checks) {
		if want == workflow.Test {
			err = x.test(ctx, name, line)
		} else {
			err = x.failingTest(ctx, want, name, line)
		}
		if err != nil {
			return err
		}
	}
	results := x.Checks[first:]
	if want == workflow.Test || !slices.ContainsFunc(results, func(c receipt.Check) bool { return c.Passed && !c.NotRun }) {
		return nil
	}
	for i, c := range results {
		if c.Outcome == string(testrun.Passed) {
			results[i].Passed, results[i].Summary = true, "its tests pass, and another command has the failing one"
		}
	}
	return nil
}

// test runs one test command whose tests must pass.
func (x *examiner) test(ctx context.Context, name, line string) error {
	known, _, err := x.s.knownFailures().Get(line)
	if err != nil {
		return err
	}
	run, err := x.runTests(ctx, name, line, known)
	if err != nil {
		return err
	}
	report := run.report
	x.noteRan(run)
	passed := report.Outcome == testrun.Passed
	summary := report.Summary()
	switch {
	case run.unread():
		passed, summary = true, "exit code 0, but remit cannot read its results, so a person decides; "+junitAdvice
		x.Unread = append(x.Unread, line)
	case report.Outcome == testrun.NoTests && !report.Runner:
		summary += ", as far as remit can tell; " + junitAdvice
	case report.Outcome == testrun.Failed && !run.TimedOut:
		var older string
		if passed, older, err = x.judgeFailures(ctx, run, known); err != nil {
			return err
		}
		summary += older
	}
	c := run.check(name, passed, summary, slices.Concat(report.Broken, report.Tests))
	c.Outcome = string(report.Outcome)
	if c.Passed && report.Count(testrun.Pass) == 0 {
		x.note(c) // nothing shows that the work was tested
	} else {
		x.add(c)
	}
	return x.forgetFixed(run, known)
}

const junitAdvice = "have the runner write JUnit XML to a file in the folder $REMIT_REPORTS"

// noOp matches a command that only prints or exits.
var noOp = lazy.Regexp(`^\s*(?:(?:echo|printf|true|exit|:)(?:\s[^;&|$(\x60\n]*)?(?:;|&&|\n|$)\s*)+$`)

// unread reports whether a command succeeded and may have run tests, in a runner that remit does not know.
func (run checkRun) unread() bool {
	return run.ExitCode == 0 && !run.TimedOut && run.report.Outcome == testrun.NoTests && !run.report.Runner && !noOp().MatchString(run.line)
}

// failingTest runs one test command, of whose tests one must compile and fail.
func (x *examiner) failingTest(ctx context.Context, want workflow.Check, name, line string) error {
	run, err := x.runCheck(ctx, name, line)
	if err != nil {
		return err
	}
	report := run.report
	x.noteRan(run)
	passed := report.Outcome == testrun.Failed
	summary := report.Summary()
	if report.Outcome == testrun.NoTests && !report.Runner {
		summary += ", as far as remit can tell; " + junitAdvice
	}
	switch {
	case report.Outcome == testrun.NotCompiled:
		summary += "; a test must compile before its failure counts, so add a stub for what is missing"
	case !passed:
		summary += "; a test must fail"
	case want == workflow.NewTestFails:
		start, err := x.testsAtStart(ctx, line)
		if err != nil {
			return err
		}
		isNew := func(name string) bool { return !slices.Contains(start.Failed, name) }
		if x.base.Tree == x.now || !slices.ContainsFunc(namesOf(report.Tests, testrun.Fail), isNew) {
			passed = false
			summary += "; these failed before the intent started, so add a test that fails"
		}
	}
	c := run.check(name, passed, summary, slices.Concat(report.Broken, report.Tests))
	c.Outcome = string(report.Outcome)
	x.add(c)
	return nil
}

// noteRan remembers which tests a command ran, to compare with the intent's start.
func (x *examiner) noteRan(run checkRun) {
	if x.ran == nil {
		x.ran, x.runs, x.took = map[string][]string{}, map[string]testrun.Report{}, map[string]time.Duration{}
	}
	x.ran[run.line] = namesOf(run.report.Tests, testrun.Pass, testrun.Fail)
	x.runs[run.line], x.took[run.line] = run.report, run.Duration
}

func namesOf(tests []testrun.Test, statuses ...testrun.Status) []string {
	var names []string
	for _, t := range tests {
		if slices.Contains(statuses, t.Status) {
			names = append(names, t.Name)
		}
	}
	return names
}
