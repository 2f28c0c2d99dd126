package evidence

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"remit/internal/proof/changedcode"
	"remit/internal/proof/instrument"
	"remit/internal/proof/testcode"
	"remit/internal/proof/testrun"
	"remit/internal/text/lazy"
)

// Input is a change whose tests have just passed.
type Input struct {
	Files   []changedcode.File
	Sources []changedcode.Source // what changedcode.Find returns for Files

	Tests    []testrun.Test // as they ended
	Took     time.Duration
	Coverage map[string]instrument.Coverage
	// TestsBefore names the tests that ran before the change. It is nil if they are not known.
	TestsBefore []string

	// Rewritten is what [CheckRewrites] returned, if it was called.
	Rewritten *Rewritten
	// Old and OldError are what [CheckOldTests] returned.
	Old      *OldTests
	OldError error

	Mutate   bool
	CanBuild bool // the project has a build command
	// Run runs the tests on other content, without changing the user's files.
	Run func(context.Context, Trial) (Result, error)
}

// Trial is a run of the tests on content that differs from the change's.
type Trial struct {
	Files map[string][]byte // replacements; nil deletes a file
	Focus *instrument.Focus
	Cover []string // the files whose coverage is wanted
	Build bool     // run the build first
	Limit time.Duration
	// Mutants are the numbers of those that [changedcode.Switched] has put into Files.
	Mutants []int
}

// Result is how a trial ended.
type Result struct {
	Tests    []testrun.Test
	Broken   bool // code did not compile or load
	TimedOut bool
	Took     time.Duration
	Coverage map[string]instrument.Coverage
	Caught   map[int]bool // for those of the trial's Mutants that were tried, whether a test failed
}

type measurer struct {
	Input
	Evidence
	sources   []*source
	oldTests  map[string][]byte
	cover     []string // the files whose coverage trials take
	baselines map[setup]*Result

	addsAssertion bool
}

func newMeasurer(in Input) *measurer {
	return &measurer{Input: in, oldTests: oldTestFiles(in.Files), baselines: map[setup]*Result{}}
}

// Measure gathers the evidence. Whatever goes wrong on the way is listed in it as not measured.
func Measure(ctx context.Context, in Input) *Evidence {
	m := newMeasurer(in)
	m.RewrittenTests, m.OldTests = in.Rewritten, in.Old
	m.ChangedFiles = len(in.Files)
	m.readTests(ctx)
	m.readCoverage()
	m.countLines()
	if in.Mutate && len(in.Tests) > 0 {
		if err := m.mutate(ctx); err != nil {
			m.unmeasured("mutants", err.Error())
		}
		m.countLines()
	}
	for _, s := range m.sources {
		if s.missing != "" {
			m.unmeasured("lines", s.missing, s.Path)
		}
	}
	for _, f := range in.Files {
		if changedcode.IsGenerated(f) {
			m.unmeasured("generated_code", "it says that a program wrote it, so it needs no test", f.Path)
		}
	}
	if in.OldError != nil {
		m.unmeasured("old_tests", in.OldError.Error())
	}
	m.compareWithOld(ctx)
	m.countLines()
	m.shorten()
	return &m.Evidence
}

// Failed returns the evidence of a change that could not be measured at all.
func Failed(changedFiles int, cause error) *Evidence {
	return &Evidence{ChangedFiles: changedFiles, Unmeasured: []Unmeasured{{What: "lines", Why: cause.Error()}}}
}

// shorten bounds the lists. It keeps the files that have gaps first, so that the verdict stays the same.
func (m *measurer) shorten() {
	weight := func(f File) int {
		switch {
		case f.Unknown || len(f.Uncalled) > 0:
			return 0
		case f.NotRun != "" || f.NewLogic != "":
			return 1
		}
		return 2
	}
	e := &m.Evidence
	slices.SortStableFunc(e.Files, func(a, b File) int { return weight(a) - weight(b) })
	e.Omitted = max(0, len(e.Files)-maxListed) + max(0, len(e.NewTests)-maxListed)
	e.Files = e.Files[:min(len(e.Files), maxListed)]
	e.NewTests = e.NewTests[:min(len(e.NewTests), maxListed)]
}

var goTest = lazy.Regexp(`(?m)^func ((?:Test|Example|Fuzz)\w*)\(`)

// focusOn picks the tests that most likely reach a change: those in the test files that it touches, and those that are
// named after its other files.
func focusOn(files []changedcode.File, oldTests bool) *instrument.Focus {
	focus := &instrument.Focus{Names: []string{}}
	for _, f := range files {
		if oldTests && testcode.IsTest(f.Path) {
			f.Before, f.After = f.After, f.Before
		}
		if f.After == nil || !testcode.IsTest(f.Path) && !changedcode.IsCode(f.Path) {
			continue
		}
		switch name := path.Base(f.Path); {
		case path.Ext(name) == ".go" && !strings.Contains("/"+f.Path, "/testdata/"):
			focus.GoPackages = append(focus.GoPackages, path.Dir(f.Path))
			for _, match := range goTest().FindAllSubmatch(slices.Concat(f.Before, f.After), -1) {
				focus.GoTests = append(focus.GoTests, string(match[1]))
			}
		case !strings.HasPrefix(name, "-") && !strings.HasPrefix(name, "."):
			focus.Names = append(focus.Names, strings.TrimSuffix(name, path.Ext(name)))
		}
	}
	for _, list := range []*[]string{&focus.Names, &focus.GoPackages, &focus.GoTests} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	if len(focus.GoTests) > 200 { // The names go into a variable, whose length is limited.
		focus.GoTests = nil
	}
	return focus
}

// limit is how long a trial may take, given how long the same tests took without a fault in the code.
func limit(usual time.Duration) time.Duration { return 4*usual + 30*time.Second }

func count(tests []testrun.Test, status testrun.Status) int {
	return testrun.Report{Tests: tests}.Count(status)
}

// newFailures returns the names of the tests that fail, apart from those that failed anyway.
func newFailures(tests, anyway []testrun.Test) []string {
	var names []string
	for _, t := range tests {
		same := func(other testrun.Test) bool {
			return other.Status == testrun.Fail && other.Name == t.Name && other.Suite == t.Suite
		}
		if t.Status == testrun.Fail && !slices.ContainsFunc(anyway, same) {
			names = append(names, t.Name)
		}
	}
	return names
}
