package testrun

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// readXML reads a JUnit report, or the TRX report of dotnet test. Any other
// XML holds no tests.
func readXML(data []byte) (Report, error) {
	// Runners copy colour codes into their reports, though XML forbids them.
	decoder := xml.NewDecoder(strings.NewReader(StripColour(string(bytes.TrimPrefix(data, []byte("\ufeff"))))))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	var report Report
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return report, nil
		} else if err != nil {
			return Report{}, err
		}
		start, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		switch start.Name.Local {
		case "testcase":
			var c junitCase
			err = decoder.DecodeElement(&c, &start)
			report.add(c.report())
		case "UnitTestResult":
			var r trxResult
			err = decoder.DecodeElement(&r, &start)
			report.Tests = append(report.Tests, r.test())
		}
		if err != nil {
			return Report{}, err
		}
	}
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Line     string         `xml:"line,attr"`
	Status   string         `xml:"status,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Skipped  []junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c junitCase) report() Report {
	t := Test{Suite: c.Class, Name: c.Name, Status: Pass, File: c.File, Line: number(c.Line)}
	problems := slices.Concat(c.Failures, c.Errors)
	if len(problems) == 0 {
		if len(c.Skipped) > 0 || slices.Contains([]string{"notrun", "skipped", "disabled"}, c.Status) {
			t.Status = Skip
		}
		return Report{Tests: []Test{t}}
	}
	p := problems[0]
	t.Status, t.Message = Fail, cmp.Or(p.Message, p.Text)
	t.locate(p.Text)
	if p.Message != "collection failure" { // pytest's words for a module that it cannot import
		return Report{Tests: []Test{t}}
	}
	t.Message = ""
	for line := range strings.Lines(p.Text) {
		if cause, ok := strings.CutPrefix(line, "E   "); ok {
			t.Message += cause
		}
	}
	t.Message = cmp.Or(t.Message, p.Text)
	return Report{Broken: []Test{t}}
}

type trxResult struct {
	Name    string `xml:"testName,attr"`
	Outcome string `xml:"outcome,attr"`
	Message string `xml:"Output>ErrorInfo>Message"`
	Stack   string `xml:"Output>ErrorInfo>StackTrace"`
}

func (r trxResult) test() Test {
	switch r.Outcome {
	case "Passed":
		return Test{Name: r.Name, Status: Pass}
	case "NotExecuted", "Inconclusive", "NotRunnable", "Pending":
		return Test{Name: r.Name, Status: Skip}
	}
	t := Test{Name: r.Name, Status: Fail, Message: r.Message}
	t.locate(r.Stack)
	return t
}
