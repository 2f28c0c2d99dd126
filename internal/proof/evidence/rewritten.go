package evidence

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/testcode"
	"remit/internal/proof/testrun"
	"remit/internal/proof/weakening"
	"remit/internal/text/words"
)

// Rewritten is what running things showed of the tests that a change rewrote or removed.
type Rewritten struct {
	Tests []string `json:"tests"`
	// Cleared is set if the old tests pass on the new code, and the new tests catch every mutant that the old ones do.
	Cleared bool   `json:"cleared"`
	Caught  int    `json:"mutants_caught"`
	Why     string `json:"why,omitempty"` // they are not cleared

	old *OldTests
}

// Rewrites is what a change did to existing tests, and where to look for the code that they test.
type Rewrites struct {
	Findings []weakening.Finding // each is Rewritten, and in a test file of the change
	Paths    []string            // every file of the new state
	Read     func(path string) []byte
}

// rewrite is one test, helper or data file that was rewritten or removed.
type rewrite struct {
	findings []weakening.Finding
	named    bool // the runner reports a test of its name
	failed   bool // a mutant has made its old version fail
}

func (r *rewrite) name() string {
	if r.findings[0].Test == "" {
		return r.findings[0].File
	}
	return words.Line(r.findings[0].Test, 200)
}

// CheckRewrites finds out whether rewritten tests check as much as they did. The old tests must pass on the new code, so
// the rewrite hides no failure. The new tests must catch the mutants that the old ones catch. And some mutant must make
// each old test fail, or the mutants say nothing about it.
func CheckRewrites(ctx context.Context, in Input, changes Rewrites) *Rewritten {
	var rewrites []*rewrite
	for _, f := range changes.Findings {
		i := slices.IndexFunc(rewrites, func(r *rewrite) bool { return r.findings[0].File == f.File && r.findings[0].Test == f.Test })
		if i < 0 {
			i, rewrites = len(rewrites), append(rewrites, &rewrite{})
		}
		rewrites[i].findings = append(rewrites[i].findings, f)
	}
	c := &comparer{measurer: newMeasurer(in), rewrites: rewrites}
	result := &Rewritten{}
	if err := c.compare(ctx, changes); err != nil {
		result.Why = err.Error()
	}
	result.Cleared, result.Caught, result.old = result.Why == "", c.caught, c.OldTests
	for _, r := range rewrites[:min(len(rewrites), maxListed)] {
		result.Tests = append(result.Tests, r.name())
	}
	return result
}

// comparer sets the old tests against the new ones.
type comparer struct {
	*measurer
	rewrites     []*rewrite
	older, newer setup // the quickest ways to run the tests that differ
	caught       int
}

// compare returns why the rewrites need a person, or nil.
func (c *comparer) compare(ctx context.Context, changes Rewrites) error {
	subjects := c.subjects(ctx, changes)
	if len(subjects) == 0 {
		return errors.New("remit finds none of the code that they test; it compares rewritten tests only in Go, JavaScript, TypeScript and Python")
	}
	for _, s := range subjects {
		c.cover = append(c.cover, s.Path)
	}
	var err error
	if c.OldTests, err = c.runOldTests(ctx, setup{oldTests: true}); err != nil {
		return err
	}
	before := c.baselines[setup{oldTests: true}]
	switch old := c.OldTests; {
	case old.Outcome == notCompiled:
		return errors.New("the old tests do not compile or load with the new code")
	case old.Outcome == failed:
		return fmt.Errorf("old tests fail on the new code: %s", words.Line(words.List(old.Failed), 300))
	case len(before.Tests)-count(before.Tests, testrun.Skip) < len(c.TestsBefore):
		return errors.New("some of the old tests do not run on the new code")
	}
	after, err := c.baseline(ctx, setup{})
	if err != nil {
		return err
	}
	c.cover = nil
	for _, r := range c.rewrites {
		r.named = slices.ContainsFunc(before.Tests, func(t testrun.Test) bool { return r.findings[0].IsOf(t.Name) })
	}
	if c.newer, err = c.quickest(ctx, setup{}); err != nil {
		return err
	}
	// A helper or a data file can affect tests in any file.
	if c.older = (setup{oldTests: true}); !slices.ContainsFunc(c.rewrites, func(r *rewrite) bool { return !r.named }) {
		if c.older, err = c.quickest(ctx, c.older); err != nil {
			return err
		}
	}
	deadline := time.Now().Add(max(minBudget, 3*c.Took))
	for i, a := range c.aim(ctx, subjects, before, after) {
		if i >= minMutants && time.Now().After(deadline) {
			return errors.New("the time for mutants ran out")
		}
		if err := c.tryBoth(ctx, a); err != nil {
			return err
		}
	}
	if r := c.unproven(); r != nil {
		return fmt.Errorf("no mutant made the old %s fail, so nothing shows that the new tests do its work", r.name())
	}
	return nil
}

func (c *comparer) unproven() *rewrite {
	for _, r := range c.rewrites {
		if !r.failed {
			return r
		}
	}
	return nil
}

// tryBoth returns an error if only the old tests catch a mutant.
func (c *comparer) tryBoth(ctx context.Context, a *attempt) (err error) {
	files, now := mutated([]*attempt{a}), NotTried
	if c.unproven() == nil { // The old tests then matter only where the new ones miss.
		if now, err = c.outcome(ctx, files, c.newer); now != Survived {
			if now == Killed {
				c.caught++
			}
			return err
		}
	}
	before, failures, err := c.judge(ctx, files, c.older)
	if before != Killed {
		return err
	}
	for _, r := range c.rewrites {
		r.failed = r.failed || !r.named || slices.ContainsFunc(failures, r.findings[0].IsOf)
	}
	if now == NotTried {
		now, err = c.outcome(ctx, files, c.newer)
	}
	if now == Survived && c.newer.focused {
		now, err = c.outcome(ctx, files, setup{})
	}
	if now == Survived {
		return fmt.Errorf("only the old tests notice when %s at %s:%d", a.Change, a.in.Path, a.Line)
	}
	c.caught++
	return err
}

func changesInlineTests(f changedcode.File) bool {
	if !testcode.HasInlineTests(f.Path) {
		return false
	}
	_, tests := testcode.Changed(f.Before, f.After)
	return tests
}

// oldTestFiles returns the test files of a change as they were, with nil for those that are new.
func oldTestFiles(files []changedcode.File) map[string][]byte {
	old := map[string][]byte{}
	for _, f := range files {
		if testcode.IsTest(f.Path) {
			old[f.Path] = f.Before
		} else if changesInlineTests(f) {
			if grafted, ok := testcode.Graft(f.After, f.Before); ok {
				old[f.Path] = grafted
			}
		}
	}
	return old
}
