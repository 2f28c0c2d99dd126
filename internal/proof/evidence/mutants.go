package evidence

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/testrun"
)

const (
	maxMutants = 10
	minMutants = 3 // These are tried however long they take.
	// minBudget is the time for mutants, unless three runs of the tests take longer.
	minBudget = 2 * time.Minute
)

// setup is a way to run the tests.
type setup struct{ focused, build, oldTests bool }

// attempt is a mutant in its file.
type attempt struct {
	*changedcode.Mutant
	in      *source
	outcome Outcome
}

// mutate tries a sample of mutants. It first runs each against the tests nearest the change, which is quick, and only
// the survivors against all the tests.
func (m *measurer) mutate(ctx context.Context) error {
	if len(m.lineGaps()) > 0 {
		if err := m.doubtCoverage(ctx); err != nil {
			return err
		}
	}
	if err := m.findUncalled(ctx); err != nil {
		return err
	}
	if m.countLines(); len(m.lineGaps()) > 0 {
		m.unmeasured("mutants", "they are tried once the tests run the changed lines")
		return nil
	}
	for _, s := range m.sources {
		if !changedcode.HasMutants(s.Path) {
			m.unmeasured("mutants", "remit makes mutants only in Go, JavaScript, TypeScript, Python, Rust and Java", s.Path)
		}
	}
	attempts := sample(m.candidates(func(r reach) bool { return r != notRun }))
	deadline := time.Now().Add(max(minBudget, 3*m.Took))
	err := m.try(ctx, attempts, false, deadline)
	for _, s := range m.sources {
		if err == nil {
			err = m.checkLoaded(ctx, s, attempts, deadline)
		}
	}
	for _, a := range attempts {
		m.Mutants = append(m.Mutants, Mutant{a.in.Path, a.Line, a.Change, a.outcome})
	}
	if err == nil && time.Now().After(deadline) && m.count(NotTried) > 0 {
		m.unmeasured("mutants", "the time for them ran out before all were tried")
	}
	return err
}

// candidates returns at most one mutant for each line whose reach is wanted.
func (m *measurer) candidates(want func(reach) bool) []*attempt {
	var all []*attempt
	for _, s := range m.sources {
		taken := map[int]bool{}
		for i, statement := range s.Statements {
			if mutant := statement.Mutant; mutant != nil && want(s.reach[i]) && !taken[mutant.Line] {
				taken[mutant.Line] = true
				all = append(all, &attempt{mutant, s, NotTried})
			}
		}
	}
	return all
}

// sample picks mutants evenly from the whole change, and orders them so that the first few are spread over it too.
func sample(all []*attempt) []*attempt {
	n := min(len(all), maxMutants)
	var picked []*attempt
	for offset := range minMutants {
		for i := offset; i < n; i += minMutants {
			picked = append(picked, all[i*len(all)/n])
		}
	}
	return picked
}

// doubtCoverage breaks all the lines that seem not to run, at once. If a test then fails, it reaches them in a way that
// coverage does not see, as through a compiled program, and the mutants have to decide.
func (m *measurer) doubtCoverage(ctx context.Context) error {
	attempts := m.candidates(func(r reach) bool { return r == notRun })
	if len(attempts) == 0 {
		return nil
	}
	outcome, err := m.outcome(ctx, mutated(attempts), setup{})
	if outcome != Killed {
		return err
	}
	for _, s := range m.sources {
		for i, r := range s.reach {
			if r == notRun && s.Parsed {
				s.reach[i] = reachUnknown
				s.missing = "the tests reach code in a way that coverage does not see, such as through another process"
			}
		}
	}
	return nil
}

// findUncalled makes new functions that have no coverage crash at once, to see whether a test calls them.
func (m *measurer) findUncalled(ctx context.Context) error {
	tried, deadline := 0, time.Now().Add(minBudget)
	for _, s := range m.sources {
		for i, statement := range s.Statements {
			if statement.Crash == nil || s.reach[i] != reachUnknown || tried == maxMutants || time.Now().After(deadline) {
				continue
			}
			tried++
			outcome, err := m.outcome(ctx, mutated([]*attempt{{statement.Crash, s, NotTried}}), setup{})
			switch {
			case err != nil:
				return err
			case outcome == Survived:
				s.reach[i], s.Statements[i].NewFunction = notRun, statement.Line
			case outcome == Killed:
				s.reach[i] = run
			}
		}
	}
	return nil
}

func mutated(attempts []*attempt) map[string][]byte {
	mutants := map[*source][]*changedcode.Mutant{}
	for _, a := range attempts {
		mutants[a.in] = append(mutants[a.in], a.Mutant)
	}
	files := map[string][]byte{}
	for s, list := range mutants {
		files[s.Path] = changedcode.Apply(s.After, list...)
	}
	return files
}

