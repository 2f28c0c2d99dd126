package testrun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The real runners are tested in package e2e. These are the results that are awkward to produce there.
var resultCases = []struct {
	name    string
	run     Run
	outcome Outcome
	fault   Test // the first test that failed, or the first that is broken
}{
	{name: "exit 0 and silence", run: Run{Output: "all good\n"}, outcome: NoTests},
	{name: "no such runner", run: Run{ExitCode: 127, Output: "sh: jest: not found\n"}, outcome: Errored},
	{name: "only skips", run: Run{Output: "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nok  \tm\t0.1s\n"}, outcome: NoTests},
	{name: "a later step fails", run: Run{ExitCode: 2, Output: "=== RUN   TestA\nhi--- PASS: TestA (0.00s)\nok  \tm\t0.1s\n"}, outcome: Errored},
	{name: "a package dies before its tests, behind a pipe", run: Run{Output: "=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \tm\t0.1s\npanic: in init\nFAIL\tm/b\t0.1s\n"}, outcome: Errored},
	{
		"a hidden exit code", Run{Output: "=== RUN   TestA\n    a_test.go:4: no\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm\t0.1s\n"},
		Failed, Test{"m", "TestA", Fail, "a_test.go", 4, "no"},
	},
	{
		"a panic", Run{ExitCode: 1, Output: "=== RUN   TestA\n--- FAIL: TestA (0.00s)\npanic: todo\n\ngoroutine 7:\ntesting.tRunner()\n\t/go/src/testing/testing.go:19 +0x2\nm.A()\n\tROOT/a.go:3 +0x1\nFAIL\tm\t0.1s\n"},
		Failed, Test{"m", "TestA", Fail, "a.go", 3, "panic: todo"},
	},
	{
		"a panic under -trimpath", Run{ExitCode: 1, Output: "=== RUN   TestA\n--- FAIL: TestA (0.00s)\npanic: todo\n\ttesting/testing.go:19 +0x2\n\truntime/panic.go:8 +0x2\n\ta.go:3 +0x1\nFAIL\tm\t0.1s\n"},
		Failed, Test{"m", "TestA", Fail, "a.go", 3, "panic: todo"},
	},
	{
		"an exit inside a test", Run{ExitCode: 1, Output: "=== RUN   TestA\nFAIL\tm\t0.1s\n"},
		Failed, Test{"m", "TestA", Fail, "", 0, "the test did not finish"},
	},
	{
		"tsc before the tests", Run{ExitCode: 2, Output: "src/a.ts(3,7): error TS2304: Cannot find name 'x'.\n"},
		NotCompiled, Test{"", "", Fail, "src/a.ts", 3, "TS2304: Cannot find name 'x'."},
	},
	{
		"a JUnit report that was not kept", Run{ExitCode: 1, Written: map[string][]byte{"pom.xml": []byte("<a"), "out.xml": []byte(
			"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase classname='Cart' name='caf\xe9'><error message='\x1b[31mboom'>at shop.Cart.total(Cart.java:12)</error></testcase></testsuite>")}},
		Failed, Test{"Cart", "café", Fail, "Cart.java", 12, "boom"},
	},
	{name: "JUnit on standard output", run: Run{Output: "> test\n<testsuites><testcase name='a'/></testsuites>\nbye"}, outcome: Passed},
	{
		"unittest", Run{ExitCode: 1, Output: ".Fs\n" + strings.Repeat("=", 70) + "\nFAIL: test_a (t.Case.test_a)\n" + strings.Repeat("-", 70) +
			"\nTraceback (most recent call last):\n  File \"ROOT/t.py\", line 5, in test_a\n    self.assertEqual(1, 2)\nAssertionError: 1 != 2\n\n" +
			strings.Repeat("-", 70) + "\nRan 3 tests in 0.001s\n\nFAILED (failures=1, skipped=1)\n"},
		Failed, Test{"t.Case.test_a", "test_a", Fail, "t.py", 5, "AssertionError: 1 != 2"},
	},
	{name: "unittest, all skipped", run: Run{Output: "s\nRan 1 test in 0.0s\n\nOK (skipped=1)\n"}, outcome: NoTests},
	{name: "unittest passes", run: Run{Output: ".s\nRan 2 tests in 0.0s\n\nOK (skipped=1)\n"}, outcome: Passed},
	{
		"cargo", Run{ExitCode: 101, Output: "running 1 test\ntest a::b ... FAILED\n\n---- a::b stdout ----\n\nthread 'a::b' (7) panicked at src/lib.rs:9:5:\nno\nnote: run with\n\ntest result: FAILED. 0 passed\n"},
		Failed, Test{"", "a::b", Fail, "src/lib.rs", 9, "no"},
	},
	{
		"TAP from tape", Run{ExitCode: 1, Output: "# cart\n# adds\nok 1 is equal\nnot ok 2 is truthy\nok 3 is equal\n\n1..3\n# tests 3\n# pass  2\n# fail  1\n"},
		Failed, Test{"", "adds", Fail, "", 0, "is truthy"},
	},
	{
		"javac after the name of Gradle's task", Run{ExitCode: 1, Output: ":compileTestJavaROOT/A.java:1: error: cannot find symbol\n"},
		NotCompiled, Test{"", "", Fail, "A.java", 1, "cannot find symbol"},
	},
	{name: "TAP from bats", run: Run{Output: "1..2\nok 1 adds\nok 2 later # skip\n"}, outcome: Passed},
}

