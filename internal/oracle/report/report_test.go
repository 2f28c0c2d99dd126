package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"remit/internal/oracle"
	"remit/internal/spec/contract"
)

func sample() *oracle.Result {
	return &oracle.Result{
		Summary: "Not passed.",
		Ran:     []*contract.Check{{ID: "pure", Contract: "c", Severity: contract.Error}, {ID: "size", Contract: "c", Severity: contract.Info}},
		Violations: []oracle.Violation{
			{Check: "pure", Contract: "c", Severity: contract.Error, File: "my src/a#1.ts", Line: 2, Message: "imports <db>\x00", Fix: "Remove it.", Fingerprint: "f"},
			{Check: "pure", Contract: "c", Severity: contract.Error, File: "my src/a#1.ts", Line: 9, Message: "again", Fingerprint: "f"},
			{Check: "size", Contract: "c", Severity: contract.Info, File: "b.ts", Message: "long"},
		},
		Skipped: []oracle.Skip{{Check: "lint", Contract: "c", Severity: contract.Error, Reason: "no sandbox"}},
	}
}

func TestTextQuotesTheLineSafely(t *testing.T) {
	var out strings.Builder
	read := func(string) []byte { return []byte("one\r\n\timport db;\x1b[2J\r\n") }
	if err := Text(&out, sample(), read, Style{}); err != nil {
		t.Fatal(err)
	}
	const want = `my src/a#1.ts:2: error: imports <db>\x00 [pure]
     2 | import db;\x1b[2J
    fix: Remove it.

my src/a#1.ts:9: error: again [pure]

b.ts: info: long [size]

skipped: lint (error) could not run: no sandbox
Not passed.
`
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}

func TestSARIF(t *testing.T) {
	var out, compact bytes.Buffer
	read := func(path string) []byte {
		return map[string][]byte{"my src/a#1.ts": []byte(" a\nb\n  \t\tc\n d")}[path]
	}
	if err := SARIF(&out, sample(), read, "1.0"); err != nil {
		t.Fatal(err)
	}
	if err := json.Compact(&compact, out.Bytes()); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"uri":"my%20src/a%231.ts"`, `"remit/v1":"f:my src/a#1.ts:2"`, `"ruleId":"size","level":"note"`,
		`"region":{"startLine":1}`, `"executionSuccessful":false`,
		`{"primaryLocationLineHash":"54703d4cd895b18:1","remit/v1":"f:my src/a#1.ts:1"}`, `{"remit/v1":":b.ts:1"}`,
	} {
		if !strings.Contains(compact.String(), want) {
			t.Errorf("no %s in\n%s", want, &compact)
		}
	}
}

func TestJUnitFailsExactlyWhenTheResultDoes(t *testing.T) {
	for want, result := range map[[3]int]*oracle.Result{
		{3, 1, 1}: sample(),
		{1, 0, 1}: {Summary: "Nothing passes on zero checks."},
		{2, 0, 0}: {Passed: true, Ran: sample().Ran, Violations: sample().Violations[2:]},
	} {
		var out bytes.Buffer
		if err := JUnit(&out, result); err != nil {
			t.Fatal(err)
		}
		var read junitReport
		if err := xml.Unmarshal(out.Bytes(), &read); err != nil {
			t.Fatal(err)
		}
		if s := read.Suite; [3]int{len(s.Cases), s.Failures, s.Errors} != want {
			t.Errorf("want %v tests, failures and errors in\n%s", want, &out)
		}
	}
}

// The expected hashes are those that GitHub's codeql-action gives for these inputs.
func TestLineHashesAreGitHubs(t *testing.T) {
	const end = "c129715d7a2bc9a3:1"
	if got := lineHashes(nil); len(got) != 1 || got[0] != end {
		t.Errorf("an empty file: %q", got)
	}
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		got := lineHashes([]byte(strings.Repeat("Lorem ipsum dolor sit amet."+lineEnd, 10)))
		if len(got) != 11 || got[5] != "a7f2ff13bc495cf2:6" || got[6] != "a7f2ff1481e87703:1" || got[10] != end {
			t.Errorf("with %q: %q", lineEnd, got)
		}
	}
}
