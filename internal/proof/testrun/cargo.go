package testrun

import (
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	cargoResult   = lazy.Regexp(`(?m)^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (ok|FAILED|ignored)`)
	cargoTotals   = lazy.Regexp(`(?m)^test result: \w+\. (\d+) passed; \d+ failed; (\d+) ignored`)
	cargoFailures = lazy.Regexp(`(?m)^failures:\r?\n((?:    \S.*\n)+)`)
	cargoPanic    = lazy.Regexp(`(?s)thread '([^']+)'[^\n]* panicked at ([^\n]+?):(\d+):\d+:\n(.*?)\n *(?:note: |\n|stack backtrace)`)
	cargoCompile  = lazy.Regexp(`(?m)^error(?:\[\w+\])?: (.+)\n\s+--> (.+):(\d+):\d+`)

	nextestResult = lazy.Regexp(`(?m)^ *(?:TRY \d+ )?(PASS|LEAK|FLAKY \S+|SKIP|FAIL|FAIL \+ LEAK|LEAK-FAIL|XFAIL|TIMEOUT|TMT|ABORT|SIG[A-Z]+) \[[^\]]*\] (?:\([^)]*\) )?(\S+) +(\S.*?)\r?$`)
	nextestTotals = lazy.Regexp(`(?m)^ *Summary \[[^\]]*\] [\d/]+ tests? run: (\d+) passed.*?(\d+) skipped`)
)

// readCargo reads the output of cargo test and of cargo nextest.
func readCargo(output string) Report {
	var report Report
	if strings.Contains(output, "error: could not compile") {
		for _, m := range cargoCompile().FindAllStringSubmatch(output, -1) {
			report.Broken = append(report.Broken, Test{Status: Fail, File: m[2], Line: number(m[3]), Message: m[1]})
		}
	}
	if strings.Contains(output, "\ntest result: ") {
		report.Tests = readLibtest(output)
	}
	if strings.Contains(output, " Summary [") {
		report.Tests = append(report.Tests, readNextest(output)...)
	}
	if report.Count(Fail) == 0 {
		return report
	}
	for _, m := range cargoPanic().FindAllStringSubmatch(output, -1) {
		for i, t := range report.Tests {
			if t.Name == m[1] && t.Status == Fail {
				report.Tests[i] = Test{Suite: t.Suite, Name: t.Name, Status: Fail, File: m[2], Line: number(m[3]), Message: m[4]}
			}
		}
	}
	return report
}

// readLibtest reads cargo test, which with -q names only the tests that fail.
func readLibtest(output string) (tests []Test) {
	for _, m := range cargoResult().FindAllStringSubmatch(output, -1) {
		tests = append(tests, Test{Name: m[1], Status: map[string]Status{"ok": Pass, "FAILED": Fail, "ignored": Skip}[m[2]]})
	}
	for _, m := range cargoFailures().FindAllStringSubmatch(output, -1) {
		for line := range strings.Lines(m[1]) {
			name, _, _ := strings.Cut(strings.TrimSpace(line), " (line ")
			if failed := (Test{Name: name, Status: Fail}); !slices.Contains(tests, failed) {
				tests = append(tests, failed)
			}
		}
	}
	return withCounted(tests, cargoTotals().FindAllStringSubmatch(output, -1))
}

// readNextest reads nextest's status lines. A test has one for each try, and another
// in the summary if it failed, so the last one counts.
func readNextest(output string) (tests []Test) {
	position := map[string]int{}
	for _, m := range nextestResult().FindAllStringSubmatch(output, -1) {
		t := Test{Suite: m[2], Name: m[3], Status: Fail, Message: m[1]}
		if m[1] == "PASS" || m[1] == "LEAK" || strings.HasPrefix(m[1], "FLAKY") {
			t.Status, t.Message = Pass, ""
		} else if m[1] == "SKIP" {
			t.Status, t.Message = Skip, ""
		}
		if i, seen := position[t.ID()]; seen {
			tests[i] = t
		} else {
			position[t.ID()] = len(tests)
			tests = append(tests, t)
		}
	}
	return withCounted(tests, nextestTotals().FindAllStringSubmatch(output, -1))
}

// withCounted adds the tests that a runner counted and did not name. Each match of a
// summary line holds the number that passed, then the number that were skipped.
func withCounted(named []Test, totals [][]string) []Test {
	passed, skipped := 0, 0
	for _, m := range totals {
		passed += min(number(m[1]), maxCounted)
		skipped += min(number(m[2]), maxCounted)
	}
	report := Report{Tests: named}
	return slices.Concat(named, unnamed(Pass, passed-report.Count(Pass)), unnamed(Skip, skipped-report.Count(Skip)))
}
