package testcode

import (
	"context"
	"slices"
	"strings"

	"remit/internal/source/rust"
	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// treeReader outlines the languages that tree-sitter parses. One reader serves them all, because their grammars never
// use the same node name for different things.
type treeReader struct {
	*outline
	grammar syntax.Grammar
}

func outlineTree(ctx context.Context, grammar syntax.Grammar, src []byte) (*outline, error) {
	text := src
	if grammar == syntax.Rust {
		text = rust.Patch(slices.Clone(src))
	}
	tree, err := syntax.Parse(ctx, grammar, text)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	r := treeReader{newOutline(src), grammar}
	r.walk(tree.Root(), nil)
	return r.outline, nil
}

func at(n syntax.Node) span {
	start, end := n.Span()
	return span{start, end}
}

func is(n syntax.Node, types ...string) bool { return slices.Contains(types, n.Type()) }

// up returns an ancestor: 1 is the parent.
func up(stack []syntax.Node, levels int) syntax.Node {
	if levels > len(stack) {
		return syntax.Node{}
	}
	return stack[len(stack)-levels]
}

// first returns the first of some fields that a node has.
func first(n syntax.Node, fields ...string) syntax.Node {
	for _, field := range fields {
		if child := n.Field(field); child.Exists() {
			return child
		}
	}
	return syntax.Node{}
}

func operands(n syntax.Node) []syntax.Node {
	return slices.DeleteFunc(n.Children(), func(c syntax.Node) bool { return strings.HasSuffix(c.Type(), "comment") })
}

func (r *treeReader) walk(n syntax.Node, stack []syntax.Node) {
	if is(n, "comment", "line_comment", "block_comment", "preproc_pragma") {
		r.comments = append(r.comments, at(n))
		return
	}
	children := n.AllChildren()
	if len(children) == 0 || isText(n) || is(n, "boolean_literal") {
		r.word(n, stack)
		return
	}
	if r.grammar != syntax.Rust {
		r.structure(n, stack)
		r.branching(n)
		r.mocking(n, stack)
	}
	switch r.grammar {
	case syntax.Rust:
		r.rust(n, stack)
	case syntax.Java:
		r.java(n, stack)
	case syntax.Python:
		r.python(n, stack)
	case syntax.CSharp:
		r.csharp(n)
	default:
		r.script(n)
	}
	stack = append(stack, n)
	for _, child := range children {
		r.walk(child, stack)
	}
}

// structure notes functions, branches, variables, lists and calls.
func (r *treeReader) structure(n syntax.Node, stack []syntax.Node) {
	parent := up(stack, 1)
	switch n.Type() {
	case "function_declaration", "generator_function_declaration", "function_definition", "method_definition", "method_declaration", "constructor_declaration", "local_function_statement",
		"arrow_function", "function_expression", "function", "lambda", "lambda_expression":
		body := n.Field("body")
		if !body.Exists() {
			return
		}
		f := function{span: at(n), name: n.Field("name").Text(), body: at(body), params: parameters(n)}
		f.method = is(n, "method_definition", "method_declaration") || is(up(stack, 2), "class_definition") || is(up(stack, 3), "class_definition")
		if is(parent, "variable_declarator") {
			f.name = parent.Field("name").Text()
		}
		r.funcs = append(r.funcs, f)
		if !is(parent, "arguments", "argument", "argument_list") && slices.ContainsFunc(r.tests, func(t function) bool { return t.body.contains(f.span) }) {
			r.guards = append(r.guards, guard{head: span{f.start, f.body.start}, over: f.body, label: "closure"})
		}
	case "if_statement", "elif_clause", "while_statement":
		head, then := at(n.Field("condition")), at(first(n, "consequence", "body"))
		r.guards = append(r.guards, guard{head: head, over: then, label: "if"}, guard{head: head, over: span{then.end, at(n).end}, label: "else"})
	case "binary_expression", "boolean_operator", "ternary_expression", "conditional_expression":
		if head := first(n, "left", "condition"); is(parent, "expression_statement") && head.Exists() {
			r.guards = append(r.guards, guard{head: at(head), over: at(n), label: "and"})
		}
	case "try_statement", "try_with_resources_statement":
		for _, c := range n.Children() {
			if is(c, "catch_clause", "except_clause") {
				r.guards = append(r.guards, guard{head: at(c.AllChildren()[0]), over: at(n.Field("body")), label: "try"})
			}
		}
	case "for_statement", "for_in_statement", "foreach_statement":
		r.define(n.Field("left"), n.Field("right"), iterated)
		r.loop(n)
	case "variable_declarator":
		if parts := operands(n); len(parts) > 1 && !is(parts[len(parts)-1], "type_annotation") {
			r.define(parts[0], parts[len(parts)-1], assigned)
		}
	case "assignment", "assignment_expression":
		r.define(n.Field("left"), n.Field("right"), assigned)
	case "augmented_assignment", "augmented_assignment_expression":
		r.define(n.Field("left"), n.Field("right"), altered)
	case "array", "list", "tuple", "expression_list", "initializer_expression", "collection_expression", "array_initializer", "element_value_array_initializer":
		r.addList(at(n), spans(operands(n)))
	case "object", "dictionary":
		r.object(n)
	case "return_statement", "continue_statement", "break_statement":
		r.exits = append(r.exits, exit{span: at(n)})
	case "throw_statement", "raise_statement":
		r.checks = append(r.checks, check{span: at(n), label: "fail"})
	case "call", "call_expression", "invocation_expression":
		r.call(n, stack)
	}
}

func (o *outline) addList(whole span, rows []span) {
	for _, row := range rows {
		o.records[whole] = append(o.records[whole], field{value: row})
	}
	o.lists = append(o.lists, list{whole, rows})
}

func (r *treeReader) define(target, value syntax.Node, kind defKind) {
	switch {
	case !target.Exists() || !value.Exists():
	case is(target, "identifier", "shorthand_property_identifier_pattern"):
		r.defs = append(r.defs, def{name: target.Text(), value: at(value), kind: kind})
	case len(chain(target)) > 0:
		r.defs = append(r.defs, def{chain(target)[0], at(value), altered, memberOf(chain(target))})
	default: // a pattern
		for _, part := range target.Children() {
			r.define(part, value, kind)
		}
	}
}

// chain returns the names in an expression such as a.b(x).c.
func chain(n syntax.Node) []string {
	switch n.Type() {
	case "identifier", "property_identifier", "field_identifier", "this":
		return []string{n.Text()}
	case "method_invocation", "field_access", "field_expression":
		return append(chain(first(n, "object", "value")), chain(first(n, "name", "field"))...)
	case "scoped_identifier":
		return chain(n.Field("name"))
	case "generic_name":
		return chain(n.Child("identifier"))
	case "member_expression", "attribute", "member_access_expression":
		return append(chain(first(n, "object", "expression")), chain(first(n, "property", "attribute", "name"))...)
	case "call", "call_expression", "invocation_expression", "subscript", "subscript_expression", "element_access_expression":
		return chain(first(n, "function", "object", "value", "expression"))
	}
	return nil
}

var skipCall = lazy.Regexp(`^(\w+\.(skip|todo|xfail|importorskip|skipTest)|Assert\.(Skip\w*|Ignore|Inconclusive|Pass)|Skip\.\w+|Assume\.That|pending|(process|sys|os|pytest)\._?exit)$`)

// call notes the outermost call of a chain.
func (r *treeReader) call(n syntax.Node, stack []syntax.Node) {
	whole, level := n, 1
	for ; is(up(stack, level), "member_expression", "attribute", "member_access_expression", "await_expression", "await"); level++ {
		whole = up(stack, level)
	}
	parent, names := up(stack, level), chain(n)
	if len(names) == 0 || parent.Field("function") == whole {
		return
	}
	switch {
	case skipCall().MatchString(strings.Join(names, ".")) && !scriptTest().MatchString(names[0]):
		r.exits = append(r.exits, exit{at(n), true})
	case is(parent, "with_item", "as_pattern"):
		if i := slices.IndexFunc(stack, func(s syntax.Node) bool { return is(s, "with_statement") && !at(s.Field("body")).contains(at(n)) }); i >= 0 {
			r.calls = append(r.calls, call{span: at(stack[i]), names: names})
			if names[len(names)-1] == "suppress" {
				r.guards = append(r.guards, guard{head: at(n), over: at(stack[i]), label: "try"})
			}
		}
	case r.expectChain(n, whole):
	case !is(parent, "arguments", "argument", "argument_list"):
		r.forEach(n)
		if len(names) > 1 && (names[0] == "t" && !slices.Contains([]string{"test", "diagnostic", "mock", "before", "after", "end", "plan"}, names[1])) {
			names = append(names, "assert") // tape and AVA
		}
		r.calls = append(r.calls, call{at(whole), names, spans(operands(n.Field("arguments")))})
		if len(names) > 1 && is(parent, "expression_statement") {
			r.defs = append(r.defs, def{names[0], at(n), invoked, memberOf(names[:len(names)-1])})
		}
	}
}

// expectChain notes a chain such as request(app).get("/").expect(a).expect(b) as one check for each expectation, so that
// adding an expectation changes no other. It reports whether the call is such a chain.
func (r *treeReader) expectChain(n, whole syntax.Node) bool {
	var request, expectations []span
	for is(n, "call_expression") && is(n.Field("function"), "member_expression") {
		callee := n.Field("function")
		link := span{at(callee.Field("object")).end, at(n).end}
		if callee.Field("property").Text() == "expect" {
			expectations = append(expectations, link)
		} else {
			request = append(request, link)
		}
		n = callee.Field("object")
	}
	if len(expectations) == 0 || !is(n, "call_expression") {
		return false
	}
	request = append(request, span{at(whole).start, at(n).end})
	slices.Reverse(request)
	for _, e := range slices.Backward(expectations) {
		r.checks = append(r.checks, check{span: at(whole), parts: append(slices.Clone(request), e)})
	}
	return true
}

func spans(nodes []syntax.Node) []span {
	all := make([]span, len(nodes))
	for i, n := range nodes {
		all[i] = at(n)
	}
	return all
}
