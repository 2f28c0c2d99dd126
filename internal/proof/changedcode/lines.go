package changedcode

import (
	"bytes"
	"context"

	"remit/internal/proof/testcode"
	"remit/internal/source/syntax"
)

// changedLines returns the new lines of a file whose statements are not parsed. In Rust and Java they get mutants.
func changedLines(ctx context.Context, f File) []Statement {
	whole := f.After
	if testcode.HasInlineTests(f.Path) {
		f.Before, _ = testcode.Split(f.Before)
		f.After, _ = testcode.Split(f.After)
	}
	text, mutants := trimmedLines(f.After), mutantsByLine(ctx, f.Path, whole)
	var found []Statement
	for _, line := range editedLines(f) {
		if withoutCode().MatchString(text[line-1]) {
			continue
		}
		changed := Statement{Line: line, EndLine: line}
		if s := mutants[line]; s != nil {
			changed.Mutant = s.bestMutant([]int{line})
			if fn := s.function; fn != nil && !boilerplate().MatchString(fn.name) && !bytes.Contains(f.Before, []byte(" "+fn.name+"(")) {
				changed.Crash = fn.crash
			}
		}
		found = append(found, changed)
	}
	return found
}

// HasMutants reports whether remit makes mutants in a file's language.
func HasMutants(file string) bool {
	grammar := syntax.For(file)
	return mutable(grammar) || grammar == syntax.Rust || grammar == syntax.Java
}

// mutantsByLine returns the mutants of Rust or Java source. Each line stands for a statement.
func mutantsByLine(ctx context.Context, file string, src []byte) map[int]*statement {
	if !HasMutants(file) {
		return nil
	}
	w := walker{grammar: syntax.For(file)}
	tree, err := syntax.Parse(ctx, w.grammar, src)
	if err != nil {
		return nil
	}
	defer tree.Close()
	lines := map[int]*statement{}
	var visit func(n, parent syntax.Node)
	visit = func(n, parent syntax.Node) {
		if lines[n.Line()] == nil {
			lines[n.Line()] = &statement{}
		}
		at := place{parent: parent, statement: lines[n.Line()]}
		switch n.Type() {
		case "function_item", "method_declaration":
			if name, body := n.Field("name"), n.Field("body"); body.Exists() {
				lines[name.Line()] = &statement{function: &function{name: name.Text(), crash: w.crashIn(body)}}
			}
		case "while_expression", "loop_expression", "while_statement", "do_statement", "for_statement":
			if n.Field("update").Exists() { // In any other loop, a mutant could keep it from ending.
				visit(n.Field("body"), n)
			}
			return
		case "macro_invocation", "attribute_item", "annotation", "array_type":
			return
		case "if_expression", "if_statement":
			if condition := n.Field("condition"); condition.Type() != "let_condition" && condition.Type() != "let_chain" {
				w.negate(condition, at)
			}
		case "expression_statement":
			if logs(n) {
				return
			}
			if parts := n.Children(); len(parts) > 0 && hasEffect(parts[0]) && !housekeeping().MatchString(n.Prefix(80)) {
				at.statement.offer(removal, n, ";", "the statement is removed")
			}
		default:
			w.mutateExpression(n, at)
		}
		for _, child := range n.AllChildren() {
			visit(child, n)
		}
	}
	visit(tree.Root(), syntax.Node{})
	return lines
}

// crashIn returns a mutant that makes a function fail as soon as it is called.
func (w *walker) crashIn(body syntax.Node) *Mutant {
	start, _ := body.Span()
	crash := &Mutant{Line: body.Line(), start: start + 1, end: start + 1, text: "if (true) throw new Error();"}
	if w.grammar == syntax.Rust {
		crash.text = `if true { panic!() }`
	}
	return crash
}

func hasEffect(n syntax.Node) bool {
	switch n.Type() {
	case "call_expression", "method_invocation", "assignment_expression", "compound_assignment_expr", "update_expression":
		return true
	}
	return false
}
