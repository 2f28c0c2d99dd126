package testcode

import (
	"slices"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

var (
	javaTest = lazy.Regexp(`^(\w*Test|TestFactory|TestTemplate|Theory|Property)$`)
	javaOff  = lazy.Regexp(`^(Ignore|Disabled\w*|Enabled\w*)$`)
	javaRows = lazy.Regexp(`^(Value|Csv|CsvFile|Enum|Method|Field|Arguments|Null|Empty|NullAndEmpty)Source$`)
	javaSkip = lazy.Regexp(`^(assume[A-Z]\w*|abort)$`)
)

// java notes the tests of JUnit and TestNG, and what the grammar names in its own way.
func (r *treeReader) java(n syntax.Node, stack []syntax.Node) {
	switch n.Type() {
	case "class_declaration", "method_declaration":
		r.javaAnnotations(n, stack)
	case "annotation":
		if n.Field("name").Text() == "SuppressWarnings" {
			r.comments = append(r.comments, at(n))
		}
	case "assert_statement":
		r.checks = append(r.checks, check{span: at(n), parts: spans(operands(n)[:1])})
	case "enhanced_for_statement":
		r.iterate(n, n.Field("name"))
	case "switch_expression":
		r.guards = append(r.guards, guard{head: at(n.Field("condition")), over: at(n.Field("body")), label: "switch"})
	case "switch_rule", "switch_block_statement_group":
		label := at(n.Child("switch_label"))
		rest := span{label.end, at(n).end}
		r.guards = append(r.guards, guard{head: label, over: rest, label: "if"})
		r.branches = append(r.branches, branch{test: label, result: rest, value: is(n, "switch_rule") && !n.Child("block").Exists()})
	case "method_invocation":
		r.javaCall(n, up(stack, 1))
	}
}

func (r *treeReader) javaCall(n, parent syntax.Node) {
	names, args := chain(n), spans(operands(n.Field("arguments")))
	switch {
	case parent.Field("object") == n || len(names) == 0:
	case slices.ContainsFunc(names, javaSkip().MatchString) || strings.Join(names, ".") == "System.exit":
		r.exits = append(r.exits, exit{at(n), true})
	case len(names) == 2 && (names[1] == "of" || names[1] == "asList") && names[0] != "Arguments":
		r.addList(at(n), args)
	case !is(parent, "argument_list"):
		r.calls = append(r.calls, call{at(n), names, args})
		if len(names) > 1 && is(parent, "expression_statement") {
			r.defs = append(r.defs, def{names[0], at(n), invoked, memberOf(names[:len(names)-1])})
		}
	}
}

func (r *treeReader) javaAnnotations(n syntax.Node, stack []syntax.Node) {
	name := n.Field("name").Text()
	isTest := strings.HasPrefix(name, "test") && up(stack, 2).Field("superclass").Exists() && len(parameters(n)) == 0 && // JUnit 3
		n.Child("modifiers").Child("public").Exists()
	for _, annotation := range n.Child("modifiers").Children() {
		title := annotation.Field("name").Text()
		switch title = title[strings.LastIndex(title, ".")+1:]; {
		case title == "Disabled" || title == "Ignore":
			r.guards = append(r.guards, guard{label: AlwaysSkipped, shown: at(annotation), over: at(n), skip: true})
		case javaOff().MatchString(title):
			r.guards = append(r.guards, guard{head: at(annotation), over: at(n), skip: true})
		case javaRows().MatchString(title):
			r.tables = append(r.tables, table{at(annotation), at(n)})
		case javaTest().MatchString(title):
			isTest = true
			for _, option := range annotation.Field("arguments").Children() {
				if key := option.Field("key").Text(); key == "enabled" && option.Field("value").Text() != "true" {
					r.guards = append(r.guards, guard{head: at(option), over: at(n), skip: true})
				} else if strings.HasPrefix(key, "expected") {
					r.expectFailure(option, n)
				}
			}
		}
	}
	if isTest && is(n, "method_declaration") {
		r.tests = append(r.tests, function{span: at(n), name: name, body: at(n.Field("body"))})
	}
}

// expectFailure notes a mark that makes a test pass by failing. It is a claim about the whole test, and it takes away the
// force of the assertions inside.
func (r *treeReader) expectFailure(mark, test syntax.Node) {
	body := at(test.Field("body"))
	r.checks = append(r.checks, check{span: body, parts: []span{at(mark), body}, shown: at(mark)})
	r.guards = append(r.guards, guard{label: "must fail", shown: at(mark), over: body})
}

// iterate notes a loop over the values in its field "value".
func (r *treeReader) iterate(loop, row syntax.Node) {
	rows, body := loop.Field("value"), at(loop.Field("body"))
	r.define(row, rows, iterated)
	r.guards = append(r.guards, guard{shown: span{at(loop).start, body.start}, over: body, label: "loop"})
	r.bindings = append(r.bindings, binding{names: patternNames(row), rows: at(rows), over: body})
}
