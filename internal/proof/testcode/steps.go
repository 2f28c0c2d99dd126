package testcode

import (
	"cmp"
	"slices"

	"remit/internal/text/lazy"
)

// step is a definition that prepares an object, and the depth at which a claim reaches it.
type step struct {
	def
	depth int
}

// isStep reports whether a definition only prepares the object that words[i] names. One that alters the very value
// that the words read is no step: adding it would change what an assertion says.
func (s *keyBuilder) isStep(d def, words []word, i int) bool {
	if d.kind != invoked && d.member == "" {
		return false
	}
	readsMember := !s.ofStep && slices.ContainsFunc(words[i:], func(w word) bool { return w.text == d.member })
	return !readsMember && !isCompared(words, i)
}

var comparing = lazy.Regexp(`(?i)equal|contain|match|diff|^(to[A-Z]\w*|len|sorted|list|set|tuple|dict|str|string|repr|sum|stringify|keys|values|same|is|true|false)$`)

// isCompared reports whether words[i] is used for its own value. It is not when it is the receiver of a member, or an
// argument of the code under test.
func isCompared(words []word, i int) bool {
	if i+1 < len(words) && words[i+1].text == "." {
		return i+2 < len(words) && slices.Contains([]string{"length", "size"}, words[i+2].text)
	}
	for open := 0; i > 1; i-- {
		switch words[i-1].text {
		case ")":
			open--
		case "(":
			open++
		}
		if open > 0 {
			callee := words[i-2].text
			return !isIdentifier(callee) || asserting().MatchString(callee) || comparing().MatchString(callee)
		}
	}
	return true
}

// stepsOf returns the steps that a key left out, and those that they depend on. It adds what they show, and the tables
// that they read, to the key's builder.
func (r *resolver) stepsOf(s *keyBuilder, claim span) []Step {
	var found []step
	seen := map[def]bool{}
	add := func(steps []step) {
		for _, st := range steps {
			if !seen[st.def] {
				seen[st.def] = true
				found = append(found, st)
			}
		}
	}
	add(s.steps)
	for i := 0; i < len(found); i++ {
		st := found[i]
		if r.steps[st] == nil {
			key := newKeyBuilder("")
			key.ofStep = true
			key.given = []string{r.describe(st.def)}
			r.writeKey(key, st.value, st.depth, false)
			r.steps[st] = key
		}
		add(r.steps[st].steps)
	}
	slices.SortFunc(found, func(a, b step) int { return cmp.Compare(a.value.end, b.value.end) })
	test := innermost(r.tests, claim)
	var steps []Step
	for _, st := range found {
		key := r.steps[st]
		s.given = append(s.given, key.given...)
		for _, table := range key.tables {
			if !slices.Contains(s.tables, table) {
				s.tables = append(s.tables, table)
			}
		}
		if key.Len() > 0 {
			steps = append(steps, Step{key.String(), test >= 0 && !r.tests[test].contains(st.value)})
		}
	}
	return steps
}
