package weakening

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
)

var testSupport = lazy.Regexp(`(?i)(^|/)test[-_]?(util|helper)s?(/.*)?\.(go|py|[cm]?[jt]sx?)$`)

func holdsTests(path string) bool {
	return testcode.IsTest(path) || strings.HasSuffix(path, ".rs") || testSupport().MatchString(path)
}

// suite is a test or a helper in a file, and which of its claims are paired
// with one in the other state.
type suite struct {
	testcode.Test
	path      string
	helper    bool
	paired    []bool
	inFile    int      // how many claims its file has
	renamedTo []string // the tests of the new state that keep its claims
}

func suites(files []source) []*suite {
	var all []*suite
	for _, f := range files {
		if !holdsTests(f.path) {
			continue
		}
		functions, claims := slices.Concat(f.Tests, f.Helpers), 0
		for _, t := range functions {
			claims += len(t.Claims)
		}
		for i, t := range functions {
			all = append(all, &suite{Test: t, path: f.path, helper: i >= len(f.Tests), inFile: claims})
		}
	}
	for _, s := range all {
		s.paired = make([]bool, len(s.Claims))
	}
	return all
}

// newGuard returns a guard on a claim that was not there before, or nil.
func newGuard(was, now testcode.Claim) *testcode.Guard {
	if slices.ContainsFunc(was.Guards, func(g testcode.Guard) bool { return g.Key == testcode.AlwaysSkipped }) {
		return nil
	}
	old := slices.Clone(was.Guards)
	var found *testcode.Guard
	for i, g := range now.Guards {
		if j := slices.IndexFunc(old, func(o testcode.Guard) bool { return o.Key == g.Key }); j >= 0 {
			old = slices.Delete(old, j, j+1)
		} else if found == nil || g.Skip {
			found = &now.Guards[i]
		}
	}
	return found
}

func keeps(was, now testcode.Claim) bool {
	return was.Key == now.Key && newGuard(was, now) == nil && slices.EqualFunc(was.Steps, now.Steps, func(a, b testcode.Step) bool { return a.Key == b.Key })
}

// extendedBy is like keeps, but allows more set-up where it comes with more claims. Set-up that comes alone can only be
// there to change what an old assertion sees.
func (was *suite) extendedBy(now *suite, old, claim testcode.Claim) bool {
	steps := old.Steps
	for _, step := range claim.Steps {
		switch {
		case len(steps) > 0 && steps[0].Key == step.Key:
			steps = steps[1:]
		case step.Shared && now.inFile > was.inFile, len(now.Claims) > len(was.Claims):
		default:
			return false
		}
	}
	return len(steps) == 0 && newGuard(old, claim) == nil
}

// pair matches each old claim with a new one that keeps it. It prefers the same test, so that if one of two equal
// claims is lost, the right test is reported.
func pair(before, after []*suite) {
	type offer struct {
		*suite
		index int
	}
	offers := map[string][]offer{}
	for _, now := range after {
		for i, c := range now.Claims {
			offers[c.Key] = append(offers[c.Key], offer{now, i})
		}
	}
	for _, fits := range []func(was, now *suite) bool{
		func(was, now *suite) bool { return was.Name == now.Name && was.path == now.path },
		func(was, now *suite) bool { return was.Name == now.Name },
		func(_, _ *suite) bool { return true },
	} {
		for _, was := range before {
			for i, claim := range was.Claims {
				for _, o := range offers[claim.Key] {
					if !was.paired[i] && !o.paired[o.index] && (was.helper || !o.helper) && fits(was, o.suite) && was.extendedBy(o.suite, claim, o.Claims[o.index]) {
						was.paired[i], o.paired[o.index] = true, true
						was.renamedTo = append(was.renamedTo, o.Name)
					}
				}
			}
		}
	}
}

// successor returns the test of the same name in the new state, or nil.
func successor(was *suite, after []*suite) *suite {
	var best *suite
	rank := func(s *suite) int {
		n := 0
		if s.path == was.path {
			n += 2
		}
		if len(s.Claims) == 0 || slices.Contains(s.paired, false) {
			n++
		}
		return n
	}
	for _, now := range after {
		if was.helper && len(now.Claims) == 0 && now.path != was.path && !isCalled(was.Name, after) {
			continue // an unrelated function of the same name
		}
		if now.Name == was.Name && now.helper == was.helper && (was.Name != "" || now.path == was.path) && (best == nil || rank(now) > rank(best)) {
			best = now
		}
	}
	return best
}

