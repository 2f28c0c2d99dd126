// Package evidence measures whether a change is tested, and judges the result.
//
// [Measure] has three parts. lines.go sets the tests' coverage against the changed statements. mutants.go puts small
// faults into those statements, to see whether a test fails. history.go runs the new tests on the old code, and the old
// tests on the new code. [Evidence.Gaps] is the rule that `proof: require` applies. [CheckRewrites] uses the same means to
// find out whether rewritten tests check as much as they did. The package starts no program itself: the caller supplies a
// function that runs the tests on other content.
package evidence

import (
	"fmt"
	"slices"
	"strings"

	"remit/internal/text/words"
)

// Evidence is what shows that a change is tested. It holds no source text, so it may go into the ledger.
type Evidence struct {
	ChangedFiles int `json:"changed_files"`
	// ChangedLines counts the lines on which a new or changed statement begins. Those that are
	// in neither LinesRun nor LinesNotRun were not measured.
	ChangedLines int    `json:"changed_lines"`
	LinesRun     int    `json:"lines_run"`
	LinesNotRun  int    `json:"lines_not_run"`
	Files        []File `json:"files,omitempty"`

	NewTests []NewTest `json:"new_tests,omitempty"`
	// AssertsNothing is set if the change adds no assertion, though it adds tests, or adds logic and takes assertions out.
	AssertsNothing bool      `json:"asserts_nothing,omitempty"`
	OldTests       *OldTests `json:"old_tests,omitempty"`
	Mutants        []Mutant  `json:"mutants,omitempty"`
	// PassWithoutChange is set if the change needs a test, and all the tests pass on the old code too.
	PassWithoutChange bool       `json:"pass_without_change,omitempty"`
	RewrittenTests    *Rewritten `json:"rewritten_tests,omitempty"`

	Unmeasured []Unmeasured `json:"unmeasured,omitempty"`
	// Omitted counts the entries of Files and NewTests that were left out to bound the size.
	Omitted int `json:"omitted,omitempty"`
	// Untested is the agent's reason for leaving a gap, which a person must accept.
	Untested string `json:"untested,omitempty"`
}

// File is a file of code that changed. Lines are written as "3-5, 9".
type File struct {
	Path    string `json:"path"`
	Changed string `json:"changed"`
	NotRun  string `json:"not_run,omitempty"`
	// NewLogic has the lines that need a test, if the tests pass without the change.
	NewLogic string `json:"new_logic,omitempty"`
	// Uncalled has the first line of each new function that no test calls.
	Uncalled []int `json:"uncalled_functions,omitempty"`
	// Unknown is set if neither coverage nor a mutant says anything about the file.
	Unknown bool `json:"unknown,omitempty"`
}

// NewTest is a test that did not run before the change.
type NewTest struct {
	Name string `json:"name"`
	// Before is how it ends on the old code: failed, passed, does_not_compile, or unknown.
	Before string `json:"before"`
}

// OldTests is how the tests, as they were before the change, end on the new code.
type OldTests struct {
	Outcome string   `json:"outcome"` // passed, failed, or does_not_compile
	Failed  []string `json:"failed,omitempty"`

	// Contradicted names those that failed on an expectation, and not on a name or a signature that has changed.
	Contradicted []string `json:"-"`
}

// Mutant is a fault that was put into a changed line.
type Mutant struct {
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Change  string  `json:"change"`
	Outcome Outcome `json:"outcome"`
}

// Outcome is what the tests made of a mutant.
type Outcome string

// The outcomes. Only Killed and Survived count for or against a change.
const (
	Killed   Outcome = "killed"   // a test failed, or ran out of time
	Survived Outcome = "survived" // the tests passed
	Invalid  Outcome = "invalid"  // the code did not compile or load
	NotTried Outcome = "not_tried"
)

// Unmeasured is something that could not be measured.
type Unmeasured struct {
	What  string   `json:"what"` // lines, mutants, new_tests, old_tests or generated_code
	Files []string `json:"files,omitempty"`
	Why   string   `json:"why"`
}

const maxListed = 30

func (e *Evidence) unmeasured(what, why string, files ...string) {
	i := slices.IndexFunc(e.Unmeasured, func(u Unmeasured) bool { return u.What == what && u.Why == why })
	if i < 0 {
		e.Unmeasured = append(e.Unmeasured, Unmeasured{what, files, why})
	} else if len(e.Unmeasured[i].Files) < maxListed {
		e.Unmeasured[i].Files = append(e.Unmeasured[i].Files, files...)
	}
}

func (e *Evidence) count(outcome Outcome) int {
	n := 0
	for _, m := range e.Mutants {
		if m.Outcome == outcome {
			n++
		}
	}
	return n
}

// Gap is one reason why a change does not count as tested.
type Gap struct {
	File    string
	Line    int
	Message string
}

