package testcode

import (
	"slices"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// AlwaysSkipped is the key of a guard that skips a test under no condition.
const AlwaysSkipped = "skip"

var (
	plainSkip = lazy.Regexp(`^\S+ \. (Skip|Skipf|SkipNow|skip|skipTest) \(`)
	// The usual ways to ask for an operating system, as normalized words.
	onWindows = lazy.Regexp(`((sys|process) \. platform|platform \. system \( \)|os \. name|GOOS) (===? "(win32|Windows|windows|nt)|\. startswith \( "win(32)? \))|^(?i:_?(is_?|on_?)?win(dows)?)$`)
	onMac     = lazy.Regexp(`((sys|process) \. platform|platform \. system \( \)|GOOS) (===? "[dD]arwin|\. startswith \( "darwin \))|^(?i:_?(is_?|on_?)?(mac(os)?|darwin))$`)
)

// guardKey returns a text that is equal for guards that say the same.
func (o *outline) guardKey(g guard) string {
	head := o.shape(g.head)
	switch g.label {
	case "loop":
		if head == "$ " { // the variable's value is in the claims that use it
			head = ""
		}
	case "if", "else", "switch", "and", "skip if":
		head = o.condition(g.head, g.skip)
	}
	return strings.TrimSpace(g.label + " " + head)
}

// condition is like shape, but writes a constant in place of its name, so that a change of the constant is a change of
// the condition. With expressions set, it does so for any variable that has one value.
func (o *outline) condition(s span, expressions bool) string {
	var texts []string
	for _, w := range o.wordsIn(s) {
		defs := o.definitions(w)
		if len(defs) == 0 {
			texts = append(texts, w.text)
		}
		var values []string
		for _, d := range defs {
			value := o.wordsIn(d.value)
			if d.kind == assigned && d.value.end <= w.start && (expressions || len(value) == 1 && isConstant(value[0])) {
				values = append(values, textsOf(value)...)
			}
		}
		if len(defs) > 0 && len(values) == 0 {
			values = []string{"$"}
		}
		texts = append(texts, values...)
	}
	text := onWindows().ReplaceAllString(strings.Join(texts, " "), "<windows>")
	return onMac().ReplaceAllString(text, "<mac>")
}

func isConstant(w word) bool {
	return w.kind == literal || slices.Contains([]string{"true", "false", "nil"}, w.text)
}

func textsOf(words []word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return texts
}

// pythonSkip returns the guard for a mark such as pytest.mark.skipif(…), without the reason that it gives.
func pythonSkip(mark syntax.Node, shown, over span) guard {
	switch memberOf(append([]string{""}, chain(mark)...)) {
	case "skip":
		return guard{label: AlwaysSkipped, shown: shown, over: over, skip: true}
	case "skipif", "skipIf":
		return skipIf(operands(mark.Field("arguments")), shown, over)
	}
	return guard{head: shown, over: over, skip: true}
}

// skipIf returns the guard for a skip whose first argument is its condition.
func skipIf(args []syntax.Node, shown, over span) guard {
	for _, arg := range args {
		if !is(arg, "keyword_argument") {
			return guard{label: "skip if", head: at(arg), shown: shown, over: over, skip: true}
		}
		if arg.Field("name").Text() == "condition" {
			return guard{label: "skip if", head: at(arg.Field("value")), shown: shown, over: over, skip: true}
		}
	}
	return guard{head: shown, over: over, skip: true}
}

// branching notes the arms of conditions, and the guards of switch and match.
func (r *treeReader) branching(n syntax.Node) {
	switch n.Type() {
	case "if_statement", "elif_clause":
		r.branches = append(r.branches, branch{test: at(n.Field("condition")), result: at(n.Field("consequence"))})
	case "ternary_expression", "conditional_expression":
		if parts := operands(n); len(parts) == 3 && r.grammar == syntax.Python {
			r.branches = append(r.branches, branch{test: at(parts[1]), result: at(parts[0]), value: true})
		} else if len(parts) == 3 {
			r.branches = append(r.branches, branch{test: at(parts[0]), result: at(parts[1]), value: true})
		}
	case "switch_statement", "match_statement":
		r.guards = append(r.guards, guard{head: at(first(n, "value", "subject")), over: at(n.Field("body")), label: "switch"})
	case "switch_case", "case_clause":
		if body := first(n, "consequence", "body"); body.Exists() {
			head, rest := span{at(n).start, at(body).start}, span{at(body).start, at(n).end}
			r.guards = append(r.guards, guard{head: head, over: rest, label: "if"})
			r.branches = append(r.branches, branch{test: head, result: rest})
		}
	}
}
