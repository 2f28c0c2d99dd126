package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"remit/internal/oracle"
	"remit/internal/spec/contract"
)

type (
	junitReport struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string       `xml:"name,attr"`
		Tests    int          `xml:"tests,attr"`
		Failures int          `xml:"failures,attr"`
		Errors   int          `xml:"errors,attr"`
		Skipped  int          `xml:"skipped,attr"`
		Cases    []*junitCase `xml:"testcase"`
		Out      string       `xml:"system-out,omitempty"`
	}
	junitCase struct {
		Contract string      `xml:"classname,attr"`
		Check    string      `xml:"name,attr"`
		Failure  *junitFault `xml:"failure"`
		Error    *junitFault `xml:"error"`
		Skipped  *junitFault `xml:"skipped"`
		Out      string      `xml:"system-out,omitempty"`
	}
	junitFault struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// JUnit writes the result with a test case for each check. The report has a
// failure or an error exactly when the result has not passed.
func JUnit(w io.Writer, r *oracle.Result) error {
	suite := junitSuite{Name: "remit check", Out: strings.Join(r.Warnings, "\n")}
	for _, c := range r.Ran {
		suite.find(c.Contract, c.ID)
	}
	for _, v := range r.Violations {
		if c := suite.find(v.Contract, v.Check); v.Severity == contract.Error {
			note(&c.Failure, &suite.Failures, v.String())
		} else {
			c.Out += v.String() + "\n"
		}
	}
	for _, s := range r.Skipped {
		if c := suite.find(s.Contract, s.Check); s.Severity == contract.Error {
			note(&c.Error, &suite.Errors, s.String())
		} else {
			note(&c.Skipped, &suite.Skipped, s.String())
		}
	}
	if !r.Passed && suite.Failures+suite.Errors == 0 {
		note(&suite.find("remit", "contracts").Error, &suite.Errors, r.Summary)
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(junitReport{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func (s *junitSuite) find(contract, check string) *junitCase {
	i := slices.IndexFunc(s.Cases, func(c *junitCase) bool { return c.Contract == contract && c.Check == check })
	if i < 0 {
		i = len(s.Cases)
		s.Cases = append(s.Cases, &junitCase{Contract: contract, Check: check})
	}
	return s.Cases[i]
}

// note adds a line to a case's fault, and counts the fault once.
func note(fault **junitFault, count *int, line string) {
	if *fault == nil {
		*fault = &junitFault{Message: line}
		*count++
	}
	(*fault).Text += line + "\n"
}
