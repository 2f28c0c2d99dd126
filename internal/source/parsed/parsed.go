// Package parsed turns a tree-sitter tree into symbols, metrics and calls, for
// any language that describes its nodes with a Reader.
package parsed

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/syntax"
)

// Reader describes a grammar.
type Reader struct {
	Grammar syntax.Grammar
	// Query captures nodes under these names:
	//   @declare  is passed to Declare
	//   @lambda   a function without a name, which counts with the one around it
	//   @branch   adds to complexity
	//   @nest     adds to nesting, unless it is also @chained, as an else-if is
	//   @call     the callee of a call; @new, that of an instantiation
	Query string
	// Declare returns the symbols that a node declares, given the nearest
	// function or type around it. A single function or type encloses the
	// node's other captures, as does a property with a body, which is marked
	// by a Complexity of 1.
	Declare func(n syntax.Node, around lang.Symbol) []lang.Symbol
	// Callee, if set, names a call in place of [Name]. It also gets the captures of any other name, and returns "" for
	// one that is no call.
	Callee func(c syntax.Capture) string
	// Patch, if set, rewrites valid syntax that the grammar rejects, keeping every line where it is.
	Patch func(src []byte) []byte
}

type capture struct {
	syntax.Capture
	start, end int
}

// scope is the context inside a captured node.
type scope struct {
	end                     int
	around, function, class int // indexes of symbols, or -1
	depth                   int
	local                   bool
}

// Read parses a file.
func (r Reader) Read(ctx context.Context, path string, src []byte) (*lang.Details, error) {
	ctx, cancel := context.WithTimeout(ctx, syntax.TimeLimit)
	defer cancel()
	tree, err := syntax.Parse(ctx, r.Grammar, src)
	if err == nil && tree.FirstError() > 0 && r.Patch != nil {
		tree.Close()
		tree, err = syntax.Parse(ctx, r.Grammar, r.Patch(slices.Clone(src)))
	}
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	matches, err := tree.Matches(r.Query)
	if err != nil {
		return nil, err
	}
	var captures []capture
	chained := map[syntax.Node]bool{}
	for m := range matches {
		if ctx.Err() != nil {
			break
		}
		for _, c := range m.Captures {
			if start, end := c.Node.Span(); c.Name == "chained" {
				chained[c.Node] = true
			} else {
				captures = append(captures, capture{c, start, end})
			}
		}
	}
	captures = slices.DeleteFunc(captures, func(c capture) bool { return c.Name == "nest" && chained[c.Node] })
	slices.SortStableFunc(captures, func(a, b capture) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	details := r.walk(ctx, captures)
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("reading its symbols took too long: %w", err)
	}
	if line := tree.FirstError(); line > 0 {
		details.Problem = &lang.Problem{Kind: lang.Unsupported, File: path, Line: line, Incomplete: true,
			Message: "remit's grammar cannot read this line, which may be valid; symbols near it may be missing"}
	}
	return details, nil
}

func (r Reader) walk(ctx context.Context, captures []capture) *lang.Details {
	d := &lang.Details{}
	symbol := func(i int) *lang.Symbol {
		if i < 0 {
			return &lang.Symbol{}
		}
		return &d.Symbols[i]
	}
	stack := []scope{{end: math.MaxInt, around: -1, function: -1, class: -1}}
	for _, c := range captures {
		if ctx.Err() != nil {
			break
		}
		for stack[len(stack)-1].end <= c.start {
			stack = stack[:len(stack)-1]
		}
		s := stack[len(stack)-1]
		s.end = c.end
		switch c.Name {
		case "branch":
			symbol(s.function).Complexity++
		case "nest":
			s.depth++
			symbol(s.function).Nesting = max(symbol(s.function).Nesting, s.depth)
		case "lambda":
			s.local = true
		case "declare":
			around := *symbol(s.around)
			if s.local && !around.Kind.Callable() {
				around.Kind = lang.Function
			}
			for _, found := range r.Declare(c.Node, around) {
				s = declare(d, s, found, cmp.Or(found.Container, around.Name))
			}
		default:
			name := Name(c.Node)
			if r.Callee != nil {
				name = r.Callee(c.Capture)
			}
			if name != "" || r.Callee == nil {
				d.Calls = append(d.Calls, lang.Call{Name: name, Line: c.Node.Line(), New: c.Name == "new",
					Function: symbol(s.function).Name, Class: symbol(s.class).Name})
			}
		}
		stack = append(stack, s)
	}
	return d
}

// declare adds a symbol, and returns the scope inside it.
func declare(d *lang.Details, s scope, found lang.Symbol, container string) scope {
	if found.Name == "" {
		return s
	}
	at := len(d.Symbols)
	found.Container, found.Local = container, s.local && found.Kind != lang.Field && found.Kind != lang.Property
	if found.Local {
		found.Visibility = "private"
	}
	d.Symbols = append(d.Symbols, found)
	switch {
	case found.Kind.Callable() || found.Complexity > 0:
		if found.Kind != lang.Function && found.Kind != lang.Property && s.around >= 0 && s.around == s.class {
			d.Symbols[s.class].Methods++
		}
		d.Symbols[at].Complexity = 1
		for _, p := range found.Parameters {
			d.Symbols = append(d.Symbols, lang.Symbol{Kind: lang.Parameter, Name: p.Name, Container: found.Name,
				Line: p.Line, EndLine: p.Line, Local: true, Visibility: "private", Type: p.Type})
		}
		s.around, s.function, s.depth, s.local = at, at, 0, true
	case found.Kind == lang.Class || found.Kind == lang.Interface || found.Kind == lang.Enum:
		s.around, s.class, s.function, s.local = at, at, -1, false
	}
	return s
}

// Symbol starts a symbol that is named by one node and spans another.
func Symbol(kind lang.Kind, name, whole syntax.Node) lang.Symbol {
	return lang.Symbol{Kind: kind, Name: name.Text(), Line: name.Line(), EndLine: whole.EndLine()}
}

// Text returns a node's source on one line.
func Text(n syntax.Node) string { return strings.Join(strings.Fields(n.Text()), " ") }

// Name returns a dotted name without layout, type arguments, null checks or
// what its brackets hold: a?.b<T>(x).c gives a.b().c.
func Name(n syntax.Node) string {
	const limit = 2000 // keeps a long chain of calls from taking quadratic time
	var name []byte
	depth := 0
	text := n.Prefix(limit)
	for i := range len(text) {
		switch c := text[i]; {
		case c == '(' || c == '[' || c == '{' || c == '<':
			depth++
			if depth == 1 && c == '(' {
				name = append(name, "()"...)
			}
		case c == ')' || c == ']' || c == '}' || c == '>' && i > 0 && text[i-1] != '=' && text[i-1] != '-':
			depth = max(depth-1, 0)
		case depth == 0 && c > ' ' && c != '?' && c != '!':
			name = append(name, c)
		}
	}
	return string(name)
}
