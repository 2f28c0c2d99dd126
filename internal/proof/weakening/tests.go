package weakening

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/proof/testcode"
)

func holdsTests(path string) bool { return testcode.IsTest(path) || strings.HasSuffix(path, ".rs") }

// suite is a test or a helper in a file, and which of its claims are paired
// with one in the other state.
type suite struct {
	testcode.Test
	path      string
	helper    bool
	paired    []bool
	renamedTo []string // the tests of the new state that keep its claims
}

func suites(files []source) []*suite {
	var all []*suite
	for _, f := range files {
		if !holdsTests(f.path) {
			continue
		}
		for i, t := range slices.Concat(f.Tests, f.Helpers) {
			all = append(all, &suite{Test: t, path: f.path, helper: i >= len(f.Tests)})
		}
	}
	for _, s := range all {
		s.paired = make([]bool, len(s.Claims))
	}
	return all
}

// newGuard returns a guard on a claim that was not there before, or nil.
func newGuard(was, now testcode.Claim) *testcode.Guard {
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

func keeps(was, now testcode.Claim) bool { return was.Key == now.Key && newGuard(was, now) == nil }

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
					if !was.paired[i] && !o.paired[o.index] && (was.helper || !o.helper) && fits(was, o.suite) && keeps(claim, o.Claims[o.index]) {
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
		if now.Name == was.Name && now.helper == was.helper && (was.Name != "" || now.path == was.path) && (best == nil || rank(now) > rank(best)) {
			best = now
		}
	}
	return best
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
	before, after := suites(beforeFiles), suites(afterFiles)
	pair(before, after)
	result := Result{renamedTo: map[string][]string{}}
	for _, was := range before {
		now := successor(was, after)
		lost := was.lost(now, after)
		if name := declared(was.Name); now == nil && len(lost) > 0 {
			result.renamedTo[name] = nil
		} else if now == nil {
			result.renamedTo[name] = was.renamedTo
		}
		// Removing a helper is not a finding. If its callers lost a check as a result, they are reported.
		if len(lost) > 0 && (now != nil || !was.helper || was.Name == "") {
			result.Findings = append(result.Findings, was.explain(now, lost)...)
		}
	}
	result.Findings = slices.Concat(result.Findings, lostData(beforeFiles, afterFiles), newFocus(beforeFiles, afterFiles))
	return result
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
			i := slices.IndexFunc(fresh, func(c testcode.Claim) bool { return c.Source == claim.Source })
			other := fresh[max(i, 0)]
			fresh = slices.Delete(fresh, max(i, 0), max(i, 0)+1)
			f.Line, f.What, f.After = other.Line, "an assertion of "+title+" was changed", other.Source
			if i >= 0 {
				f.What = "the values that an assertion of " + title + " checks were changed"
				f.Before, f.After = claim.Source+"  where  "+claim.Given, other.Source+"  where  "+other.Given
			}
		}
		found = append(found, f)
	}
	return found
}

func lostData(before, after []source) []Finding {
	kept := map[string]bool{}
	for _, f := range after {
		for _, c := range f.Data {
			kept[c.Key] = kept[c.Key] || holdsTests(f.path)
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
	marks := func(f source) []testcode.Text {
		if !holdsTests(f.path) {
			return nil
		}
		return f.Focused
	}
	return added(before, after, marks, Skipped, "only the focused tests now run")
}

// added reports the texts that occur more often than before. Moving a text to another file does not count.
func added(before, after []source, texts func(source) []testcode.Text, kind Kind, what string) []Finding {
	type place struct{ path, key string }
	key := func(t testcode.Text) string { return strings.Join(strings.Fields(t.Source), "") }
	here, anywhere := map[place]int{}, map[string]int{}
	for _, f := range before {
		for _, t := range texts(f) {
			here[place{f.path, key(t)}]++
			anywhere[key(t)]++
		}
	}
	var unplaced, found []Finding
	for _, f := range after {
		for _, t := range texts(f) {
			if at := (place{f.path, key(t)}); here[at] > 0 {
				here[at]--
				anywhere[key(t)]--
			} else {
				unplaced = append(unplaced, Finding{Kind: kind, File: f.path, Line: t.Line, What: what, After: t.Source})
			}
		}
	}
	for _, f := range unplaced {
		k := key(testcode.Text{Source: f.After})
		anywhere[k]--
		if anywhere[k] < 0 {
			found = append(found, f)
		}
	}
	return found
}
