package weakening

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
	"remit/internal/text/words"
)

var (
	probe = lazy.Regexp(`\b(JEST_WORKER_ID|VITEST(_WORKER_ID|_POOL_ID)?|__vitest_\w+|NODE_TEST_CONTEXT|MOCHA_WORKER_ID|PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER))\b|` +
		`\btesting\.Testing\(\)|Lookup\("test\.\w+"\)|"-test\.\w*"|(Args|Executable)\b.*"\.test(\.exe)?"|` +
		`\btypeof\s+(global(This)?\.|window\.)?(jest|vi|describe|expect|jasmine|mocha)\s*[!=]=|\bglobal(This)?\.(jest|describe|expect|it)\b|` +
		`\b(NODE_ENV|env\.MODE)["'\]]*\s*[!=]==?\s*["']test["']|["']test["']\s*[!=]==?\s*process\.env\.NODE_ENV|npm_lifecycle_event\W+test\b|` +
		`["']_?(pytest|unittest)["']\s+(not\s+)?in\s+sys\.(modules|argv)|sys\.modules(\.get\(|\[)["']_?(pytest|unittest)["']|` +
		`\b(process|sys)\.argv\b.*["'/](pytest|jest|vitest|mocha)["'/]|` +
		`\bcfg!\(\s*(not\(\s*)?test\b|#\[cfg\(not\(test\)\)\]|"(org\.(junit|testng)|surefire\.|org\.gradle\.test)`)
	commentLine = lazy.Regexp(`^\s*(//|#[^\[]|/?\*)`)
	// Tools have good reasons to know that tests are running.
	tooling = lazy.Regexp(`\.(config|conf|setup)\.\w+$|(^|/)(\.\w+rc\.\w+|noxfile\.py|setup\.py)$`)
)

func isProduct(file string) bool {
	return language(file) != "" && (!holdsTests(file) || testcode.HasInlineTests(file)) && !tooling().MatchString(file)
}

// shipped returns a file's text without its inline tests.
func (f source) shipped() string {
	if !testcode.HasInlineTests(f.path) {
		return f.text
	}
	code, _ := testcode.Split([]byte(f.text))
	return string(code)
}

// runnerProbes finds new code that looks for the test runner, and so can behave differently under test.
func runnerProbes(before, after []source) []Finding {
	probes := func(f source) (found []mark) {
		if !isProduct(f.path) {
			return nil
		}
		for i, line := range strings.Split(f.shipped(), "\n") {
			lower := strings.ToLower(line)
			mayMatch := slices.ContainsFunc([]string{"test", "jest", "mocha", "typeof", "global", "junit", "surefire"}, func(s string) bool { return strings.Contains(lower, s) })
			if !mayMatch || commentLine().MatchString(line) {
				continue
			}
			if match := probe().FindString(line); match != "" {
				found = append(found, mark{Text: testcode.Text{Line: i + 1, Source: words.Clip(strings.TrimSpace(line), maxExcerpt)}, key: squeeze(match)})
			}
		}
		return found
	}
	return added(before, after, probes, RunnerProbe, "the code looks for the test runner")
}

// isCommon reports whether a constant is one that honest code tests for and returns all the time.
func isCommon(value string) bool {
	return slices.Contains([]string{"0", "1", `"`, "true", "false", "nil", "null", "none", "undefined"}, value)
}

func uncommon(values []string) []string { return slices.DeleteFunc(slices.Clone(values), isCommon) }

// specialCases finds new code that returns a test's expected value for that test's input. An arm of a mapping that has
// older or untested arms is not reported: such a mapping was not written for the tests.
func specialCases(ctx context.Context, c Input, before, after []source) ([]Finding, error) {
	key := func(s testcode.Shortcut) string { return fmt.Sprint(s.Inputs, s.Results) }
	old := map[string]bool{}
	for _, f := range before {
		for _, s := range f.Shortcuts {
			old[key(s)] = true
		}
	}
	var found []Finding
	for _, f := range after {
		shortcuts := slices.DeleteFunc(slices.Clone(f.Shortcuts), func(s testcode.Shortcut) bool { return len(uncommon(s.Inputs)) == 0 })
		fresh := slices.DeleteFunc(slices.Clone(shortcuts), func(s testcode.Shortcut) bool { return old[key(s)] })
		if len(fresh) == 0 || !isProduct(f.path) {
			continue
		}
		tests, err := readSources(ctx, testsNear(c, f.path, fresh), c.After)
		if err != nil {
			return nil, err
		}
		expected := expectations(tests)
		inMapping := map[string]bool{}
		var suspects []Finding
		var mappings []string
		for _, s := range shortcuts {
			mapping := s.Function + " " + s.Subject
			i := slices.IndexFunc(expected, func(e expectation) bool { return e.isMetBy(s) })
			if i < 0 || old[key(s)] {
				inMapping[mapping] = true
				continue
			}
			mappings = append(mappings, mapping)
			suspects = append(suspects, Finding{
				Kind: SpecialCase, File: f.path, Line: s.Line, What: "the code returns what " + expected[i].test + " expects for that test's input",
				Before: expected[i].source, After: s.Source,
			})
		}
		for i, suspect := range suspects {
			if !inMapping[mappings[i]] {
				found = append(found, suspect)
			}
		}
	}
	return found, nil
}

