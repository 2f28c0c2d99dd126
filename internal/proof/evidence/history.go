package evidence

import (
	"context"
	"slices"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/testcode"
	"remit/internal/proof/testrun"
	"remit/internal/text/words"
)

// These say how a test ends on other content.
const (
	passed      = string(testrun.Passed)
	failed      = string(testrun.Failed)
	notCompiled = string(testrun.NotCompiled)
	unknown     = "unknown"
)

// compareWithOld runs the new tests on the old code.
func (m *measurer) compareWithOld(ctx context.Context) {
	if len(m.Tests) == 0 {
		return
	}
	oldCode := map[string][]byte{}
	for _, f := range m.Input.Files {
		switch {
		case f.Before != nil && changesInlineTests(f):
			grafted, ok := testcode.Graft(f.Before, f.After)
			if !ok {
				m.unmeasured("new_tests", "the tests in "+f.Path+" cannot be taken apart from its code")
				return
			}
			if code, _ := testcode.Changed(f.Before, f.After); code {
				oldCode[f.Path] = grafted
			}
		case changedcode.IsCode(f.Path):
			oldCode[f.Path] = f.Before
		}
	}
	if len(oldCode) == 0 {
		return
	}
	if len(m.oldTests) > 0 {
		m.runNewTests(ctx, oldCode)
	}
	if m.Mutate && len(m.Gaps()) == 0 {
		m.checkTestsNeedChange(ctx, oldCode)
	}
}

// checkTestsNeedChange finds out whether the tests pass without a change that needs a test. Mutants cannot show
// this: old tests catch most faults in a line that they run, whatever the line was changed for.
func (m *measurer) checkTestsNeedChange(ctx context.Context, oldCode map[string][]byte) {
	needsTest := slices.ContainsFunc(m.sources, func(s *source) bool { return slices.ContainsFunc(s.Statements, m.needsTest) })
	needed := slices.ContainsFunc(m.NewTests, func(t NewTest) bool { return t.Before == failed || t.Before == notCompiled })
	// If mutants were not tried, the tests may load another copy of the code.
	if !needsTest || needed || m.count(NotTried) > 0 {
		return
	}
	result, err := m.run(ctx, oldCode, setup{build: m.CanBuild}, m.Took)
	if err != nil {
		m.unmeasured("new_tests", err.Error())
	}
	m.PassWithoutChange = result.usable() && len(newFailures(result.Tests, m.Tests)) == 0
}

func (m *measurer) runNewTests(ctx context.Context, oldCode map[string][]byte) {
	if m.TestsBefore == nil {
		m.unmeasured("new_tests", "the tests of the starting state did not run, so the new ones cannot be told from them")
		return
	}
	old := map[string]bool{}
	for _, name := range m.TestsBefore {
		old[name] = true
	}
	added := slices.DeleteFunc(slices.Clone(m.Tests), func(t testrun.Test) bool { return t.Status != testrun.Pass || old[t.Name] })
	if len(added) == 0 {
		return
	}
	result, err := m.run(ctx, oldCode, setup{focused: true}, m.Took)
	if err == nil && !result.Broken && len(result.Tests) == 0 {
		result, err = m.run(ctx, oldCode, setup{}, m.Took)
	}
	if err != nil {
		m.unmeasured("new_tests", err.Error())
	}
	for _, t := range added {
		i := slices.IndexFunc(result.Tests, func(other testrun.Test) bool { return other.Name == t.Name && other.Suite == t.Suite })
		before := unknown
		switch {
		case i >= 0 && result.Tests[i].Status == testrun.Fail:
			before = failed
		case i >= 0 && result.Tests[i].Status == testrun.Pass:
			before = passed
		case i < 0 && result.Broken:
			before = notCompiled
		}
		m.NewTests = append(m.NewTests, NewTest{words.Line(t.Name, 200), before})
	}
}