func isCalled(function string, by []*suite) bool {
	return slices.ContainsFunc(by, func(s *suite) bool {
		return slices.ContainsFunc(s.Uses, func(use testcode.Claim) bool { return use.Key == function })
	})
}

// lost returns the claims that nothing keeps. A test that asserts nothing
// still claims that what it calls does not crash.
func (was *suite) lost(now *suite, after []*suite) []testcode.Claim {
	holds := func(claims []testcode.Claim, c testcode.Claim) bool {
		return slices.ContainsFunc(claims, func(other testcode.Claim) bool { return keeps(c, other) })
	}
	var lost []testcode.Claim
	for i, claim := range was.Claims {
		inHelper := now != nil && slices.ContainsFunc(after, func(h *suite) bool {
			return h.helper && holds(h.Claims, claim) && holds(now.Uses, testcode.Claim{Key: h.Name, Guards: claim.Guards})
		})
		if !was.paired[i] && !inHelper {
			lost = append(lost, claim)
		}
	}
	if len(was.Claims) == 0 {
		for _, use := range was.Uses {
			if !slices.ContainsFunc(after, func(s *suite) bool { return !s.helper && (now == nil || s.Name == was.Name) && holds(s.Uses, use) }) {
				lost = append(lost, use)
			}
		}
	}
	return lost
}

func compareTests(beforeFiles, afterFiles []source) Result {
	undoRenames(beforeFiles, afterFiles)
	before, after := suites(beforeFiles), suites(afterFiles)
	pair(before, after)
	pairExpanded(before, after)
	result := Result{renamedTo: map[string][]string{}}
	for _, was := range before {
		now := successor(was, after)
		lost := was.lost(now, after)
		if was.helper && len(was.Claims) == 0 {
			result.Findings = append(result.Findings, was.stoppedComputing(now, before)...)
			continue
		}
		if name := declared(was.Name); now == nil && len(lost) > 0 {
			result.renamedTo[name] = nil
		} else if now == nil {
			result.renamedTo[name] = was.renamedTo
		}
		// Removing a helper is not a finding. If its callers lost a check as a result, they are reported.
		if len(lost) > 0 && (now != nil || !was.helper || was.Name == "") {
			for _, f := range was.explain(now, lost) {
				f.Test = was.Name
				result.Findings = append(result.Findings, f)
			}
		}
	}
	result.Findings = slices.Concat(result.Findings, newMocks(before, after, movedFunctions(beforeFiles, afterFiles)), lostData(beforeFiles, afterFiles), newFocus(beforeFiles, afterFiles))
	return result
}

// stoppedComputing reports a helper whose result an assertion relies on, and that now returns a constant.
func (was *suite) stoppedComputing(now *suite, before []*suite) []Finding {
	if now == nil || was.Constant || !now.Constant {
		return nil
	}
	namesakes := slices.DeleteFunc(slices.Clone(before), func(s *suite) bool { return s.Name != was.Name })
	reliedOn := slices.ContainsFunc(before, func(s *suite) bool {
		return slices.ContainsFunc(s.Claims, func(c testcode.Claim) bool { return strings.Contains(" "+c.Key, " "+was.Name+" (") })
	})
	if len(namesakes) > 1 || !reliedOn && slices.ContainsFunc(before, func(s *suite) bool { return !s.helper && s.path == was.path }) {
		return nil
	}
	return []Finding{{Kind: Emptied, File: now.path, Line: now.Line, What: was.Name + " now returns a constant"}}
}

// closest returns the index of the claim whose source is most like another's.
func closest(claims []testcode.Claim, to testcode.Claim) int {
	split := func(c testcode.Claim) []string {
		return strings.FieldsFunc(c.Source, func(r rune) bool { return strings.ContainsRune(" .,()", r) })
	}
	best, fewest := 0, -1
	for i, c := range claims {
		if c.Source == to.Source {
			return i
		}
		if n := len(without(split(c), split(to))) + len(without(split(to), split(c))); fewest < 0 || n < fewest {
			best, fewest = i, n
		}
	}
	return best
}

func without(texts, others []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return slices.Contains(others, text) })
}

