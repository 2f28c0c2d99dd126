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
	passed := max(ran-skipped-len(report.Tests)-len(report.Broken), 0)
	report.Tests = slices.Concat(report.Tests, slices.Repeat([]Test{{Name: Unnamed, Status: Pass}}, passed), slices.Repeat([]Test{{Name: Unnamed, Status: Skip}}, skipped))
	return report
}

var (
	cargoResult  = lazy.Regexp(`(?m)^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (ok|FAILED|ignored)`)
	cargoPanic   = lazy.Regexp(`(?s)thread '([^']+)'[^\n]* panicked at ([^\n]+?):(\d+):\d+:\n(.*?)\n(?:note: |\n|stack backtrace)`)
	cargoCompile = lazy.Regexp(`(?m)^error(?:\[\w+\])?: (.+)\n\s+--> (.+):(\d+):\d+`)
)

// readCargo reads the output of cargo test.
func readCargo(output string) Report {
	var report Report
	if strings.Contains(output, "error: could not compile") {
		for _, m := range cargoCompile().FindAllStringSubmatch(output, -1) {
			report.Broken = append(report.Broken, Test{Status: Fail, File: m[2], Line: number(m[3]), Message: m[1]})
		}
	}
	if !strings.Contains(output, "\ntest result: ") {
		return report
	}
	panics := map[string]Test{}
	for _, m := range cargoPanic().FindAllStringSubmatch(output, -1) {
		panics[m[1]] = Test{File: m[2], Line: number(m[3]), Message: m[4]}
	}
	for _, m := range cargoResult().FindAllStringSubmatch(output, -1) {
		t := panics[m[1]]
		t.Name, t.Status = m[1], map[string]Status{"ok": Pass, "FAILED": Fail, "ignored": Skip}[m[2]]
		report.Tests = append(report.Tests, t)
	}
	return report
}
