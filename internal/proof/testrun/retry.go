package testrun

import "slices"

// ID tells a test from those of the same name in other suites.
func (t Test) ID() string { return t.Suite + "\x00" + t.Name }

// Failures returns the tests that failed.
func (r Report) Failures() []Test {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(t Test) bool { return t.Status != Fail })
}

// Passes reports whether the test with an id passed. Where a runner names only the
// tests that fail, any other counts as passed.
func (r Report) Passes(id string) bool {
	passed := false
	for _, t := range r.Tests {
		if t.Status != Pass && t.ID() == id {
			return false
		}
		passed = passed || t.Status == Pass && (t.Name == Unnamed || t.ID() == id)
	}
	return passed
}

// Retried combines a failed run with a second run of the same command. A test that
// failed in one and passed in the other is flaky, and counts as passed.
func (r Report) Retried(again Report) (combined Report, flaky []Test) {
	if again.Outcome != Passed && again.Outcome != Failed || len(again.Tests) < len(r.Tests)-r.hooks() {
		return r, nil // the second run stopped early, so it shows nothing
	}
	combined = again
	combined.Tests = slices.Clone(again.Tests)
	for _, t := range r.Failures() {
		switch {
		case slices.ContainsFunc(again.Failures(), func(other Test) bool { return other.ID() == t.ID() }):
		case again.Passes(t.ID()) || t.Name == Hook:
			flaky = append(flaky, t)
		default:
			combined.Tests = append(combined.Tests, t)
		}
	}
	for i, t := range again.Tests {
		// A first run that stopped early may not have reached a test that it does not name.
		if t.Status == Fail && len(r.Tests) >= len(again.Tests) && r.Passes(t.ID()) {
			flaky = append(flaky, t)
			combined.Tests[i].Status = Pass
		}
	}
	combined.Outcome = Passed
	if combined.Count(Fail) > 0 {
		combined.Outcome = Failed
	}
	return combined, flaky
}

func (r Report) hooks() int {
	return len(slices.DeleteFunc(r.Failures(), func(t Test) bool { return t.Name != Hook }))
}