// Gaps returns nothing if the change counts as tested. It does unless nothing changed, a new function is never called,
// most changed lines are not run, most mutants survive, the change adds no assertion, no test needs the change, or nothing is
// known about a file. A few lines that no test runs, or a few survivors, are normal in well-tested code.
func (e *Evidence) Gaps() []Gap {
	if e.ChangedFiles == 0 {
		return []Gap{{Message: "nothing in the intent's scope has changed since it started"}}
	}
	gaps := e.lineGaps()
	for _, f := range e.Files {
		if f.NewLogic != "" {
			gaps = append(gaps, Gap{File: f.Path, Message: "the tests pass on the old code too; add one that fails without these lines: " + words.Clip(f.NewLogic, 200) +
				". If they only refactor, add an assertion of what they still do"})
		}
		if !f.Unknown {
			continue
		}
		message := "cannot tell whether a test runs it"
		for _, u := range e.Unmeasured {
			if u.What == "lines" && (u.Files == nil || slices.Contains(u.Files, f.Path)) {
				message += ": " + u.Why
			}
		}
		gaps = append(gaps, Gap{File: f.Path, Message: message})
	}
	if e.AssertsNothing && len(e.Files) > 0 {
		gaps = append(gaps, Gap{Message: "the change adds no assertion; check what the changed code returns or does"})
	}
	// Some mutants crash, which even a test without assertions notices.
	if e.count(Survived) > e.count(Killed) || e.AssertsNothing {
		for _, m := range e.Mutants {
			if m.Outcome == Survived {
				gaps = append(gaps, Gap{m.File, m.Line, "the tests still pass when " + m.Change + "; assert on what this line does"})
			}
		}
	}
	if len(e.Files) == 0 && len(e.Unmeasured) > 0 && e.Unmeasured[0].What == "lines" {
		gaps = append(gaps, Gap{Message: "the change could not be measured: " + e.Unmeasured[0].Why})
	}
	return gaps
}

func (e *Evidence) lineGaps() []Gap {
	var gaps []Gap
	for _, f := range e.Files {
		for _, line := range f.Uncalled {
			gaps = append(gaps, Gap{f.Path, line, "no test calls this new function"})
		}
		if f.NotRun != "" && (e.LinesNotRun > e.LinesRun || len(f.Uncalled) > 0) {
			gaps = append(gaps, Gap{File: f.Path, Message: "no test runs these changed lines: " + words.Clip(f.NotRun, 200)})
		}
	}
	return gaps
}

// Summary says in one line what was measured.
func (e *Evidence) Summary() string {
	var parts []string
	switch measured := e.LinesRun + e.LinesNotRun; {
	case e.ChangedFiles == 0:
		return "nothing was changed"
	case e.ChangedLines == 0 && len(e.Unmeasured) > 0 && e.Unmeasured[0].What == "lines":
		return "the change could not be measured"
	case e.ChangedLines == 0:
		parts = append(parts, "no new or changed code needs a test")
	case measured == 0:
		parts = append(parts, "coverage of "+words.Count(e.ChangedLines, "changed line")+" was not measured")
	case measured < e.ChangedLines:
		parts = append(parts, fmt.Sprintf("the tests ran %d of %d changed lines, and %d were not measured", e.LinesRun, e.ChangedLines, e.ChangedLines-measured))
	default:
		parts = append(parts, fmt.Sprintf("the tests ran %d of %s", e.LinesRun, words.Count(measured, "changed line")))
	}
	if tried := e.count(Killed) + e.count(Survived); tried > 0 {
		parts = append(parts, fmt.Sprintf("they caught %d of %s", e.count(Killed), words.Count(tried, "mutant")))
	}
	known := slices.DeleteFunc(slices.Clone(e.NewTests), func(t NewTest) bool { return t.Before == unknown })
	if all := len(known); all > 0 {
		failing := len(slices.DeleteFunc(known, func(t NewTest) bool { return t.Before == passed }))
		parts = append(parts, fmt.Sprintf("%d of %s did not pass on the old code", failing, words.Count(all, "new test")))
	}
	if e.AssertsNothing {
		parts = append(parts, "the change adds no assertion")
	}
	if e.PassWithoutChange {
		parts = append(parts, "the tests pass without the change")
	}
	if r := e.RewrittenTests; r != nil && r.Cleared {
		parts = append(parts, "the rewritten tests catch what the old ones did, in "+words.Count(r.Caught, "mutant"))
	}
	if e.OldTests != nil && e.OldTests.Outcome != passed {
		parts = append(parts, "the old tests do not pass on the new code")
	}
	return strings.Join(parts, "; ")
}

// Details returns what a person should know beyond the summary, a line for each thing.
func (e *Evidence) Details() []string {
	var lines []string
	for _, f := range e.Files {
		if f.NotRun != "" {
			lines = append(lines, "not run: "+f.Path+":"+f.NotRun)
		}
	}
	for _, m := range e.Mutants {
		if m.Outcome == Survived {
			lines = append(lines, fmt.Sprintf("mutant survived: %s:%d: %s", m.File, m.Line, m.Change))
		}
	}
	if e.OldTests != nil && len(e.OldTests.Failed) > 0 {
		lines = append(lines, "old tests that fail on the new code: "+words.List(e.OldTests.Failed))
	}
	if r := e.RewrittenTests; r != nil && r.Cleared {
		lines = append(lines, "rewritten or removed, with no loss found: "+words.List(r.Tests))
	} else if r != nil && (e.OldTests == nil || len(e.OldTests.Failed) == 0) {
		lines = append(lines, "rewritten tests: "+r.Why)
	}
	for _, u := range e.Unmeasured {
		what := strings.ReplaceAll(u.What, "_", " ")
		if len(u.Files) > 0 {
			what += " of " + words.List(u.Files)
		}
		lines = append(lines, "not measured: "+what+": "+u.Why)
	}
	if e.Untested != "" {
		lines = append(lines, "left untested because: "+e.Untested)
	}
	return lines
}
