package completion

import (
	"context"
	"path"
	"slices"
	"strings"

	"remit/governance/internal/jobs"
	"remit/internal/command/sandbox"
	"remit/internal/command/transact"
	"remit/internal/proof/testrun"
)

// earlyStart is a run of the starting state's tests that goes on beside the checks, so that a completion does not take
// as long as two runs of the suite. It has a sandbox and a network of its own, so the two cannot meet on a port or in a
// database, and the lowest priority.
type earlyStart struct {
	done    chan struct{}
	reports map[string]testrun.Report // of the commands whose tests all passed
}

// beginStartEarly starts an earlyStart where it is needed and safe. The caller must call stop.
func (x *examiner) beginStartEarly(ctx context.Context) (stop func()) {
	changed, err := x.store.Changed(ctx, x.base.Tree, x.now)
	verify := x.policy.Config.Verify
	lines := slices.DeleteFunc(verify.Test.For(changed).Commands(), x.startIsKnown)
	if err != nil || len(changed) == 0 || len(lines) == 0 || !x.canRunTwice(ctx) {
		return func() {}
	}
	site, remove, err := x.copyOf(ctx, x.base.Tree)
	if err != nil {
		return func() {} // testsAtStart tries again, and reports the cause
	}
	site.Mode, site.NoNetwork = transact.Required, true
	ctx, cancel := context.WithCancel(jobs.Unseen(ctx))
	early := &earlyStart{done: make(chan struct{}), reports: map[string]testrun.Report{}}
	x.early = early
	go func() {
		defer close(early.done)
		defer remove()
		nice := func(c *sandbox.Command) { c.Args = append([]string{"nice", "-n", "19"}, c.Args...) }
		for _, line := range slices.Concat(verify.Build.For(changed).Commands(), lines) {
			run, err := x.runAt(ctx, site, "", line, nice)
			if err == nil && !run.TimedOut && run.report.Outcome == testrun.Passed && slices.Contains(lines, line) {
				early.reports[line] = run.report
			}
		}
	}()
	return func() {
		cancel()
		<-early.done
		x.early = nil
	}
}

// canRunTwice reports whether two runs of the checks can be kept apart. They cannot if they share what sandbox.writable
// lists, or Gradle's caches, whose locks are handed over through the network.
func (x *examiner) canRunTwice(ctx context.Context) bool {
	now, err := x.store.Reader(ctx, x.now)
	isGradle := func(file string) bool { return strings.HasPrefix(path.Base(file), "build.gradle") }
	return err == nil && len(x.policy.Config.Sandbox.Writable) == 0 && !slices.ContainsFunc(now.Paths(), isGradle) && x.site.Probe(ctx) == nil
}

// keepEarlyResults waits for the early run, and stores what it found. It leaves out a command that skipped a test which
// the checks did not skip, since the lack of a network may be why.
func (x *examiner) keepEarlyResults(ctx context.Context) error {
	if x.early == nil {
		return nil
	}
	defer jobs.ShowCheck(ctx, startCheck, func(int) string { return "" })()
	<-x.early.done
	for line, report := range x.early.reports {
		skippedNow := namesOf(x.runs[line].Tests, testrun.Skip)
		if slices.ContainsFunc(namesOf(report.Tests, testrun.Skip), func(name string) bool { return !slices.Contains(skippedNow, name) }) {
			continue
		}
		if result := x.resultOf(x.base.Tree, line, report); !x.startIsKnown(line) {
			if err := x.s.testRuns().Put(result.Key, result); err != nil {
				return err
			}
		}
	}
	return nil
}
