package testrun

import (
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	unittestEnd     = lazy.Regexp(`(?m)^Ran (\d+) tests? in [\d.]+s\r?\n\r?\n(?:OK|FAILED)(.*)`)
	unittestFailure = lazy.Regexp(`(?s)={70}\r?\n(?:FAIL|ERROR): (\S+) \(([^)]*)\).*?-{70}\r?\n(.*?)\r?\n\r?\n`)
	unittestSkipped = lazy.Regexp(`(?:skipped|expected failures)=(\d+)`)
	pythonFrame     = lazy.Regexp(`(?m)^\s*File "(.+)", line (\d+).*\n(?:    .*\n)*`)
)

// maxCounted limits the number of tests that is accepted from a summary line alone.
const maxCounted = 1_000_000

// readUnittest reads the output of Python's unittest and of Django's runner,
// which name the tests that fail and only count the others.
func readUnittest(output string) Report {
	var report Report
	ran, skipped := 0, 0
	for _, m := range unittestEnd().FindAllStringSubmatch(output, -1) {
		ran = min(ran+min(number(m[1]), maxCounted), maxCounted)
		for _, count := range unittestSkipped().FindAllStringSubmatch(m[2], -1) {
			skipped = min(skipped+min(number(count[1]), ran), ran)
		}
	}
	if ran == 0 {
		return report
	}
	for _, m := range unittestFailure().FindAllStringSubmatch(output, -1) {
		t := Test{Suite: m[2], Name: m[1], Status: Fail, Message: m[3]}
		for _, frame := range pythonFrame().FindAllStringSubmatchIndex(m[3], -1) {
			if file := m[3][frame[2]:frame[3]]; t.File == "" && !isLibrary(file) {
				t.File, t.Line = file, number(m[3][frame[4]:frame[5]])
			}
			t.Message = m[3][frame[1]:]
		}
		if strings.Contains(t.Suite, "_FailedTest") {
			report.Broken = append(report.Broken, t)
		} else {
			report.Tests = append(report.Tests, t)
		}
	}
	passed := ran - skipped - len(report.Tests) - len(report.Broken)
	report.Tests = slices.Concat(report.Tests, unnamed(Pass, passed), unnamed(Skip, skipped))
	return report
}

// unnamed returns tests that a runner only counted.
func unnamed(status Status, n int) []Test {
	return slices.Repeat([]Test{{Name: Unnamed, Status: status}}, min(max(n, 0), maxCounted))
}

var (
	phpunitEnd     = lazy.Regexp(`(?m)^(?:OK \((\d+) tests?, |Tests: (\d+), Assertions: \d+(.*))`)
	phpunitCount   = lazy.Regexp(`, (Errors|Failures|Skipped|Incomplete): (\d+)`)
	phpunitList    = lazy.Regexp(`(?ms)^There (?:was 1|were \d+) (?:error|failure)s?:\r?$(.*?)^(?:--|FAILURES!|ERRORS!)\r?$`)
	phpunitFailure = lazy.Regexp(`(?m)^\d+\) (\S+?)::(\w+(?: with data set (?:#\d+|"[^"]*"))?).*$`)
)

// readPHPUnit reads the output of PHPUnit, which names the tests that fail, except
// with --testdox, and only counts the others.
func readPHPUnit(output string) Report {
	var report Report
	if !strings.Contains(output, " by Sebastian Bergmann") {
		return report
	}
	for _, list := range phpunitList().FindAllStringSubmatch(output, -1) {
		details := phpunitFailure().Split(list[1], -1)
		for i, m := range phpunitFailure().FindAllStringSubmatch(list[1], -1) {
			t := Test{Suite: m[1], Name: m[2], Status: Fail, Message: details[i+1]}
			t.locate(t.Message)
			report.Tests = append(report.Tests, t)
		}
	}
	ran, failed, skipped := 0, 0, 0
	for _, m := range phpunitEnd().FindAllStringSubmatch(output, -1) {
		ran += min(number(m[1]+m[2]), maxCounted)
		for _, count := range phpunitCount().FindAllStringSubmatch(m[3], -1) {
			if n := min(number(count[2]), maxCounted); count[1] == "Errors" || count[1] == "Failures" {
				failed += n
			} else {
				skipped += n
			}
		}
	}
	report.Tests = slices.Concat(report.Tests, unnamed(Fail, failed-len(report.Tests)), unnamed(Pass, ran-failed-skipped), unnamed(Skip, skipped))
	return report
}

var (
	ctestResult = lazy.Regexp(`(?m)^ *\d+/\d+ Test +#\d+: (.+?) \.+ *(?:\*\*\*)?(\S.*?) +[\d.]+ sec\r?$`)
	ctestNext   = lazy.Regexp(`(?m)^ +Start +\d+: |^\d+% tests passed`)
)

// readCTest reads the output of ctest.
func readCTest(output string) Report {
	var report Report
	if !strings.Contains(output, "% tests passed") {
		return report
	}
	printed := ctestResult().Split(output, -1)
	for i, m := range ctestResult().FindAllStringSubmatch(output, -1) {
		t := Test{Name: m[1], Status: Pass}
		if m[2] == "Skipped" || m[2] == "Not Run (Disabled)" {
			t.Status = Skip
		} else if m[2] != "Passed" {
			t.Status, t.Message = Fail, m[2]+ctestNext().Split(printed[i+1], 2)[0]
			t.locate(t.Message)
		}
		report.Tests = append(report.Tests, t)
	}
	return report
}

var loadError = lazy.Regexp(`(?s)(?:An error occurred while loading (\S+)\.\r?\n(.*?)\n# |Exception during run: (.*))`)

// loadErrors finds the files that RSpec or Mocha could not load.
func loadErrors(output string) (found []Test) {
	if !strings.Contains(output, "An error occurred while loading ") && !strings.Contains(output, "Exception during run: ") {
		return nil
	}
	for _, m := range loadError().FindAllStringSubmatch(output, -1) {
		t := Test{Status: Fail, File: m[1], Message: m[2] + m[3]}
		t.locate(m[3])
		found = append(found, t)
	}
	return found
}
