package testcode

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Expansion is an assertion with its variables written out, for one row of its table and one call of its helper. It
// stays the same when tests become a table, or when assertions move into a helper in the same file.
type Expansion struct {
	Words  []string
	Guards []Guard
}

// Expand returns what a claim asserts. It returns nothing for a row, or for a claim that is too large to write out.
func (c Claim) Expand() []Expansion {
	if c.expand == nil {
		return nil
	}
	return c.expand()
}

const (
	maxWords      = 2000
	maxExpansions = 1000
	maxHelpers    = 3 // how deep helpers may call helpers
)

// values maps a name, or a name and a field such as "row.want", to the words of its value.
type values map[string][]string

// expand writes out a check, given the values of the parameters of the helper that it is in.
func (r *resolver) expand(c check, params values, depth int) []Expansion {
	rows, loops := r.rowsOver(c.span, params)
	var all []Expansion
	for _, row := range rows {
		guards := r.expandGuards(c.span, row, loops)
		var found []Expansion
		if helper := r.helper(c); helper != nil && depth < maxHelpers {
			found = r.expandCall(c, *helper, row, depth)
		} else if words := r.writeOut(row, c.parts...); len(words) < maxWords {
			found = []Expansion{{Words: append([]string{c.label}, words...)}}
		}
		if len(found) == 0 || len(all) > maxExpansions {
			return nil
		}
		for _, e := range found {
			all = append(all, Expansion{e.Words, slices.Concat(guards, e.Guards)})
		}
	}
	return all
}

// helper returns the asserting function that a check calls, if it is in this file.
func (r *resolver) helper(c check) *function {
	for i, f := range r.funcs {
		if f.name != "" && f.name == c.callee && len(f.params) == len(c.args) && r.asserts(f.body) {
			return &r.funcs[i]
		}
	}
	return nil
}

func (r *resolver) expandCall(c check, helper function, row values, depth int) []Expansion {
	params := values{}
	for i, param := range helper.params {
		params[param] = r.writeOut(row, c.args[i])
	}
	var all []Expansion
	for _, inner := range r.checks {
		if helper.body.contains(inner.span) {
			found := r.expand(inner, params, depth+1)
			if len(found) == 0 {
				return nil
			}
			all = append(all, found...)
		}
	}
	return all
}

// expandGuards returns the guards over a span, without the loops whose rows have been written out.
func (r *resolver) expandGuards(s span, row values, loops []span) []Guard {
	var guards []Guard
	for i, g := range r.guards {
		if !g.over.contains(s) || g.label == "loop" && slices.Contains(loops, g.over) {
			continue
		}
		described := r.described[i]
		if g.label == "if" || g.label == "else" {
			described.Key = g.label + " " + strings.Join(r.writeOut(row, g.head), " ")
		}
		guards = append(guards, described)
	}
	return guards
}

// rowsOver returns the values for each time that the code in a span runs, and the bodies of the loops that give them.
func (r *resolver) rowsOver(s span, params values) (rows []values, loops []span) {
	rows = []values{params}
	for _, b := range r.bindings {
		if !b.over.contains(s) {
			continue
		}
		table := r.tableAt(b.rows)
		if table == nil || len(rows)*len(table.rows) > maxExpansions {
			continue
		}
		var product []values
		for _, outer := range rows {
			for _, row := range table.rows {
				product = append(product, r.bind(b, row, outer))
			}
		}
		rows, loops = product, append(loops, b.over)
	}
	return rows, loops
}

// tableAt returns the list that an expression is, or names, or nil.
func (r *resolver) tableAt(s span) *list {
	if words := r.wordsIn(s); len(words) == 1 {
		if defs := r.valueOf(words[0]); len(defs) == 1 {
			s = defs[0].value
		}
	}
	if l := r.listIn(s); l != nil && l.span == s {
		return l
	}
	return nil
}

func (r *resolver) bind(b binding, row span, outer values) values {
	bound := values{}
	maps.Copy(bound, outer)
	fields := r.records[row]
	if len(b.names) == 1 {
		bound[b.names[0]] = r.writeOut(outer, row)
	}
	for i, f := range fields {
		value := r.writeOut(outer, f.value)
		switch {
		case f.name != "" && len(b.names) == 1:
			bound[b.names[0]+"."+f.name] = value
		case slices.Contains(b.names, f.name):
			bound[f.name] = value
		case f.name == "" && i < len(b.names) && (len(b.names) > 1 || b.spread):
			bound[b.names[i]] = value
		}
	}
	return bound
}

// valueOf returns the definitions that give a word its value, oldest first.
func (r *resolver) valueOf(w word) []def {
	if w.kind != name {
		return nil
	}
	defs := r.reaching(w)
	slices.Reverse(defs)
	if len(defs) > 0 {
		return defs
	}
	for _, d := range r.global {
		if d.name == w.text && d.member == "" && !r.imports(d) && !r.isFunction(d) {
			defs = append(defs, d)
		}
	}
	return defs
}

func (o *outline) isFunction(d def) bool {
	return slices.ContainsFunc(o.funcs, func(f function) bool { return f.span == d.value })
}

// writeOut returns the words of some spans, with each variable replaced by its value. A value is written once: later
// uses of it are "$" and the number of its first use.
func (r *resolver) writeOut(bound values, parts ...span) []string {
	var out []string
	written := map[def]int{}
	var write func(s span)
	write = func(s span) {
		words := r.wordsIn(s)
		for i := 0; i < len(words) && len(out) < maxWords; i++ {
			w := words[i]
			if i+2 < len(words) && w.kind == name && words[i+1].text == "." && bound[w.text+"."+words[i+2].text] != nil {
				out = append(out, bound[w.text+"."+words[i+2].text]...)
				i += 2
				continue
			}
			defs := r.valueOf(w)
			reassigned := slices.ContainsFunc(r.reaching(w), func(d def) bool { return d.kind != iterated })
			if value, ok := bound[w.text]; ok && w.kind == name && !reassigned {
				out = append(out, value...)
				continue
			}
			if len(defs) == 0 {
				out = append(out, w.text)
			}
			for _, d := range defs {
				if value := r.wordsIn(d.value); written[d] == 0 || len(value) == 1 && isConstant(value[0]) {
					written[d] = len(written) + 1
					write(d.value)
				} else {
					out = append(out, "$"+strconv.Itoa(written[d]))
				}
			}
		}
	}
	for _, part := range parts {
		write(part)
	}
	return out
}
