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
	f := &File{}
	for _, s := range o.comments {
		f.Comments = append(f.Comments, o.text(s))
	}
	for _, s := range o.focused {
		f.Focused = append(f.Focused, o.text(s))
	}
	r := newResolver(o)
	for _, t := range o.tests {
		test := Test{Name: t.name, Line: o.text(t.span).Line, Uses: o.uses(t.body)}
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
		}
	}
	f.Data = r.data()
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
}

type scopedDef struct {
	def
	scope span
}

func newResolver(o *outline) *resolver {
	r := &resolver{outline: o, local: map[string][]scopedDef{}}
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
}

func (r *resolver) claim(c check) (Claim, []Claim) {
	s := &keyBuilder{numbers: map[string]int{}, seen: map[def]bool{}}
	s.WriteString(c.label)
	for _, part := range c.parts {
		r.writeKey(s, part, 0, false)
	}
	claim := Claim{r.text(cmp.Or(c.shown, c.span)), s.String(), r.guardsOver(c.span), strings.Join(s.given, "; ")}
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
	for _, w := range r.wordsIn(at) {
		if slices.ContainsFunc(omitted, func(s span) bool { return s.contains(w.span) }) {
			continue
		}
		if w.kind == name {
			if defs := r.reaching(w); len(defs) > 0 {
				pending = append(pending, defs...)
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
			if source := r.text(d.value).Source; d.kind == invoked {
				s.given = append(s.given, source)
			} else {
				s.given = append(s.given, d.name+" = "+source)
			}
			r.writeKey(s, d.value, depth+1, looped || d.kind == iterated)
		}
	}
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
		s := &keyBuilder{numbers: map[string]int{}, seen: map[def]bool{}}
		s.WriteString("row ")
		r.writeKey(s, row, 1, false)
		claims[i] = Claim{Text: r.text(row), Key: s.String(), Guards: guards}
	}
	return claims
}

// data returns the constants declared outside functions. They are claims by
// themselves, since the tests that use them may be in another file.
func (r *resolver) data() []Claim {
	asserted := map[string]bool{}
	for _, c := range r.checks {
		for _, part := range c.parts {
			for _, w := range r.wordsIn(part) {
				asserted[w.text] = true
			}
		}
	}
	var claims []Claim
	for _, d := range r.global {
		isFunction := slices.ContainsFunc(r.funcs, func(f function) bool { return f.span == d.value })
		if isFunction || r.imports(d) || !slices.ContainsFunc(r.wordsIn(d.value), func(w word) bool { return w.kind == literal }) {
			continue
		}
		if asserted[d.name] || r.listIn(d.value) == nil {
			claims = append(claims, Claim{Text: r.text(d.value), Key: d.name + " = " + r.shape(d.value)})
		} else {
			claims = append(claims, r.rowsOf(d.value, nil)...)
		}
	}
	return claims
}
