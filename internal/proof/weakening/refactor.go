package weakening

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/proof/testcode"
	"remit/internal/text/lazy"
)

func declaredIn(files []source) map[string]bool {
	names := map[string]bool{}
	for _, f := range files {
		for _, d := range f.Declared {
			names[d.Name] = true
		}
	}
	return names
}

// renames maps the new name of each renamed declaration to its old one. A declaration is renamed if its name is gone,
// and exactly one new name starts as it did.
func renames(before, after []source) map[string]string {
	only := func(files []source, others map[string]bool) map[string][]string {
		byStart := map[string][]string{}
		for _, f := range files {
			for _, d := range f.Declared {
				if !others[d.Name] && !slices.Contains(byStart[d.Start], d.Name) {
					byStart[d.Start] = append(byStart[d.Start], d.Name)
				}
			}
		}
		return byStart
	}
	gone, fresh := only(before, declaredIn(after)), only(after, declaredIn(before))
	oldName := map[string]string{}
	for start, names := range fresh {
		if len(names) != 1 || len(gone[start]) != 1 {
			continue
		}
		// Of several old names that became one, take the same one in every run.
		if known, ok := oldName[names[0]]; !ok || gone[start][0] < known {
			oldName[names[0]] = gone[start][0]
		}
	}
	return oldName
}

// interpolated matches the start of a name's use inside a template literal or an f-string.
var interpolated = lazy.Regexp(`\{\w+`)

// undoRenames gives renamed declarations their old names in the keys of both states, so that an assertion that only
// follows a rename is the same claim.
func undoRenames(before, after []source) {
	oldName := renames(before, after)
	if len(oldName) == 0 {
		return
	}
	undo := func(key string) string {
		words := strings.Split(key, " ")
		for i, w := range words {
			if old, ok := oldName[w]; ok {
				words[i] = old
			}
		}
		return interpolated().ReplaceAllStringFunc(strings.Join(words, " "), func(use string) string {
			return "{" + cmp.Or(oldName[use[1:]], use[1:])
		})
	}
	undoClaims := func(claims []testcode.Claim) {
		for i := range claims {
			c := &claims[i]
			c.Key = undo(c.Key)
			for j := range c.Guards {
				c.Guards[j].Key = undo(c.Guards[j].Key)
			}
			for j := range c.Steps {
				c.Steps[j].Key = undo(c.Steps[j].Key)
			}
		}
	}
	for _, f := range slices.Concat(before, after) {
		undoClaims(f.Data)
		for i, key := range f.DataKeys {
			f.DataKeys[i] = undo(key)
		}
		for i, h := range f.Helpers {
			f.Helpers[i].Name = undo(h.Name)
		}
		for _, t := range slices.Concat(f.Tests, f.Helpers) {
			undoClaims(t.Claims)
			undoClaims(t.Uses)
			for i, m := range t.Mocks {
				t.Mocks[i].Name = undo(m.Name)
			}
		}
	}
}

// pairExpanded pairs the old claims that new tests still make once variables, rows and helpers are written out.
func pairExpanded(before, after []*suite) {
	hasUnpaired := func(s *suite) bool { return !s.helper && slices.Contains(s.paired, false) }
	if !slices.ContainsFunc(before, hasUnpaired) {
		return
	}
	type offer struct {
		*suite
		guards []testcode.Guard
	}
	key := func(e testcode.Expansion) string { return strings.Join(e.Words, " ") }
	offers := map[string][]offer{}
	rewritten := map[string]bool{}
	for _, now := range after {
		if !hasUnpaired(now) {
			continue
		}
		rewritten[now.Name] = true
		for _, c := range now.Claims {
			for _, e := range c.Expand() {
				offers[key(e)] = append(offers[key(e)], offer{now, e.Guards})
			}
		}
	}
	// take uses up an offer for each expansion of a claim, and reports whether there was one for all.
	take := func(was *suite, c testcode.Claim) bool {
		expansions, taken := c.Expand(), 0
		for _, e := range expansions {
			same := offers[key(e)]
			i := slices.IndexFunc(same, func(o offer) bool {
				return newGuard(testcode.Claim{Guards: e.Guards}, testcode.Claim{Guards: o.guards}) == nil
			})
			if i >= 0 {
				was.renamedTo = append(was.renamedTo, same[i].Name)
				offers[key(e)] = slices.Delete(same, i, i+1)
				taken++
			}
		}
		return taken > 0 && taken == len(expansions)
	}
	// The claims that are paired already go first, so that no offer stands for two old claims.
	for _, was := range before {
		for i, c := range was.Claims {
			if was.paired[i] && slices.ContainsFunc(was.renamedTo, func(name string) bool { return rewritten[name] }) {
				take(was, c)
			}
		}
	}
	for _, was := range before {
		for i, c := range was.Claims {
			if !was.helper && !was.paired[i] {
				was.paired[i] = take(was, c)
			}
		}
	}
}
