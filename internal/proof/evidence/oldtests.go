package evidence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/testcode"
	"remit/internal/proof/testrun"
	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
)

// effect is which of the old tests a change to a test file can make pass.
type effect int

const (
	onNone effect = iota
	onItsOwn
	onAll
)

// CheckOldTests finds out how the tests, as they were, end on the new code. It returns nil if no code has changed.
func CheckOldTests(ctx context.Context, in Input) (*OldTests, error) {
	if in.Rewritten != nil && in.Rewritten.old != nil {
		return in.Rewritten.old, nil
	}
	widest, codeChanged := onNone, false
	for _, f := range in.Files {
		switch {
		case f.Before != nil && changesInlineTests(f):
			if _, ok := testcode.Graft(f.After, f.Before); !ok {
				return nil, fmt.Errorf("the tests in %s cannot be taken apart from its code", f.Path)
			}
			code, _ := testcode.Changed(f.Before, f.After)
			codeChanged = codeChanged || code
			_, before := testcode.Split(f.Before)
			_, after := testcode.Split(f.After)
			widest = max(widest, effectOf(ctx, changedcode.File{Path: f.Path, Before: bytes.TrimSpace(before), After: bytes.TrimSpace(after)}))
		case testcode.IsTest(f.Path):
			widest = max(widest, effectOf(ctx, f))
		default:
			codeChanged = codeChanged || changedcode.IsCode(f.Path)
		}
	}
	switch {
	case !codeChanged || len(in.Tests) == 0 || widest == onNone && len(in.TestsBefore) == 0:
		return nil, nil
	case widest == onNone: // The checks have just run every old test file as it was.
		return &OldTests{Outcome: passed}, nil
	}
	m := newMeasurer(in)
	old, err := m.runOldTests(ctx, setup{oldTests: true, focused: widest == onItsOwn})
	if errors.Is(err, errUnfinished) && widest == onItsOwn {
		return m.runOldTests(ctx, setup{oldTests: true})
	}
	return old, err
}

var runsBeforeGoTests = lazy.Regexp(`(?m)^func (init|TestMain)\(`)

func effectOf(ctx context.Context, f changedcode.File) effect {
	losesLines := slices.ContainsFunc(textdiff.Compare(textdiff.Lines(f.Before), textdiff.Lines(f.After)), func(h textdiff.Hunk) bool { return h.OldEnd > h.Old })
	if losesLines || len(runsBeforeGoTests().FindAll(f.After, -1)) > len(runsBeforeGoTests().FindAll(f.Before, -1)) {
		return onAll
	}
	if syntax.For(f.Path) != "" && !testcode.HasInlineTests(f.Path) && len(bytes.TrimSpace(f.After)) > 0 {
		if read, err := testcode.Read(ctx, f.Path, f.After); err != nil || len(read.Tests) == 0 { // a helper, a mock or conftest.py
			return onAll
		}
	}
	if len(f.Before) == 0 {
		return onNone
	}
	return onItsOwn
}

var (
	errUnfinished = errors.New("the old tests did not run to their end")
	// changedInterface matches the errors that stand, in Python and JavaScript, for a test that no longer compiles.
	changedInterface = lazy.Regexp(`\b(Name|Attribute|Import|ModuleNotFound|Reference|Type)Error\b|is not (a function|a constructor|defined)|Cannot find module`)
)

func (m *measurer) runOldTests(ctx context.Context, how setup) (*OldTests, error) {
	result, err := m.baseline(ctx, how)
	if err != nil {
		return nil, err
	}
	names := newFailures(result.Tests, m.Tests)
	switch {
	case result.Broken:
		return &OldTests{Outcome: notCompiled}, nil
	case len(names) == 0 && result.usable():
		return &OldTests{Outcome: passed}, nil
	case len(names) == 0:
		return nil, errUnfinished
	}
	// A test that fails with the new test files too fails for how it was run, and not for the change.
	how.oldTests = false
	control, err := m.baseline(ctx, how)
	if err != nil {
		return nil, err
	}
	if names = newFailures(result.Tests, slices.Concat(m.Tests, control.Tests)); len(names) == 0 {
		return nil, errUnfinished
	}
	old := &OldTests{Outcome: failed}
	for _, t := range result.Tests {
		if t.Status != testrun.Fail || !slices.Contains(names, t.Name) {
			continue
		}
		if len(old.Failed) < maxListed {
			old.Failed = append(old.Failed, words.Line(t.Name, 200))
		}
		if !changedInterface().MatchString(t.Message) {
			old.Contradicted = append(old.Contradicted, words.Line(t.Name, 200))
		}
	}
	return old, nil
}
