package testcode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

func (o *outline) file() *File {
	o.finish()
	f := &File{Comments: o.texts(o.comments), Focused: o.texts(o.focused), Declared: o.declarations()}
	r := newResolver(o)
	mocks := o.placedMocks()
	for _, t := range o.tests {
		test := Test{Name: t.name, Line: o.text(t.span).Line, EndLine: o.text(span{t.end, t.end}).Line, Uses: o.uses(t.body), Mocks: o.mocksOver(t, mocks)}
		for _, tab := range o.tables {
			if tab.over.contains(t.span) {
				test.addRows(r.rowsOf(tab.value, o.guardsOver(t.body)))
			}
		}
		f.Tests = append(f.Tests, test)
	}
	helpers := map[int]*Test{}
	named := slices.DeleteFunc(slices.Clone(o.funcs), func(f function) bool { return f.name == "" })
	for _, c := range o.checks {
		var owner *Test
		if i := innermost(o.tests, c.span); i >= 0 {
			owner = &f.Tests[i]
		} else {
			i := innermost(named, c.span)
			if helpers[i] == nil {
				helpers[i] = &Test{Line: o.text(c.span).Line}
				if i >= 0 {
					helpers[i].Name = named[i].name
				}
			}
			owner = helpers[i]
		}
		claim, rows := r.claim(c)
		owner.Claims = append(owner.Claims, claim)
		owner.addRows(rows)
	}
	for i := -1; i < len(named); i++ {
		if helpers[i] != nil {
			f.Helpers = append(f.Helpers, *helpers[i])
		} else if i >= 0 && !slices.ContainsFunc(o.tests, func(t function) bool { return t.span == named[i].span }) {
			h := named[i]
			f.Helpers = append(f.Helpers, Test{Name: h.name, Line: o.text(h.span).Line, Constant: o.returnsConstant(h)})
		}
	}
	f.Data, f.DataKeys = r.data()
	return f
}

// addRows adds the table rows that the test does not already have as claims.
func (t *Test) addRows(rows []Claim) {
	for _, row := range rows {
		if !slices.ContainsFunc(t.Claims, func(c Claim) bool { return c.Text == row.Text }) {
			t.Claims = append(t.Claims, row)
		}
	}
}

func (o *outline) uses(body span) []Claim {
	var uses []Claim
	words := o.wordsIn(body)
	for i, w := range words[:max(len(words)-1, 0)] {
		if words[i+1].text == "(" && isIdentifier(w.text) && !slices.ContainsFunc(uses, func(c Claim) bool { return c.Key == w.text }) {
			uses = append(uses, Claim{Text: o.text(w.span), Key: w.text, Guards: o.guardsOver(w.span)})
		}
	}
	return uses
}

var identifier = lazy.Regexp(`^[\pL_$][\pL\d_$]*$`)

func isIdentifier(text string) bool { return identifier().MatchString(text) }

// resolver follows an assertion's variables back to their values.
type resolver struct {
	*outline
	local  map[string][]scopedDef
	global []def
	nested []span // function bodies whose assertions are claims of their own
	steps  map[step]*keyBuilder
}

type scopedDef struct {
	def
	scope span
}

func newResolver(o *outline) *resolver {
	r := &resolver{outline: o, local: map[string][]scopedDef{}, steps: map[step]*keyBuilder{}}
	for _, d := range o.defs {
		if scope := o.scope(d.value); scope != o.whole() || d.kind == iterated {
			r.local[d.name] = append(r.local[d.name], scopedDef{d, scope})
		} else if d.kind != invoked {
			r.global = append(r.global, d)
		}
	}
	for _, f := range o.funcs {
		if o.asserts(f.body) {
			r.nested = append(r.nested, f.body)
		}
	}
	return r
}

// reaching returns the definitions that may have given a variable its value.
func (r *resolver) reaching(w word) []def {
	var found []def
	for _, d := range slices.Backward(r.local[w.text]) {
		if d.value.end > w.start || !d.scope.contains(w.span) {
			continue
		}
		found = append(found, d.def)
		conditional := slices.ContainsFunc(r.guards, func(g guard) bool { return g.over.contains(d.value) && !g.over.contains(w.span) })
		if d.kind == iterated || d.kind == assigned && !conditional {
			return found
		}
	}
	// A parameter, such as Go's t, is not altered by the calls on it.
	return slices.DeleteFunc(found, func(d def) bool { return d.kind == invoked })
}

// keyBuilder builds the key of one claim.
type keyBuilder struct {
	strings.Builder
	numbers map[string]int
	seen    map[def]bool
	tables  []span
	given   []string
	steps   []step // the set-up that was left out of the key
	ofStep  bool   // the key is that of a step, which reads nothing for the assertion
}

