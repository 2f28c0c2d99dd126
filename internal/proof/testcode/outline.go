package testcode

import (
	"cmp"
	"slices"
	"strings"

	"remit/internal/text/lazy"
	"remit/internal/text/words"
)

// span is a range of bytes.
type span struct{ start, end int }

func (s span) contains(inner span) bool { return s.start <= inner.start && inner.end <= s.end }

type tokenKind int

const (
	other tokenKind = iota
	name
	literal
)

// word is a token, normalized so that formatting does not change it.
type word struct {
	span
	text string
	kind tokenKind
}

// outline is what a language's reader finds in a file. Everything that uses it is independent of the language.
type outline struct {
	src      []byte
	words    []word
	comments []span
	funcs    []function
	tests    []function
	checks   []check
	calls    []call
	guards   []guard
	exits    []exit
	defs     []def
	lists    []list
	tables   []table
	focused  []span
	records  map[span][]field
	bindings []binding
	mocks    []mock
	branches []branch
	imported map[string][]string // the names that a script imports, by module

	// These are filled in by finish.
	lineEnds  []int
	variables map[string][]scopedDef
	described []Guard // the guards, in the form that claims hold
}

type function struct {
	span
	name   string
	body   span
	params []string
	method bool
}

// check is an assertion. Its parts leave out the message that it would print.
type check struct {
	span
	parts  []span
	label  string
	shown  span   // what a person should see, if not the span itself
	callee string // the function that it calls, if it is a plain call
	args   []span
}

type call struct {
	span
	names []string // of a.b().c(): a, b and c
	args  []span
}

// guard is a condition or a mark such as a skip (head), and the code that it controls (over).
type guard struct {
	head, over span
	label      string
	skip       bool
	shown      span // what a person should see, if not the head
}

// exit is a return or a skip, which ends the function around it.
type exit struct {
	span
	skip bool
}

type defKind int

const (
	assigned defKind = iota
	iterated         // a loop's variable
	altered          // x.y = 1, x += 1
	invoked          // x.add(1), which may alter x
)

// def gives a variable a value.
type def struct {
	name   string
	value  span
	kind   defKind
	member string // what it alters: y in x.y = 1 and in x.y.add(1)
}

type list struct {
	span
	rows []span
}

// table holds the arguments with which the tests in a span are run.
type table struct{ value, over span }

func newOutline(src []byte) *outline {
	return &outline{src: src, records: map[span][]field{}, imported: map[string][]string{}}
}

// memberOf returns the last name of a chain such as x.y.z, unless it is the variable itself.
func memberOf(chain []string) string {
	if len(chain) < 2 {
		return ""
	}
	return chain[len(chain)-1]
}

func (o *outline) whole() span { return span{0, len(o.src)} }

func (o *outline) wordsIn(s span) []word {
	at := func(offset int) int {
		i, _ := slices.BinarySearchFunc(o.words, offset, func(w word, offset int) int { return cmp.Compare(w.start, offset) })
		return i
	}
	return o.words[at(s.start):at(max(s.start, s.end))]
}

const maxSource = 200

func (o *outline) text(s span) Text {
	source := strings.Join(strings.Fields(string(o.src[s.start:min(s.end, s.start+4*maxSource)])), " ")
	line, _ := slices.BinarySearch(o.lineEnds, s.start)
	return Text{line + 1, words.Clip(source, maxSource)}
}

// innermost returns the index of the smallest function around a span, or -1.
func innermost(funcs []function, s span) int {
	found := -1
	for i, f := range funcs {
		if f.contains(s) && f.span != s && (found < 0 || funcs[found].contains(f.span)) {
			found = i
		}
	}
	return found
}

// scope returns the function around a span, or the file.
func (o *outline) scope(s span) span {
	if i := innermost(o.funcs, s); i >= 0 {
		return o.funcs[i].span
	}
	return o.whole()
}

func (o *outline) asserts(s span) bool {
	return slices.ContainsFunc(o.checks, func(c check) bool { return s.contains(c.span) })
}

var asserting = lazy.Regexp(`^_?(?i:assert|expect|should|verify|check|must)([A-Z_]|$)|^\w+Assert$|^(fail|raises|warns|(not)?([dD]eep)?([sS]trict)?[eE]qual|ok|throws|rejects|doesNot[A-Z]\w+)$`)

