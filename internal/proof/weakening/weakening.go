// Package weakening detects weakened tests and checks, which pass only because they were loosened. It compares two
// states of a repository, and reports only what became weaker, so adding, moving and reformatting tests gives no
// finding.
package weakening

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"remit/internal/proof/testcode"
)

// Kind is a way of weakening the checks.
type Kind string

// The kinds of finding. They are stored in receipts.
const (
	Removed     Kind = "test_removed"
	Skipped     Kind = "test_skipped"
	Emptied     Kind = "test_emptied"
	Changed     Kind = "assertion_changed"
	FewerRun    Kind = "fewer_tests_run"
	Reconfigure Kind = "checks_changed"
	Suppressed  Kind = "suppression_added"
	SpecialCase Kind = "input_special_cased"
	RunnerProbe Kind = "runner_detected"
	Mocked      Kind = "subject_mocked"
)

// Finding is one thing that became weaker.
type Finding struct {
	Kind   Kind   `json:"kind"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	What   string `json:"what"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	Test   string `json:"-"` // the test or helper that was rewritten, if it has a name
}

// IsOf reports whether the finding is about the test that a runner calls name.
func (f Finding) IsOf(name string) bool { return f.Test != "" && declared(name) == declared(f.Test) }

// Rewritten reports whether the finding says only that a test was rewritten or removed. Running things can clear such a
// finding: the old tests must pass on the new code, and the new tests must catch what they did. Every other finding
// needs a person.
func (f Finding) Rewritten() bool { return f.Kind == Changed || f.Kind == Removed || f.Kind == Emptied }

// String describes the finding to the person who must judge it.
func (f Finding) String() string {
	text := f.What
	if f.Line > 0 {
		text = fmt.Sprintf("%s:%d: %s", f.File, f.Line, text)
	} else if f.File != "" {
		text = f.File + ": " + text
	}
	if f.Before != "" {
		text += "\n  - " + f.Before
	}
	if f.After != "" {
		text += "\n  + " + f.After
	}
	return text
}

// Files returns a file's content in one state of a repository, or nil.
type Files func(path string) []byte

// Input is the difference between two states.
type Input struct {
	Paths         []string // the files that differ
	Before, After Files
	Commands      []string // the shell commands that verify the work
	All           []string // every file of the new state, so that tests that did not change can be read
}

// Result is what a comparison found.
type Result struct {
	Findings []Finding
	// renamedTo maps each test whose name is gone to the tests that took over its claims. A test that lost a claim
	// maps to nil, and has a finding instead.
	renamedTo map[string][]string
	// fixturesChanged is set if a file that tests read has changed. Tests that are made from it may have new numbers.
	fixturesChanged bool
}

// Compare returns what the change weakened.
func Compare(ctx context.Context, c Input) (Result, error) {
	before, err := readSources(ctx, c.Paths, c.Before)
	if err != nil {
		return Result{}, err
	}
	after, err := readSources(ctx, c.Paths, c.After)
	if err != nil {
		return Result{}, err
	}
	special, err := specialCases(ctx, c, before, after)
	if err != nil {
		return Result{}, err
	}
	result := compareTests(before, after)
	result.fixturesChanged = slices.ContainsFunc(c.Paths, isFixture)
	result.Findings = slices.Concat(result.Findings, special, runnerProbes(before, after), newSuppressions(before, after), changedFixtures(c), changedRecipes(c))
	slices.SortStableFunc(result.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	result.Findings = slices.Compact(result.Findings)
	return result, nil
}

type source struct {
	path string
	text string
	*testcode.File
}

// readSources reads the tests and the code among some paths.
func readSources(ctx context.Context, paths []string, files Files) ([]source, error) {
	var all []source
	for _, path := range paths {
		data := files(path)
		if data == nil || isFixture(path) || isProse(path) || slices.Contains(data[:min(len(data), 8000)], 0) {
			continue
		}
		needed := holdsTests(path) || suppression().Match(data)
		if !needed && (language(path) == "" || len(data) > maxCode) {
			continue
		}
		read := testcode.ReadCode
		if holdsTests(path) {
			read = testcode.Read
		}
		file, err := read(ctx, path, data)
		if err != nil && (needed || ctx.Err() != nil) {
			return nil, fmt.Errorf("reading %s for weakened checks: %w", path, err)
		}
		all = append(all, source{path, string(data), cmp.Or(file, &testcode.File{})})
	}
	return all, nil
}

// maxCode is the size above which a file that holds no tests is taken to be generated, and is not searched.
const maxCode = 512 << 10

// language returns the language of a file whose code is searched, or "".
func language(file string) string {
	switch ext := path.Ext(file); ext {
	case ".go", ".py", ".rs", ".java":
		return ext
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro":
		return ".js"
	}
	return ""
}