// try sets the outcome of each attempt for which there is time.
func (m *measurer) try(ctx context.Context, attempts []*attempt, build bool, deadline time.Time) (err error) {
	if len(attempts) == 0 {
		return nil
	}
	all, rest := setup{build: build}, attempts
	if !build {
		if rest, err = m.tryInBatch(ctx, attempts); err != nil {
			return err
		}
	}
	tryEach := func(attempts []*attempt, how setup) error {
		for i, a := range attempts {
			a.outcome = NotTried
			if i < minMutants || time.Now().Before(deadline) {
				if a.outcome, err = m.outcome(ctx, mutated([]*attempt{a}), how); err != nil {
					return err
				}
			}
		}
		return nil
	}
	first := all
	if len(rest) > 0 {
		if first, err = m.quickest(ctx, all); err != nil {
			return err
		}
	}
	if err := tryEach(rest, first); err != nil {
		return err
	}
	survivors := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool {
		return a.outcome != Survived || first == all && slices.Contains(rest, a)
	})
	if len(survivors) > 1 { // If the tests notice none of them together, one run has settled them all.
		if together, err := m.outcome(ctx, mutated(survivors), all); err != nil || together == Survived {
			return err
		}
	}
	return tryEach(survivors, all)
}

// quickest narrows a setup to the tests nearest the change, if those can run alone.
func (m *measurer) quickest(ctx context.Context, all setup) (setup, error) {
	focused := all
	focused.focused = true
	if baseline, err := m.baseline(ctx, focused); !baseline.usable() {
		return all, err
	}
	return focused, nil
}

// checkLoaded makes sure that a file's mutants did not survive only because the tests never read the file, as when they
// import a build of it.
func (m *measurer) checkLoaded(ctx context.Context, s *source, attempts []*attempt, deadline time.Time) error {
	own := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.in != s })
	ended := func(outcome Outcome) bool {
		return slices.ContainsFunc(own, func(a *attempt) bool { return a.outcome == outcome })
	}
	if ended(Killed) || !ended(Survived) {
		return nil
	}
	garbage := map[string][]byte{s.Path: []byte(")( this is not code\n")}
	for _, how := range []setup{{focused: true}, {}} {
		if how.focused && !m.baselines[how].usable() {
			continue
		}
		if outcome, err := m.outcome(ctx, garbage, how); err != nil || outcome != Survived {
			return err
		}
	}
	if m.CanBuild {
		if outcome, err := m.outcome(ctx, garbage, setup{build: true}); err != nil {
			return err
		} else if outcome != Survived {
			return m.try(ctx, own, true, deadline)
		}
	}
	for _, a := range own {
		a.outcome = NotTried
	}
	if slices.Contains(s.reach, run) {
		m.unmeasured("mutants", "the tests load another copy of the code, such as a build that verify.build does not make", s.Path)
		return nil
	}
	for i := range s.reach {
		s.reach[i] = notRun
	}
	s.missing = ""
	return nil
}

func (r *Result) usable() bool {
	return r != nil && !r.Broken && !r.TimedOut && count(r.Tests, testrun.Pass) > 0
}

// baseline runs the tests with no fault in the code, once for each setup. Without it, a failure that the setup itself
// causes would count as a killed mutant.
func (m *measurer) baseline(ctx context.Context, how setup) (*Result, error) {
	if m.baselines[how] == nil {
		result, err := m.run(ctx, nil, how, m.Took)
		if err != nil {
			return nil, err
		}
		m.baselines[how] = &result
	}
	return m.baselines[how], nil
}

func (m *measurer) run(ctx context.Context, files map[string][]byte, how setup, usual time.Duration) (Result, error) {
	trial := Trial{Files: files, Build: how.build, Cover: m.cover, Limit: limit(usual)}
	if how.oldTests {
		trial.Files = maps.Clone(m.oldTests)
		maps.Copy(trial.Files, files)
	}
	if how.focused {
		trial.Focus = focusOn(m.Input.Files, how.oldTests)
	}
	if how.build { // Nothing says how long the build takes.
		trial.Limit += minBudget
	}
	return m.Run(ctx, trial)
}

var errNoBaseline = errors.New("the tests do not run in a copy of the tree, which lacks the files that git ignores")

// outcome says what the tests make of some faulty files.
func (m *measurer) outcome(ctx context.Context, files map[string][]byte, how setup) (Outcome, error) {
	outcome, _, err := m.judge(ctx, files, how)
	return outcome, err
}

// judge is like outcome, and names the tests that the fault made fail.
func (m *measurer) judge(ctx context.Context, files map[string][]byte, how setup) (Outcome, []string, error) {
	usual := m.Took
	if known := m.baselines[how]; known != nil {
		usual = known.Took
	}
	result, err := m.run(ctx, files, how, usual)
	if err != nil {
		return NotTried, nil, err
	}
	if result.usable() && len(newFailures(result.Tests, m.Tests)) == 0 {
		return Survived, nil, nil
	}
	baseline, err := m.baseline(ctx, how)
	switch {
	case err != nil:
		return NotTried, nil, err
	case !baseline.usable():
		return NotTried, nil, errNoBaseline
	case result.TimedOut || len(newFailures(result.Tests, baseline.Tests)) > 0:
		return Killed, newFailures(result.Tests, baseline.Tests), nil
	case result.usable():
		return Survived, nil, nil
	}
	return Invalid, nil, nil
}
