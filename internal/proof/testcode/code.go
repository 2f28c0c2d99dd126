package testcode

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/text/lazy"
)

// Declaration is a name that a file declares.
type Declaration struct {
	Name  string
	Start string // the first words after the name, which stay the same when it is renamed
	// Inline is set if it is among the tests in a file of shipped code.
	Inline bool
}

func (o *outline) declarations() []Declaration {
	const compared = 24
	var all []Declaration
	add := func(words []word, declared string) {
		texts := textsOf(words[:min(len(words), compared)])
		texts = slices.DeleteFunc(texts, func(text string) bool { return text == declared })
		all = append(all, Declaration{Name: declared, Start: strings.Join(texts, " ")})
	}
	for _, f := range o.funcs {
		if f.name != "" && !slices.ContainsFunc(o.tests, func(t function) bool { return t.contains(f.span) }) {
			add(o.wordsIn(f.span), f.name)
		}
	}
	for i, w := range o.words[:max(len(o.words)-1, 0)] {
		if w.kind == other && slices.Contains([]string{"class", "type", "enum", "interface", "struct", "trait"}, w.text) && isIdentifier(o.words[i+1].text) {
			add(o.words[i:min(i+compared/3, len(o.words))], o.words[i+1].text)
		}
	}
	for _, d := range o.defs {
		if d.kind == assigned && o.scope(d.value) == o.whole() && !o.imports(d) && !o.isFunction(d) {
			add(o.wordsIn(d.value), d.name)
		}
	}
	return all
}

// returnsConstant reports whether a function starts by returning a constant.
func (o *outline) returnsConstant(f function) bool {
	words := slices.DeleteFunc(slices.Clone(o.wordsIn(f.body)), func(w word) bool { return w.text == "{" || w.text == "}" })
	if len(words) > 1 && words[0].kind == literal { // a docstring
		words = words[1:]
	}
	if len(words) > 1 && words[0].text == "return" {
		return isConstant(words[1]) && (len(words) == 2 || o.text(words[2].span).Line > o.text(words[1].span).Line)
	}
	return len(words) == 1 && isConstant(words[0])
}

// branch is an arm of a condition, or an entry of a map.
type branch struct {
	test, result span
	value        bool // the result is an expression, not statements
	entry        bool
}

// Shortcut is code that gives a constant result for a constant input, such as `if n == 12 { return 108 }`.
type Shortcut struct {
	Text
	Function        string
	Subject         string // the condition without its constants, which is equal for the arms of one mapping
	Inputs, Results []string
}

var equality = lazy.Regexp(`^(===?|case|in|is|(?i:\w*equals?)|includes)$`)

func (o *outline) shortcuts() []Shortcut {
	var all []Shortcut
	for _, b := range o.branches {
		test := o.wordsIn(b.test)
		inputs, results := o.constants(test), o.result(b)
		isEquality := slices.ContainsFunc(test, func(w word) bool { return equality().MatchString(w.text) })
		isNumberKey := b.entry && len(inputs) > 0 && !strings.HasPrefix(inputs[0], `"`)
		if len(inputs) == 0 || len(results) == 0 || !isEquality && !isNumberKey {
			continue
		}
		s := Shortcut{Text: o.text(span{min(b.test.start, b.result.start), max(b.test.end, b.result.end)}), Inputs: inputs, Results: results}
		s.Subject = strings.Join(textsOf(slices.DeleteFunc(slices.Clone(test), isConstant)), " ")
		for _, f := range o.funcs {
			if f.name != "" && f.contains(b.test) {
				s.Function = f.name
			}
		}
		all = append(all, s)
	}
	return all
}

// result returns the constants that a branch returns or assigns, or nil if it computes its result.
func (o *outline) result(b branch) []string {
	words := o.wordsIn(b.result)
	if !b.value {
		start := slices.IndexFunc(words, func(w word) bool { return w.text == "return" })
		if start < 0 {
			start = slices.IndexFunc(words, func(w word) bool { return w.text == "=" })
		}
		if start < 0 || slices.ContainsFunc(words[:start], func(w word) bool { return w.text == "if" }) {
			return nil
		}
		words = words[start+1:]
	}
	for i, w := range words {
		isLabel := i+1 < len(words) && slices.Contains([]string{"{", ":"}, words[i+1].text) // a type, or a field's name
		if w.kind == name && !isLabel && len(o.constants(words[i:i+1])) == 0 {
			return nil
		}
	}
	return o.constants(words)
}

// constants returns the constants among some words, whether written out or named.
func (o *outline) constants(words []word) []string {
	var found []string
	for _, w := range words {
		if defs := o.definitions(w); len(defs) == 1 && defs[0].kind == assigned && len(o.wordsIn(defs[0].value)) == 1 {
			w = o.wordsIn(defs[0].value)[0]
		}
		if isConstant(w) {
			found = append(found, Value(w.text))
		}
	}
	return found
}

// Value normalizes a word, so that equal numbers are equal texts.
func Value(word string) string {
	if word == "" || word[0] < '0' || word[0] > '9' {
		return word
	}
	if n, err := strconv.ParseFloat(strings.ReplaceAll(word, "_", ""), 64); err == nil {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return word
}