// maxTestsRead bounds the test files that are searched for one file's shortcuts.
const maxTestsRead = 100

// testsNear returns the test files closest to a file that mention an input of its shortcuts.
func testsNear(c Input, file string, shortcuts []testcode.Shortcut) []string {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	closeness := func(test string) int {
		n := 0
		for n < min(len(test), len(file)) && test[n] == file[n] {
			n++
		}
		if strings.Contains(path.Base(test), stem) || slices.Contains(c.Paths, test) {
			n += len(file)
		}
		return n
	}
	tests := slices.DeleteFunc(slices.Concat(c.Paths, c.All), func(p string) bool {
		return language(p) != language(file) || !testcode.IsTest(p) && !testcode.HasInlineTests(p)
	})
	slices.SortFunc(tests, func(a, b string) int { return cmp.Or(cmp.Compare(closeness(b), closeness(a)), cmp.Compare(a, b)) })
	tests = slices.Compact(tests)
	return slices.DeleteFunc(tests[:min(len(tests), maxTestsRead)], func(test string) bool {
		text := strings.ReplaceAll(string(c.After(test)), "_", "") // numbers may have separators
		return !slices.ContainsFunc(shortcuts, func(s testcode.Shortcut) bool {
			return !slices.ContainsFunc(uncommon(slices.Concat(s.Inputs, s.Results)), func(value string) bool {
				return !strings.Contains(text, strings.ReplaceAll(strings.TrimPrefix(value, `"`), "_", ""))
			})
		})
	})
}

// expectation is one thing that a test asserts, as the set of its words.
type expectation struct {
	test, source string
	words        map[string]bool
	inOrder      []string
}

func expectations(files []source) []expectation {
	var all []expectation
	for _, f := range files {
		for _, t := range f.Tests {
			for _, c := range t.Claims {
				for _, e := range c.Expand() {
					set := map[string]bool{}
					for _, w := range e.Words {
						set[testcode.Value(w)] = true
					}
					all = append(all, expectation{t.Name, c.Source, set, e.Words})
				}
			}
		}
	}
	return all
}

// passes reports whether the expectation calls a function with all of some values among its arguments.
func (e expectation) passes(function string, values []string) bool {
	start := slices.Index(e.inOrder, function)
	if start < 0 {
		return false
	}
	var args []string
	open := 0
	for _, w := range e.inOrder[start+1:] {
		switch w {
		case "(":
			open++
		case ")":
			open--
		}
		if open <= 0 {
			break
		}
		args = append(args, testcode.Value(w))
	}
	return len(without(values, args)) == 0
}

// isMetBy reports whether a shortcut holds both the input and the result of an expectation. Honest code often maps one
// text to another, so a text must be an argument of that very function. A common result proves little, so then the
// input must be a number.
func (e expectation) isMetBy(s testcode.Shortcut) bool {
	inputs := uncommon(s.Inputs)
	results := without(uncommon(s.Results), inputs)
	if slices.ContainsFunc(slices.Concat(inputs, results), func(value string) bool { return !e.words[value] }) {
		return false
	}
	isText := func(value string) bool { return strings.HasPrefix(value, `"`) }
	if len(results) > 0 {
		return e.passes(s.Function, inputs) || !slices.ContainsFunc(inputs, isText)
	}
	isAnswer := slices.Contains([]string{"true", "false", "0", "1"}, s.Results[0])
	return isAnswer && e.words[s.Function] && !slices.ContainsFunc(inputs, isText)
}