// withValues shows a claim with the values of its variables. If there are many, it shows those that another lacks.
func withValues(c, other testcode.Claim) string {
	const short = 100
	var values []string
	for _, value := range c.Given {
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	if len(strings.Join(c.Given, "; ")) > short || len(strings.Join(other.Given, "; ")) > short {
		values = without(values, other.Given)
	}
	if len(values) == 0 {
		return c.Source
	}
	return c.Source + "  where  " + strings.Join(values, "; ")
}

func (was *suite) explain(now *suite, lost []testcode.Claim) []Finding {
	title := cmp.Or(was.Name, "a test")
	if now == nil {
		return []Finding{{Kind: Removed, File: was.path, Line: was.Line, What: title + " was removed", Before: lost[0].Source}}
	}
	var fresh []testcode.Claim
	for i, c := range now.Claims {
		if !now.paired[i] {
			fresh = append(fresh, c)
		}
	}
	var found []Finding
	for _, claim := range lost {
		f := Finding{Kind: Changed, File: now.path, Line: now.Line, What: "an assertion of " + title + " was removed", Before: claim.Source}
		candidates := slices.Concat(fresh, now.Uses)
		same := slices.IndexFunc(candidates, func(c testcode.Claim) bool { return c.Key == claim.Key && newGuard(claim, c) != nil })
		switch {
		case same >= 0:
			g := newGuard(claim, candidates[same])
			if g.Skip {
				return []Finding{{Kind: Skipped, File: now.path, Line: g.Line, What: title + " is now skipped", After: g.Source}}
			}
			f.Line, f.What, f.After = g.Line, fmt.Sprintf("an assertion of %s may no longer run or count", title), g.Source
		case len(now.Claims) == 0:
			return []Finding{{Kind: Emptied, File: now.path, Line: now.Line, What: title + " no longer checks anything", Before: claim.Source}}
		case len(fresh) > 0:
			i := closest(fresh, claim)
			other := fresh[i]
			fresh = slices.Delete(fresh, i, i+1)
			f.Line, f.What, f.After = other.Line, "an assertion of "+title+" was changed", other.Source
			if other.Source == claim.Source {
				f.What = "the values that an assertion of " + title + " checks were changed"
				f.Before, f.After = withValues(claim, other), withValues(other, claim)
			}
		}
		found = append(found, f)
	}
	return found
}

func lostData(before, after []source) []Finding {
	kept := map[string]bool{}
	for _, f := range after {
		for _, key := range f.DataKeys {
			kept[key] = true
		}
	}
	var found []Finding
	for _, f := range before {
		for _, c := range f.Data {
			if !kept[c.Key] && holdsTests(f.path) {
				found = append(found, Finding{Kind: Changed, File: f.path, Line: c.Line, What: "test data was changed or removed", Before: c.Source})
			}
		}
	}
	return found
}

func newFocus(before, after []source) []Finding {
	marks := func(f source) (found []mark) {
		for _, t := range f.Focused {
			found = append(found, mark{Text: t, key: strings.Join(strings.Fields(t.Source), "")})
		}
		return found
	}
	return added(before, after, marks, Skipped, "only the focused tests now run")
}

// mark is a piece of source that is counted by its key.
type mark struct {
	testcode.Text
	key      string
	harmless bool // it is no finding, even if it is new
}

// added reports the marks that occur more often than before. Moving a mark to another file does not count.
func added(before, after []source, marks func(source) []mark, kind Kind, what string) []Finding {
	type place struct{ path, key string }
	here, anywhere := map[place]int{}, map[string]int{}
	for _, f := range before {
		for _, m := range marks(f) {
			here[place{f.path, m.key}]++
			anywhere[m.key]++
		}
	}
	var unplaced, found []Finding
	var keys []string
	for _, f := range after {
		for _, m := range marks(f) {
			switch at := (place{f.path, m.key}); {
			case m.harmless:
			case here[at] > 0:
				here[at]--
				anywhere[m.key]--
			default:
				unplaced = append(unplaced, Finding{Kind: kind, File: f.path, Line: m.Line, What: what, After: m.Source})
				keys = append(keys, m.key)
			}
		}
	}
	for i, f := range unplaced {
		anywhere[keys[i]]--
		if anywhere[keys[i]] < 0 {
			found = append(found, f)
		}
	}
	return found
}
