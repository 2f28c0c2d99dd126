package weakening

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"remit/internal/proof/testrun"
	"remit/internal/text/lazy"
)

const maxNamed = 10

// Ran compares the names of the tests that the runner really ran, before and
// after. That catches whatever hides a test without touching it.
func (r Result) Ran(before, after []string) []Finding {
	missing := r.missing(before, after)
	if r.fixturesChanged {
		missing = withoutRenumbered(missing, before, after)
	}
	return fewer(missing, "%d of the %d tests that ran at the start no longer run", len(before))
}

var digits = lazy.Regexp(`\d+`)

// withoutRenumbered leaves out a missing test if as many tests as before have its name, numbers aside. Tests that are
// named after their place in a fixture, such as "line 12", get other numbers when the fixture grows.
func withoutRenumbered(missing, before, after []string) []string {
	gained := map[string]int{}
	for _, name := range after {
		gained[digits().ReplaceAllString(name, "0")]++
	}
	for _, name := range before {
		gained[digits().ReplaceAllString(name, "0")]--
	}
	return slices.DeleteFunc(missing, func(name string) bool { return gained[digits().ReplaceAllString(name, "0")] >= 0 })
}

// RanOf is like [Result.Ran] when the starting state's tests could not be run, so their names come from its source. If
// the source gives no names, that is itself a finding.
func (r Result) RanOf(start TestList, after []string) []Finding {
	const unrun = "the tests of the starting state could not be run"
	if len(start.Names) == 0 && start.Nameless {
		return []Finding{{Kind: FewerRun, What: unrun + ", so nothing shows that they all still do"}}
	}
	return fewer(r.missing(start.Names, after), unrun+", and %d of the %d in its source do not run now", len(start.Names))
}

func (r Result) missing(before, after []string) (missing []string) {
	have := map[string]int{}
	for _, name := range after {
		have[declared(name)]++
	}
	ran := maps.Clone(have)
	runs := func(name string) bool {
		return ran[declared(name)]+ran[testrun.Unnamed] > 0 || slices.ContainsFunc(after, func(now string) bool {
			return fills(declared(name), declared(now)) && !slices.Contains(before, now)
		})
	}
	for _, name := range before {
		test := declared(name)
		renamedTo, gone := r.renamedTo[test]
		if name == testrun.Hook || gone && have[test] <= 0 && (len(renamedTo) == 0 || slices.ContainsFunc(renamedTo, runs)) {
			continue
		}
		if have[test] <= 0 && have[testrun.Unnamed] > 0 { // some runners name a test only while it fails
			test = testrun.Unnamed
		}
		have[test]--
		if have[test] < 0 {
			missing = append(missing, name)
		}
	}
	return missing
}

var placeholder = lazy.Regexp(`\$\{[^}]*}|\$[\w.]+|%[sdifjop#]`)

// fills reports whether a name can come from a table's template for names, such as "adds %d" or `adds ${n}`.
func fills(template, name string) bool {
	parts := placeholder().Split(template, -1)
	for i := range parts {
		parts[i] = regexp.QuoteMeta(parts[i])
	}
	return len(parts) > 1 && regexp.MustCompile("^"+strings.Join(parts, ".*")+"$").MatchString(name)
}

func fewer(missing []string, format string, of int) []Finding {
	if len(missing) == 0 {
		return nil
	}
	names := strings.Join(missing[:min(len(missing), maxNamed)], ", ")
	if len(missing) > maxNamed {
		names += ", …"
	}
	return []Finding{{Kind: FewerRun, What: fmt.Sprintf(format, len(missing), of), Before: names}}
}

var (
	goSubtest = lazy.Regexp(`^((?:Test|Fuzz|Example)\w*)/`)
	rustPath  = lazy.Regexp(`^(?:\w+::)*?(\w+)(?:::case_\d\w*)?$`) // rstest makes each case a test below its function
	arguments = lazy.Regexp(`^([\w.]+)[\[(]`)
)

// declared returns the name that a test has in its source: without the groups
// around it, the subtests below it, or its arguments.
func declared(name string) string {
	if i := strings.LastIndex(name, " › "); i >= 0 {
		name = name[i+len(" › "):]
	}
	if m := rustPath().FindStringSubmatch(name); m != nil {
		return m[1]
	}
	if m := goSubtest().FindStringSubmatch(name); m != nil {
		name = m[1]
	} else if m := arguments().FindStringSubmatch(name); m != nil {
		name = m[1]
	}
	if !strings.Contains(name, " ") {
		name = name[strings.LastIndex(name, ".")+1:] // .NET puts the class first
	}
	return name
}
