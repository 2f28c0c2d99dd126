package evidence

import (
	"bytes"
	"context"
	"slices"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/testcode"
	"remit/internal/proof/testrun"
	"remit/internal/text/lazy"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
)

// These say how a test ends on other content.
const (
	passed      = string(testrun.Passed)
	failed      = string(testrun.Failed)
	notCompiled = string(testrun.NotCompiled)
	unknown     = "unknown"
)

// compareWithOld runs the new tests on the old code, and the old tests on the new code.
func (m *measurer) compareWithOld(ctx context.Context) {
	if len(m.Tests) == 0 || len(m.Input.Files) == 0 {
		return
	}
	oldCode := map[string][]byte{}
	rewritten := false
	for _, f := range m.Input.Files {
		switch {
		case testcode.IsTest(f.Path):
			rewritten = rewritten || losesLines(f.Before, f.After)
		case f.Before != nil && changesInlineTests(f):
			grafted, ok := testcode.Graft(f.Before, f.After)
			if !ok {
				m.unmeasured("old_tests", "the tests in "+f.Path+" cannot be taken apart from its code")
				return
			}
			_, before := testcode.Split(f.Before)
			_, after := testcode.Split(f.After)
			rewritten = rewritten || losesLines(bytes.TrimSpace(before), bytes.TrimSpace(after))
			if code, _ := testcode.Changed(f.Before, f.After); code {
				oldCode[f.Path] = grafted
			}
		case changedcode.IsCode(f.Path):
			oldCode[f.Path] = f.Before
		}
	}
	if m.Rewritten != nil {
		m.OldTests = m.Rewritten.old
	}
	if len(oldCode) == 0 {
		return
	}
	if len(m.oldTests) > 0 {
		m.runNewTests(ctx, oldCode)
	}
	switch {
	case m.OldTests != nil:
	case rewritten:
		m.runOldTests(ctx)
	case len(m.TestsBefore) > 0: // Every line of the old tests has just run.
		m.OldTests = &OldTests{Outcome: passed}
	}
	if m.Mutate && len(m.Gaps()) == 0 {
		m.checkTestsNeedChange(ctx, oldCode)
	}
}

func losesLines(before, after []byte) bool {
	return slices.ContainsFunc(textdiff.Compare(textdiff.Lines(before), textdiff.Lines(after)), func(h textdiff.Hunk) bool { return h.OldEnd > h.Old })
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

// changedInterface matches the errors that stand, in Python and JavaScript, for a test that no longer compiles.
var changedInterface = lazy.Regexp(`\b(Name|Attribute|Import|ModuleNotFound|Reference|Type)Error\b|is not (a function|a constructor|defined)`)

func (m *measurer) runOldTests(ctx context.Context) {
	// A changed helper or fixture can affect any test, so all of them run.
	result, err := m.baseline(ctx, setup{oldTests: true})
	if err != nil {
		m.unmeasured("old_tests", err.Error())
		return
	}
	switch names := newFailures(result.Tests, m.Tests); {
	case result.Broken:
		m.OldTests = &OldTests{Outcome: notCompiled}
	case len(names) > 0:
		m.OldTests = &OldTests{Outcome: failed}
		for _, name := range names[:min(len(names), maxListed)] {
			m.OldTests.Failed = append(m.OldTests.Failed, words.Line(name, 200))
		}
		for _, t := range result.Tests {
			if t.Status == testrun.Fail && slices.Contains(names, t.Name) && !changedInterface().MatchString(t.Message) {
				m.OldTests.Contradicted = append(m.OldTests.Contradicted, words.Line(t.Name, 200))
			}
		}
	case result.usable():
		m.OldTests = &OldTests{Outcome: passed}
	default:
		m.unmeasured("old_tests", "they did not run to their end")
	}
}
