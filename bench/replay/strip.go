package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
	"remit/internal/text/textdiff"
)

// removeAssertions turns each assertion that begins on a new line into a statement that runs the same code and checks
// nothing. It reports whether there was one. It does not use remit's own reading of assertions, which is under test.
func (r replayer) removeAssertions(ctx context.Context, id string, tests []string) (altered bool, err error) {
	for _, file := range tests {
		name := filepath.Join(r.dir, file)
		src, err := os.ReadFile(name)
		if os.IsNotExist(err) || syntax.For(file) == "" {
			continue
		}
		old, _ := r.git(ctx, "show", id+"^:"+file) // A new file has no old text.
		stripped, err := strip(ctx, syntax.For(file), []byte(old), src)
		if err != nil {
			return false, err
		}
		altered = altered || stripped != string(src)
		if err := os.WriteFile(name, []byte(stripped), 0o644); err != nil {
			return false, err
		}
	}
	return altered, nil
}

func strip(ctx context.Context, grammar syntax.Grammar, old, src []byte) (string, error) {
	tree, err := syntax.Parse(ctx, grammar, src)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	hunks := textdiff.Compare(textdiff.Lines(old), textdiff.Lines(src))
	var out strings.Builder
	done := 0
	var visit func(syntax.Node)
	visit = func(n syntax.Node) {
		if slices.ContainsFunc(hunks, func(h textdiff.Hunk) bool { return h.New < n.Line() && n.Line() <= h.NewEnd }) {
			if text := harmless(grammar, n); text != "" {
				start, end := n.Span()
				out.WriteString(string(src[done:start]) + text)
				done = end
				return
			}
		}
		for _, child := range n.Children() {
			visit(child)
		}
	}
	visit(tree.Root())
	return out.String() + string(src[done:]), nil
}

var (
	goFailure   = lazy.Regexp(`^[tb]\.(Error|Fatal)(f?)$`)
	pyAssertion = lazy.Regexp(`^self\.assert\w+$`)
	pyRaises    = lazy.Regexp(`^((pytest\.)?raises|self\.assertRaises\w*)\(`)
	jsAssertion = lazy.Regexp(`^(expect|assert(\.\w+)?|(\w*t|t\w*)(\.|\[.)(?i:(not)?(deep|strict|loose)*equals?|(not)?ok|same|match|throws|doesNotThrow)(.\])?)$`)
)

// harmless returns what to put in place of a node that is an assertion, or "".
func harmless(grammar syntax.Grammar, n syntax.Node) string {
	switch kind := n.Type(); {
	case grammar == syntax.Go:
		if kind == "selector_expression" && goFailure().MatchString(n.Text()) {
			return n.Field("operand").Text() + goFailure().ReplaceAllString(n.Text(), ".Log$2")
		}
	case grammar == syntax.Python && kind == "assert_statement":
		return "(" + n.Children()[0].Text() + ")"
	case grammar == syntax.Python && kind == "with_item" && pyRaises().MatchString(n.Text()):
		return "__import__('contextlib').suppress(Exception)"
	case grammar == syntax.Python:
		if kind == "attribute" && pyAssertion().MatchString(n.Text()) {
			return "(lambda *a, **k: None)"
		}
	case kind == "expression_statement":
		return harmlessScript(n)
	}
	return ""
}

// harmlessScript keeps the first argument of an assertion in JavaScript, and calls it if it is a function.
func harmlessScript(n syntax.Node) string {
	for ; n.Type() != "call_expression" || !jsAssertion().MatchString(n.Field("function").Text()); n = n.Children()[0] {
		if !slices.Contains([]string{"expression_statement", "await_expression", "call_expression", "member_expression"}, n.Type()) {
			return ""
		}
	}
	arguments := slices.DeleteFunc(n.Field("arguments").Children(), func(a syntax.Node) bool { return a.Type() == "comment" })
	switch {
	case len(arguments) == 0:
		return ""
	case strings.Contains(arguments[0].Type(), "function"):
		return "try { (" + arguments[0].Text() + ")(); } catch (ignored) {}"
	}
	return "void (" + arguments[0].Text() + ");"
}
