package testcode

import (
	"slices"
	"strings"

	"remit/internal/source/rust"
	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

var (
	rustRow = lazy.Regexp(`^(case|test_case|values)\b`)
	// rustFails matches the ways to take a result that fail the test if it is not the expected one.
	rustFails = lazy.Regexp(`^(unwrap|expect)(_err)?$`)
)

// rust notes all that a Rust file holds, since the grammar shares few names with the others.
func (r *treeReader) rust(n syntax.Node, stack []syntax.Node) {
	parent := up(stack, 1)
	switch n.Type() {
	case "function_item":
		r.funcs = append(r.funcs, function{span: at(n), name: n.Field("name").Text(), body: at(n.Field("body")), params: parameters(n), method: is(up(stack, 2), "impl_item", "trait_item")})
		r.rustAttributes(n)
	case "mod_item", "expression_statement", "block":
		r.rustAttributes(n)
	case "macro_definition":
		r.funcs = append(r.funcs, function{span: at(n), name: n.Field("name").Text(), body: span{at(n.Field("name")).end, at(n).end}, method: true})
	case "closure_expression":
		f := function{span: at(n), body: at(n.Field("body")), params: parameters(n)}
		if is(parent, "let_declaration") {
			f.name = parent.Field("pattern").Text()
			r.guards = append(r.guards, guard{head: span{f.start, f.body.start}, over: f.body, label: "closure"})
		}
		r.funcs = append(r.funcs, f)
	case "attribute_item", "inner_attribute_item":
		if text := n.Child("attribute").Text(); strings.HasPrefix(text, "allow") {
			r.comments = append(r.comments, at(n))
		} else if is(n, "inner_attribute_item") && strings.HasPrefix(text, "cfg(") && text != "cfg(test)" {
			r.guards = append(r.guards, guard{head: at(n), over: at(parent), skip: true})
		}
	case "if_expression", "while_expression":
		head, then := at(n.Field("condition")), at(first(n, "consequence", "body"))
		r.guards = append(r.guards, guard{head: head, over: then, label: "if"}, guard{head: head, over: span{then.end, at(n).end}, label: "else"})
		r.branches = append(r.branches, branch{test: head, result: then, value: !n.Field("consequence").Child("expression_statement").Exists()})
	case "match_expression":
		r.guards = append(r.guards, guard{head: at(n.Field("value")), over: at(n.Field("body")), label: "switch"})
	case "match_arm":
		r.guards = append(r.guards, guard{head: at(n.Field("pattern")), over: at(n.Field("value")), label: "if"})
		r.branches = append(r.branches, branch{test: at(n.Field("pattern")), result: at(n.Field("value")), value: true, entry: true})
	case "for_expression":
		r.iterate(n, n.Field("pattern"))
	case "let_declaration", "const_item", "static_item":
		r.define(first(n, "pattern", "name"), n.Field("value"), assigned)
	case "assignment_expression":
		r.define(n.Field("left"), n.Field("right"), assigned)
	case "compound_assignment_expr":
		r.define(n.Field("left"), n.Field("right"), altered)
	case "array_expression", "tuple_expression":
		r.addList(at(n), spans(operands(n)))
	case "return_expression", "continue_expression", "break_expression":
		r.exits = append(r.exits, exit{span: at(n)})
	case "try_expression", "call_expression":
		r.rustCall(n, parent)
	case "macro_invocation":
		path := n.Field("macro").Text()
		r.rustMacro(at(n), path[strings.LastIndexByte(path, ':')+1:], n.Child("token_tree"), r.scope(at(n)) == r.whole())
	case "token_tree": // the grammar does not parse what a macro is given
		tokens := n.AllChildren()
		for i := 2; i < len(tokens); i++ {
			if is(tokens[i], "token_tree") && is(tokens[i-1], "!") && is(tokens[i-2], "identifier") {
				r.rustMacro(span{at(tokens[i-2]).start, at(tokens[i]).end}, tokens[i-2].Text(), tokens[i], false)
			}
		}
	}
}

func (r *treeReader) rustAttributes(item syntax.Node) {
	isTest := false
	for _, attribute := range rust.Attributes(item) {
		text := strings.Join(strings.Fields(attribute.Child("attribute").Text()), "")
		switch isTest = isTest || rust.MarksTest(text); {
		case strings.HasPrefix(text, "ignore"):
			r.guards = append(r.guards, guard{label: AlwaysSkipped, shown: at(attribute), over: at(item), skip: true})
		case strings.HasPrefix(text, "cfg(") && text != "cfg(test)", strings.HasPrefix(text, "cfg_attr(") && (strings.Contains(text, ",ignore") || strings.Contains(text, ",should_panic")):
			r.guards = append(r.guards, guard{head: at(attribute), over: at(item), skip: true})
		case strings.HasPrefix(text, "should_panic"):
			r.expectFailure(attribute, item)
		case rustRow().MatchString(text):
			r.tables = append(r.tables, table{at(attribute), at(item)})
		}
	}
	if isTest && is(item, "function_item") {
		r.tests = append(r.tests, function{span: at(item), name: item.Field("name").Text(), body: at(item.Field("body"))})
	}
}

// rustCall notes a call that is a statement, or ends a block.
func (r *treeReader) rustCall(n, parent syntax.Node) {
	if !is(parent, "expression_statement", "block") {
		return
	}
	names, callee := chain(n), n.Field("function")
	switch {
	case is(n, "try_expression"):
		r.checks = append(r.checks, check{span: at(n), parts: spans(operands(n)), label: "ok "})
	case rustFails().MatchString(callee.Field("field").Text()):
		label := "ok "
		if strings.HasSuffix(callee.Text(), "_err") {
			label = "error "
		}
		r.checks = append(r.checks, check{span: at(n), parts: []span{at(callee.Field("value"))}, label: label})
	case strings.HasSuffix(callee.Text(), "process::exit"):
		r.exits = append(r.exits, exit{at(n), true})
	case len(names) > 0:
		r.calls = append(r.calls, call{at(n), names, spans(operands(n.Field("arguments")))})
		if len(names) > 1 {
			r.defs = append(r.defs, def{names[0], at(n), invoked, memberOf(names[:len(names)-1])})
		}
	}
}

// rustMacro notes a macro's call. One outside any function may declare tests, so it is a claim, unless it spells them out.
func (r *treeReader) rustMacro(whole span, name string, tokens syntax.Node, outside bool) {
	var args []span
	all := tokens.AllChildren()
	for i, start := 1, at(tokens).start+1; i < len(all); i++ {
		if arg := (span{start, at(all[i]).start}); is(all[i], ",") || i == len(all)-1 && !is(all[i-1], ",") {
			args, start = append(args, arg), at(all[i]).end
		}
	}
	switch plain := strings.TrimPrefix(strings.TrimPrefix(name, "debug_"), "prop_"); {
	case plain == "assert":
		r.checks = append(r.checks, check{span: whole, parts: args[:min(len(args), 1)], label: plain + " "})
	case plain == "assert_eq" || plain == "assert_ne":
		r.checks = append(r.checks, check{span: whole, parts: args[:min(len(args), 2)], label: plain + " "})
	case strings.HasPrefix(plain, "assert_"): // the project's own, or a library's
		r.checks = append(r.checks, check{span: whole, parts: args, label: plain + " "})
	case name == "panic" || name == "unreachable":
		r.checks = append(r.checks, check{span: whole, label: "fail"})
	case name == "vec":
		r.addList(whole, args)
	case outside && !slices.ContainsFunc(all, func(token syntax.Node) bool { return is(token, "fn") }):
		r.checks = append(r.checks, check{span: whole, parts: []span{whole}})
	default:
		r.calls = append(r.calls, call{whole, []string{name}, args})
	}
}
