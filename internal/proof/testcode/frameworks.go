package testcode

import (
	"slices"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

var (
	scriptTest = lazy.Regexp(`^[xf]?(it|test|specify|describe|suite|context)$`)
	scriptOff  = lazy.Regexp(`^(skip|todo|skipIf|runIf|fails|failing|fixme)$`)
)

// script notes the tests of node:test, Jest, Vitest and Mocha.
func (r *treeReader) script(n syntax.Node) {
	if !is(n, "call_expression") {
		return
	}
	names, callee, args := chain(n), n.Field("function"), operands(n.Field("arguments"))
	if len(names) == 2 && names[0] == "t" && names[1] == "test" {
		names = names[1:]
	}
	if len(names) == 0 || len(args) == 0 || !scriptTest().MatchString(names[0]) {
		return
	}
	last := names[len(names)-1]
	if !is(callee, "call_expression") && slices.Contains([]string{"each", "for", "skipIf", "runIf", "extend"}, last) || strings.HasPrefix(last, "before") || strings.HasPrefix(last, "after") {
		return // the call that this one returns declares the test
	}
	r.calls = slices.DeleteFunc(r.calls, func(c call) bool { return c.contains(at(n)) && c.end == at(n).end && slices.Equal(c.names, chain(n)) })
	marks := slices.Clone(names[1:])
	test := function{span: at(n), name: scriptText(args[0])}
	head := at(callee)
	var params []string
	for _, arg := range args {
		if body := arg.Field("body"); body.Exists() {
			test.body, params = at(body), parameters(arg)
		}
		if !is(arg, "object") {
			continue
		}
		for _, option := range operands(arg) {
			if key := option.Field("key").Text(); option.Field("value").Text() != "false" && (key == "only" || scriptOff().MatchString(key)) {
				marks = append(marks, key)
				head = at(option)
			}
		}
	}
	if names[0][0] == 'x' || slices.ContainsFunc(marks, scriptOff().MatchString) {
		g := guard{head: head, over: at(n), skip: true}
		if head == at(callee) && (names[0][0] == 'x' || slices.Contains(marks, "skip")) {
			g.label, g.head, g.shown = "skip", span{}, head
		} else if last == "skipIf" && is(callee, "call_expression") {
			g = skipIf(operands(callee.Field("arguments")), head, at(n))
		}
		r.guards = append(r.guards, g)
	}
	if names[0][0] == 'f' || slices.Contains(marks, "only") {
		r.focused = append(r.focused, head)
	}
	if slices.Contains(names, "each") || slices.Contains(names, "for") {
		r.tables = append(r.tables, table{at(callee.Field("arguments")), at(n)})
		if rows := operands(callee.Field("arguments")); len(rows) == 1 {
			r.bindings = append(r.bindings, binding{names: params, rows: at(rows[0]), over: at(n), spread: last == "each"})
		}
	}
	if slices.Contains([]string{"it", "test", "specify"}, strings.TrimLeft(names[0], "xf")) && !slices.Contains(names, "describe") {
		r.tests = append(r.tests, test)
	}
}

var pythonOff = lazy.Regexp(`\b(skip\w*|xfail|expectedFailure|fixture)\b`)

// python notes the tests of pytest and unittest.
func (r *treeReader) python(n syntax.Node, stack []syntax.Node) {
	switch n.Type() {
	case "assert_statement":
		if parts := operands(n); len(parts) > 0 {
			r.checks = append(r.checks, check{span: at(n), parts: []span{at(parts[0])}})
		}
	case "decorator":
		head, _, _ := strings.Cut(n.Text(), "(")
		if over := at(up(stack, 1)); pythonOff().MatchString(head) {
			r.guards = append(r.guards, pythonSkip(operands(n)[0], at(n), over))
		} else if args := operands(n.Child("call").Field("arguments")); strings.HasSuffix(head, "parametrize") && len(args) > 1 {
			r.tables = append(r.tables, table{at(args[1]), over})
			names := strings.FieldsFunc(args[0].Text(), func(c rune) bool { return strings.ContainsRune("\"'()[], \n", c) })
			r.bindings = append(r.bindings, binding{names: names, rows: at(args[1]), over: over})
		}
	case "assignment":
		target := n.Field("left").Text()
		if strings.HasSuffix(target, "__test__") || target == "pytestmark" && pythonOff().MatchString(n.Text()) {
			r.guards = append(r.guards, pythonSkip(n.Field("right"), at(n), at(up(stack, 2))))
		}
	case "function_definition":
		test := function{span: at(n), name: n.Field("name").Text(), body: at(n.Field("body"))}
		collected := strings.HasPrefix(test.name, "test")
		owner := r.whole()
		for _, around := range stack {
			if is(around, "class_definition") {
				owner = at(around)
				collected = collected && (strings.HasPrefix(around.Field("name").Text(), "Test") || around.Field("superclasses").Exists())
			}
			collected = collected && !is(around, "function_definition")
		}
		if !collected {
			return
		}
		for _, earlier := range r.tests {
			if earlier.name == test.name && owner.contains(earlier.span) && r.indent(earlier.span) == r.indent(test.span) {
				r.guards = append(r.guards, guard{head: span{test.start, test.body.start}, over: earlier.span, label: "redefined", skip: true})
			}
		}
		r.tests = append(r.tests, test)
	}
}

func (o *outline) indent(s span) int {
	n := 0
	for n < s.start && o.src[s.start-n-1] != '\n' {
		n++
	}
	return n
}

var (
	csharpTest = lazy.Regexp(`(Fact|Theory|^Test|^TestCase|^TestCaseSource|TestMethod)(Attribute)?$`)
	csharpOff  = lazy.Regexp(`^(Ignore|Explicit)\b|\b(Skip\w*|Ignore|Explicit)\s*=`)
	csharpRow  = lazy.Regexp(`^(InlineData|TestCase|DataRow|MemberData|TestCaseSource)$`)
)

// csharp notes the tests of xUnit, NUnit and MSTest.
func (r *treeReader) csharp(n syntax.Node) {
	if strings.HasPrefix(n.Type(), "preproc_if") {
		r.guards = append(r.guards, guard{head: at(n.Field("condition")), over: at(n), label: "#if"})
	}
	if is(n, "attribute") && strings.Contains(n.Field("name").Text(), "SuppressMessage") {
		r.comments = append(r.comments, at(n))
	}
	if !is(n, "method_declaration", "class_declaration") {
		return
	}
	isTest := false
	for _, attributes := range n.Children() {
		if !is(attributes, "attribute_list") {
			continue
		}
		for _, attribute := range attributes.Children() {
			title := attribute.Field("name").Text()
			title = title[strings.LastIndex(title, ".")+1:]
			isTest = isTest || csharpTest().MatchString(title)
			if csharpOff().MatchString(attribute.Text()) {
				r.guards = append(r.guards, guard{head: at(attribute), over: at(n), skip: true})
			}
			if csharpRow().MatchString(title) {
				r.tables = append(r.tables, table{at(attribute), at(n)})
			}
		}
	}
	if isTest && is(n, "method_declaration") {
		r.tests = append(r.tests, function{span: at(n), name: n.Field("name").Text(), body: at(n.Field("body"))})
	}
}