// index notes where lines end and where variables are defined.
func (o *outline) index() {
	for i, c := range o.src {
		if c == '\n' {
			o.lineEnds = append(o.lineEnds, i)
		}
	}
	o.variables = map[string][]scopedDef{}
	for _, d := range o.defs {
		if d.kind != invoked {
			o.variables[d.name] = append(o.variables[d.name], scopedDef{d, o.scope(d.value)})
		}
	}
}

// definitions returns the definitions of a variable that are visible at a word.
func (o *outline) definitions(w word) []def {
	var found []def
	for _, d := range o.variables[w.text] {
		if w.kind == name && d.scope.contains(w.span) && d.member == "" {
			found = append(found, d.def)
		}
	}
	return found
}

// finish turns asserting calls into checks, and exits into guards.
func (o *outline) finish() {
	o.index()
	promote := func(is func(call) bool) {
		o.calls = slices.DeleteFunc(o.calls, func(c call) bool {
			if is(c) {
				o.checks = append(o.checks, c.check())
			}
			return is(c)
		})
	}
	promote(func(c call) bool { return slices.ContainsFunc(c.names, asserting().MatchString) })
	helpers := map[string]bool{}
	for _, f := range o.funcs {
		helpers[f.name] = helpers[f.name] || f.name != "" && o.asserts(f.body)
	}
	promote(func(c call) bool { return len(c.names) > 0 && helpers[c.names[len(c.names)-1]] })
	slices.SortStableFunc(o.checks, func(a, b check) int { return cmp.Compare(a.start, b.start) })
	slices.SortStableFunc(o.defs, func(a, b def) int { return cmp.Compare(a.value.end, b.value.end) })
	o.defs = slices.DeleteFunc(o.defs, func(d def) bool { return d.kind == invoked && o.asserts(d.value) })

	branches := len(o.guards)
	for _, e := range o.exits {
		g := guard{head: e.span, over: span{e.end, o.scope(e.span).end}, label: "exit", skip: e.skip}
		if e.skip && plainSkip().MatchString(o.shape(e.span)) {
			g.label, g.head, g.shown = "skip", span{}, e.span // the reason that it gives does not matter
		}
		failed := false
		for _, around := range o.guards[:branches] {
			if around.over.contains(e.span) {
				g.label += " " + o.guardKey(around)
				failed = around.label == "if" && o.asserts(span{around.over.start, e.start}) && !e.skip
			}
		}
		if g.label == AlwaysSkipped { // it may be under a condition that is no guard, such as an except clause
			g.label = "skip here"
		}
		if e.skip { // a skip ends the test even from its last line
			g.over = o.scope(e.span)
		}
		if !failed { // returning after a failure hides no assertion
			o.guards = append(o.guards, g)
		}
	}
	for _, d := range o.defs {
		if (d.name == "expect" || d.name == "assert") && d.kind != invoked && !o.imports(d) {
			o.guards = append(o.guards, guard{head: d.value, over: o.whole(), label: "redefined"})
		}
	}
	for _, g := range o.guards {
		o.described = append(o.described, Guard{o.text(cmp.Or(g.shown, g.head)), o.guardKey(g), g.skip})
	}
}

func (c call) check() check {
	k := check{span: c.span, parts: []span{c.span}, args: c.args}
	if len(c.names) == 1 || len(c.names) == 2 && (c.names[0] == "self" || c.names[0] == "this") {
		k.callee = c.names[len(c.names)-1]
	}
	return k
}

func (o *outline) texts(spans []span) []Text {
	var texts []Text
	for _, s := range spans {
		texts = append(texts, o.text(s))
	}
	return texts
}

func (o *outline) imports(d def) bool {
	return slices.ContainsFunc(o.wordsIn(d.value), func(w word) bool { return w.text == "require" || w.text == "import" })
}

// shape returns a span's tokens, with each variable's name replaced by "$".
func (o *outline) shape(s span) string {
	var out strings.Builder
	for _, w := range o.wordsIn(s) {
		if len(o.definitions(w)) > 0 {
			w.text = "$"
		}
		out.WriteString(w.text + " ")
	}
	return out.String()
}

func (o *outline) guardsOver(s span) []Guard {
	var guards []Guard
	for i, g := range o.guards {
		if g.over.contains(s) {
			guards = append(guards, o.described[i])
		}
	}
	return guards
}

// quoted normalizes a string's content, so that the choice of quotes does not matter.
func quoted(content string) string {
	if strings.ContainsAny(content, "\\\r") {
		content = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`, "\r\n", "\n").Replace(content)
	}
	return `"` + content
}
