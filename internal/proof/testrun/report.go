// Package testrun learns what happened to each test when a user's own test
// command ran. That command may be `npm test` or `make test`, so it is never
// rewritten: a [Probe] asks the runners for details through the environment,
// and afterwards reads whatever reports and output they left.
package testrun

import (
	"fmt"
	"path/filepath"
	"strings"

	"remit/internal/text/words"
)

// Status is how one test ended.
type Status string

// The ways in which a test ends.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	Skip Status = "skip"
)

// Outcome is how a whole run ended.
type Outcome string

// The ways in which a run ends. Only Passed is a pass.
const (
	Passed      Outcome = "passed"
	Failed      Outcome = "failed"           // a test ran and failed
	NotCompiled Outcome = "does_not_compile" // code could not be compiled, imported or collected
	NoTests     Outcome = "no_tests"         // nothing shows that a test ran
	Errored     Outcome = "errored"          // the command failed, but no test did
)

// Placeholder names for results that have none.
const (
	Unnamed = "(unnamed)"             // a test that its runner only counted
	Hook    = "(set-up or tear-down)" // a failure outside any test
)

// Test is one test, or one place where code did not compile.
type Test struct {
	Suite   string // the package, file or class, as the runner names it
	Name    string
	Status  Status
	File    string // relative to the root, if the runner reports it
	Line    int
	Message string
}

// Report is what a run showed.
type Report struct {
	Outcome Outcome
	Tests   []Test
	Broken  []Test // what did not compile or load
	Runner  bool   // a test runner was seen, even if it ran no test

	saidFailed bool // a runner reported failure, whether or not a test failed
}

// Count returns the number of tests that ended in a status.
func (r Report) Count(status Status) int {
	n := 0
	for _, t := range r.Tests {
		if t.Status == status {
			n++
		}
	}
	return n
}

// Summary says in a few words how the run ended.
func (r Report) Summary() string {
	counts := fmt.Sprintf("%d passed, %d failed, %d skipped", r.Count(Pass), r.Count(Fail), r.Count(Skip))
	switch r.Outcome {
	case NotCompiled:
		return "the code does not compile or load"
	case NoTests:
		if n := r.Count(Skip); n > 0 {
			return fmt.Sprintf("no test ran: %d skipped", n)
		}
		return "no test ran"
	case Errored:
		return "the command failed, though no test did: " + counts
	}
	return counts
}

func (r *Report) add(other Report) {
	r.Tests = append(r.Tests, other.Tests...)
	r.Broken = append(r.Broken, other.Broken...)
	r.saidFailed = r.saidFailed || other.saidFailed
}

// pytestFoundNothing is pytest's exit code when it collects no test.
const pytestFoundNothing = 5

func (r Report) judge(exitCode int, output string) Outcome {
	switch {
	case len(r.Broken) > 0:
		return NotCompiled
	case r.Count(Fail) > 0:
		return Failed // even if `|| true` hid it from the exit code
	case r.Count(Pass) == 0 && (exitCode == 0 || exitCode == pytestFoundNothing || saysNoTests(output)):
		return NoTests
	case exitCode != 0 || r.saidFailed:
		return Errored
	}
	return Passed
}

func saysNoTests(output string) bool {
	for _, phrase := range []string{"No tests found", "No test files found", "no tests ran", "Could not find '", "must contain at least one test", "No test suite found", "NO TESTS RAN", "error: no tests to run", "No tests executed!"} {
		if strings.Contains(output, phrase) {
			return true
		}
	}
	return false
}

const (
	maxMessageLines = 12
	maxMessageBytes = 800
)

// tidy makes a test's paths relative to the root and its message short.
func (t Test) tidy(roots []string) Test {
	t.File = strings.TrimPrefix(t.File, "file://")
	t.Message = StripColour(t.Message)
	for _, root := range roots {
		root += string(filepath.Separator)
		t.File, t.Suite = strings.TrimPrefix(t.File, root), strings.TrimPrefix(t.Suite, root)
		t.Name = strings.ReplaceAll(t.Name, root, "")
		t.Message = strings.NewReplacer("file://"+root, "", root, "").Replace(t.Message)
	}
	t.File = strings.TrimPrefix(filepath.ToSlash(t.File), "./")
	var kept []string
	for line := range strings.Lines(t.Message) {
		if text := strings.TrimSpace(line); text != "" && !isFrame(text) && len(kept) < maxMessageLines {
			kept = append(kept, strings.TrimRight(line, " \t\r\n"))
		}
	}
	t.Message = words.Clip(strings.TrimSpace(strings.Join(kept, "\n")), maxMessageBytes)
	return t
}
