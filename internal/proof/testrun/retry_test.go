package testrun

import (
	"strings"
	"testing"
)

// reportOf makes a report from names, each after + if it passed or - if it failed.
func reportOf(results string) Report {
	var r Report
	for word := range strings.FieldsSeq(results) {
		r.Tests = append(r.Tests, Test{Name: word[1:], Status: map[byte]Status{'+': Pass, '-': Fail}[word[0]]})
	}
	r.Outcome = r.judge(0, "")
	return r
}

func TestRetried(t *testing.T) {
	names := func(tests []Test) (all string) {
		for _, t := range tests {
			all += t.Name
		}
		return all
	}
	for _, c := range []struct{ first, second, failed, flaky string }{
		{"-a +b", "-a +b", "a", ""},
		{"-a +b", "+a +b", "", "a"},
		{"-a +b", "+a -b", "", "ab"},
		{"-a -b", "+a -b", "b", "a"},
		{"-a +b", "+b", "a", ""},
		{"-a +b", "+b +c", "a", ""},
		{"-a", "+a -b", "b", "a"},
		{"-a +(unnamed)", "+(unnamed) +(unnamed)", "", "a"},
	} {
		got, flaky := reportOf(c.first).Retried(reportOf(c.second))
		if names(got.Failures()) != c.failed || names(flaky) != c.flaky || (got.Outcome == Passed) != (c.failed == "") {
			t.Errorf("%+v: got %+v, and flaky %v", c, got, flaky)
		}
	}
}
