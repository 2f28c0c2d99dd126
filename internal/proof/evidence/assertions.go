package evidence

import (
	"context"
	"slices"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/testcode"
	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// suite is the names of the tests in some files, and how often each assertion or row of data occurs in them.
type suite struct {
	tests  map[string]bool
	claims map[string]int
}

// onlyRuns matches the names of Go's tests that need no assertion.
var onlyRuns = lazy.Regexp(`^(Fuzz|Example|Benchmark)`)

// readTests finds out whether the change adds an assertion, and if not, whether it adds a test all the same, or takes
// assertions out while it adds logic. A test file that remit cannot parse, such as one of expected output, is taken to assert something.
func (m *measurer) readTests(ctx context.Context) {
	before, after := suite{map[string]bool{}, map[string]int{}}, suite{map[string]bool{}, map[string]int{}}
	for _, f := range m.Input.Files {
		if !testcode.IsTest(f.Path) && !testcode.HasInlineTests(f.Path) {
			continue
		}
		if !before.read(ctx, f.Path, f.Before) || !after.read(ctx, f.Path, f.After) {
			m.addsAssertion = true
		}
	}
	m.addsAssertion = m.addsAssertion || gains(before.claims, after.claims)
	addsLogic := slices.ContainsFunc(m.Sources, func(s changedcode.Source) bool {
		return slices.ContainsFunc(s.Statements, func(statement changedcode.Statement) bool { return statement.NewLogic })
	})
	m.AssertsNothing = !m.addsAssertion && (len(after.tests) > len(before.tests) || addsLogic && gains(after.claims, before.claims))
}

func (s suite) read(ctx context.Context, file string, src []byte) (ok bool) {
	if src == nil {
		return true
	}
	if syntax.For(file) == "" {
		return false
	}
	read, err := testcode.Read(ctx, file, src)
	if err != nil {
		return false
	}
	for _, t := range read.Tests {
		if !onlyRuns().MatchString(t.Name) {
			s.tests[file+" "+t.Name] = true
		}
	}
	for _, t := range slices.Concat(read.Tests, read.Helpers, []testcode.Test{{Claims: read.Data}}) {
		for _, c := range t.Claims {
			s.claims[c.Key]++
		}
	}
	return true
}

func gains(before, after map[string]int) bool {
	for key, times := range after {
		if times > before[key] {
			return true
		}
	}
	return false
}

// needsTest reports whether some test must fail without a statement. Only tests can show that a change is a refactoring,
// so one that comes with no assertion is not taken for one, unless it only renames.
func (m *measurer) needsTest(s changedcode.Statement) bool {
	return s.NewLogic || !m.addsAssertion && !s.Renamed
}
