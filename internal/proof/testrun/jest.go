package testrun

import (
	"encoding/json"
	"slices"
	"strings"
)

// readJest reads Jest's JSON report, whose format Vitest shares.
func readJest(data []byte) (Report, error) {
	var file struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				AncestorTitles, FailureMessages []string
				Title, Status                   string
				Location                        struct{ Line int }
			}
		}
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return Report{}, err
	}
	var report Report
	for _, suite := range file.TestResults {
		explained := false
		for _, a := range suite.AssertionResults {
			groups := slices.DeleteFunc(a.AncestorTitles, func(title string) bool { return title == "" }) // Vitest 1 lists an empty one
			t := Test{Suite: suite.Name, Name: strings.Join(append(groups, a.Title), " › "), Status: Skip, File: suite.Name, Line: a.Location.Line}
			switch a.Status {
			case "passed":
				t.Status = Pass
			case "failed":
				t.Status, t.Message, explained = Fail, strings.Join(a.FailureMessages, "\n"), true
				t.locate(t.Message)
			}
			report.Tests = append(report.Tests, t)
		}
		if suite.Status != "failed" || explained || saysNoTests(suite.Message) {
			continue
		}
		t := Test{Suite: suite.Name, Status: Fail, File: suite.Name, Message: strings.Replace(suite.Message, "● Test suite failed to run", "", 1)}
		t.locate(suite.Message)
		if len(suite.AssertionResults) == 0 {
			report.Broken = append(report.Broken, t)
		} else {
			t.Name = Hook
			report.Tests = append(report.Tests, t)
		}
	}
	return report, nil
}
