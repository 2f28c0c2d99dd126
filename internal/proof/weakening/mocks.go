package weakening

import (
	"slices"

	"remit/internal/proof/testcode"
)

// movedFunctions returns the names that the old state declared, and that only test files declare now. Declaring one in
// a test file hides nothing.
func movedFunctions(before, after []source) map[string]bool {
	names := declaredIn(before)
	for _, f := range after {
		for _, d := range f.Declared {
			if !holdsTests(f.path) || testcode.HasInlineTests(f.path) && !d.Inline {
				delete(names, d.Name)
			}
		}
	}
	return names
}

// newMocks finds the old tests that gain a mock of something that their assertions call.
func newMocks(before, after []*suite, moved map[string]bool) []Finding {
	var found []Finding
	reported := map[testcode.Mock]bool{}
	for _, was := range before {
		if was.helper {
			continue
		}
		successors := []*suite{successor(was, after)}
		if successors[0] == nil {
			successors = slices.DeleteFunc(slices.Clone(after), func(s *suite) bool { return !slices.Contains(was.renamedTo, s.Name) })
		}
		for _, now := range successors {
			for _, m := range now.Mocks {
				hadIt := slices.ContainsFunc(was.Mocks, func(old testcode.Mock) bool { return old.Name == m.Name })
				if hadIt || reported[m] || m.Declared && moved[m.Name] {
					continue
				}
				if i := slices.IndexFunc(was.Claims, func(c testcode.Claim) bool { return calls(c, m.Name) }); i >= 0 {
					reported[m] = true
					found = append(found, Finding{
						Kind: Mocked, File: now.path, Line: m.Line, What: now.Name + " now replaces " + m.Name + ", which it tests",
						Before: was.Claims[i].Source, After: m.Source,
					})
				}
			}
		}
	}
	return found
}

// calls reports whether a claim, or a value that it checks, calls a function or a member of an object.
func calls(c testcode.Claim, name string) bool {
	for _, e := range c.Expand() {
		for i, w := range e.Words[:len(e.Words)-1] {
			if w == name && (e.Words[i+1] == "(" || e.Words[i+1] == ".") {
				return true
			}
		}
	}
	return false
}