func newProbe(t *testing.T) *Probe {
	t.Helper()
	p, err := NewProbe(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

func TestOutcomes(t *testing.T) {
	for _, c := range resultCases {
		t.Run(c.name, func(t *testing.T) {
			p := newProbe(t)
			c.run.Output = strings.ReplaceAll(c.run.Output, "ROOT", p.root)
			report, err := p.Read(c.run)
			if err != nil || report.Outcome != c.outcome {
				t.Fatalf("got %+v, %v", report, err)
			}
			if all := slices.Concat(report.Broken, report.Tests); c.fault.Status != "" && all[0] != c.fault {
				t.Errorf("got %+v, want %+v", all[0], c.fault)
			}
		})
	}
}

func TestOnlyFreshReportsCount(t *testing.T) {
	p := newProbe(t)
	file := filepath.Join(p.root, "api", "target", "surefire-reports", "TEST-a.xml")
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(`<testsuite><testcase name="a"/></testsuite>`), 0o644); err != nil {
		t.Fatal(err)
	}
	if report, _ := p.Read(Run{}); report.Outcome != Passed {
		t.Errorf("fresh: %+v", report)
	}
	if err := os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	if report, _ := p.Read(Run{}); report.Outcome != NoTests {
		t.Errorf("left by an earlier run: %+v", report)
	}
}

func TestTruncatedReportIsAnError(t *testing.T) {
	p := newProbe(t)
	if err := os.WriteFile(filepath.Join(p.Dir, "a.xml"), []byte(`<testsuite><testcase name="a"/><testc`), 0o644); err != nil {
		t.Fatal(err)
	}
	if report, err := p.Read(Run{}); err == nil {
		t.Errorf("got %+v", report)
	}
}

func FuzzOutput(f *testing.F) {
	for _, c := range resultCases {
		f.Add(c.run.Output)
	}
	f.Add("1..1\n    not ok 1 - a\n      ---\n      error: '\n      ...\nnot ok 1 - g\n")
	f.Add("▶ g\n  ✖ a (1ms)\n✖ g (1ms)\nℹ tests 1\n✖ failing tests:\ntest at a.js:1:1\n✖ a (1ms)\n  no\n")
	f.Fuzz(func(t *testing.T, output string) {
		report, err := newProbe(t).Read(Run{ExitCode: 1, Output: output})
		if err != nil || report.Outcome == Passed {
			t.Errorf("a command that failed gave %+v, %v", report, err)
		}
	})
}