func newKeyBuilder(prefix string) *keyBuilder {
	s := &keyBuilder{numbers: map[string]int{}, seen: map[def]bool{}}
	s.WriteString(prefix)
	return s
}

func (r *resolver) claim(c check) (Claim, []Claim) {
	s := newKeyBuilder(c.label)
	for _, part := range c.parts {
		r.writeKey(s, part, 0, false)
	}
	steps := r.stepsOf(s, c.span)
	claim := Claim{Text: r.text(cmp.Or(c.shown, c.span)), Key: s.String(), Guards: r.guardsOver(c.span), Given: s.given, Steps: steps}
	claim.expand = func() []Expansion { return r.expand(c, nil, 0) }
	var rows []Claim
	for _, value := range s.tables {
		rows = append(rows, r.rowsOf(value, nil)...)
	}
	return claim, rows
}

// writeKey writes an assertion (depth 0) and the values of its variables (depth 1) in full. From deeper set-up code it
// writes only the constants, so that such code can be rearranged. A list that a loop iterates over is saved separately
// as a table.
func (r *resolver) writeKey(s *keyBuilder, at span, depth int, looped bool) {
	var rows span
	if l := r.listIn(at); looped && l != nil {
		rows = l.span
		s.tables = append(s.tables, l.span)
	}
	omitted := []span{rows}
	for _, body := range r.nested {
		if at.contains(body) && at != body {
			omitted = append(omitted, body)
		}
	}
	var pending []def
	words := r.wordsIn(at)
	for i, w := range words {
		if slices.ContainsFunc(omitted, func(s span) bool { return s.contains(w.span) }) {
			continue
		}
		if w.kind == name {
			if defs := r.reaching(w); len(defs) > 0 {
				for _, d := range defs {
					if !looped && s.isStep(d, words, i) {
						s.steps = append(s.steps, step{d, min(depth+1, 2)})
					} else {
						pending = append(pending, d)
					}
				}
				if depth <= 1 && s.numbers[w.text] == 0 {
					s.numbers[w.text] = len(s.numbers) + 1
				}
				w.text = fmt.Sprint("$", s.numbers[w.text])
			}
		}
		if depth <= 1 || w.kind == literal {
			s.WriteString(w.text + " ")
		}
	}
	for _, d := range pending {
		if !s.seen[d] {
			s.seen[d] = true
			s.given = append(s.given, r.describe(d))
			r.writeKey(s, d.value, depth+1, looped || d.kind == iterated)
		}
	}
}

// describe shows a definition to a person.
func (o *outline) describe(d def) string {
	source := o.text(d.value).Source
	switch {
	case d.kind == invoked:
		return source
	case d.member != "":
		return d.name + "." + d.member + " = " + source
	}
	return d.name + " = " + source
}

// listIn returns the first outermost list in a span, or nil.
func (o *outline) listIn(s span) *list {
	var found *list
	for i, l := range o.lists {
		if s.contains(l.span) && (found == nil || l.start < found.start) {
			found = &o.lists[i]
		}
	}
	return found
}

// rowsOf makes each row a claim of its own, so that adding rows to a table changes no existing claim.
func (r *resolver) rowsOf(value span, guards []Guard) []Claim {
	rows := []span{value}
	if l := r.listIn(value); l != nil {
		rows = l.rows
	}
	claims := make([]Claim, len(rows))
	for i, row := range rows {
		s := newKeyBuilder("row ")
		r.writeKey(s, row, 1, false)
		claims[i] = Claim{Text: r.text(row), Key: s.String(), Guards: guards, Steps: r.stepsOf(s, row)}
	}
	return claims
}

// data returns the constants declared outside functions. They are claims by
// themselves, since the tests that use them may be in another file.
func (r *resolver) data() (claims []Claim, keys []string) {
	asserted := map[string]bool{}
	for _, c := range r.checks {
		for _, part := range c.parts {
			words := r.wordsIn(part)
			for i, w := range words {
				asserted[w.text] = asserted[w.text] || isCompared(words, i)
			}
		}
	}
	for _, d := range r.global {
		if r.isFunction(d) || r.imports(d) || !slices.ContainsFunc(r.wordsIn(d.value), func(w word) bool { return w.kind == literal }) {
			continue
		}
		whole := Claim{Text: r.text(d.value), Key: d.name + " = " + r.shape(d.value)}
		rows := r.rowsOf(d.value, nil)
		if asserted[d.name] || r.listIn(d.value) == nil {
			claims = append(claims, whole)
		} else {
			claims = append(claims, rows...)
		}
		for _, c := range append(rows, whole) {
			keys = append(keys, c.Key)
		}
	}
	return claims, keys
}
