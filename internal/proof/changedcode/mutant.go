package changedcode

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// Mutant is a small fault that a test of a statement should notice.
type Mutant struct {
	Line   int
	Change string // says what it does, without quoting the source

	start, end int
	text       string
	host       host
}

// Apply returns src with the mutants in it. Of two that overlap, it makes the first.
func Apply(src []byte, mutants ...*Mutant) []byte {
	var out []byte
	done := 0
	for _, m := range slices.SortedFunc(slices.Values(mutants), func(a, b *Mutant) int { return cmp.Compare(a.start, b.start) }) {
		if m.start >= done {
			out = append(append(out, src[done:m.start]...), m.text...)
			done = m.end
		}
	}
	return append(out, src[done:]...)
}

// rank orders the kinds of mutant. The first are the least likely to leave the behaviour as it was.
type rank int

const (
	condition rank = iota
	operator
	result
	removal
	literal
	wording // Tests rightly leave many texts unchecked, so only [Whole] offers these.
)

type candidate struct {
	Mutant
	rank    rank
	endLine int
}

func (s *statement) offer(r rank, n syntax.Node, text, change string) {
	start, end := n.Span()
	s.mutants = append(s.mutants, candidate{Mutant{n.Line(), change, start, end, text, s.host}, r, n.EndLine()})
}

// bestMutant returns the best of the mutants that touch an edited line, or nil.
func (s *statement) bestMutant(edited []int) *Mutant {
	onEdited := slices.DeleteFunc(slices.Clone(s.mutants), func(c candidate) bool {
		i, _ := slices.BinarySearch(edited, c.Line)
		return i == len(edited) || edited[i] > c.endLine || c.rank == wording
	})
	if len(onEdited) == 0 || s.mayLoop {
		return nil
	}
	best := slices.MinFunc(onEdited, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	return &best.Mutant
}

// housekeeping matches calls whose removal a test of behaviour would not notice.
var housekeeping = lazy.Regexp(`(?i)^(await )?[\w.()]*\b(close|flush|sync|r?(un)?lock|grow|cancel|sleep|clearTimeout|clearInterval|super|__init__)\(`)

func (w *walker) mutateStatement(n syntax.Node, at place) {
	remove := func() {
		text := ";"
		switch w.grammar {
		case syntax.Go: // Its variables and imports must stay in use.
			text = "if false { " + n.Text() + " }"
		case syntax.Python:
			text = "pass"
		}
		at.statement.offer(removal, n, text, "the statement is removed")
	}
	switch n.Type() {
	case "if_statement", "elif_clause":
		w.negate(n.Field("condition"), at)
	case "return_statement":
		if values := slices.DeleteFunc(n.Children(), w.holdsNoCode); len(values) > 0 {
			w.mutateResult(values[0], at)
		}
	case "throw_statement", "raise_statement", "delete_statement", "assignment_statement", "inc_statement", "dec_statement":
		if n.Field("left").Text() != "_" {
			remove()
		}
	case "expression_statement":
		// Removing the assignment that makes a Python variable would only crash, which any test notices.
		first := n.Children()[0]
		declares := first.Type() == "assignment" && first.Field("left").Type() != "attribute" && first.Field("left").Type() != "subscript"
		exports := strings.HasPrefix(n.Text(), "exports.") || strings.HasPrefix(n.Text(), "module.exports")
		if !declares && !exports && !housekeeping().MatchString(n.Prefix(80)) {
			remove()
		}
	}
}

func (w *walker) negate(n syntax.Node, at place) {
	if !n.Exists() || errorCheck().MatchString(n.Text()) {
		return
	}
	text := "(!(" + n.Text() + "))"
	switch w.grammar {
	case syntax.Python:
		text = "(not (" + n.Text() + "))"
	case syntax.Rust: // It warns of outer parentheses, and many crates deny warnings.
		text = "!(" + n.Text() + ")"
	}
	at.statement.offer(condition, n, text, "the condition is negated")
}

var emptyValue = lazy.Regexp(`^(nil|null|undefined|None|0|""|''|false|False|[\w.]+\{\})$`)

// mutateResult offers a mutant that computes what a function returns, and returns nothing in its place.
func (w *walker) mutateResult(n syntax.Node, at place) {
	values := []syntax.Node{n}
	if w.grammar == syntax.Go {
		values = n.Children()
	}
	if !slices.ContainsFunc(values, func(v syntax.Node) bool { return !emptyValue().MatchString(v.Text()) }) {
		return
	}
	var text string
	switch w.grammar {
	case syntax.Go:
		types := strings.Join(goResultTypes(at.results), ", _ ")
		text = fmt.Sprintf("func(_ %s) (_ %[1]s) { return }(%s)", types, n.Text())
	case syntax.Python:
		text = " ((" + n.Text() + "), None)[1]"
	case syntax.JavaScript:
		text = " void (" + n.Text() + ")"
	default:
		text = " (void (" + n.Text() + ") as never)"
	}
	at.statement.offer(result, n, text, "an empty value is returned instead")
}

func goResultTypes(results syntax.Node) []string {
	if results.Type() != "parameter_list" {
		return []string{results.Text()}
	}
	var types []string
	for _, declaration := range results.Children() {
		if t := declaration.Field("type"); t.Exists() {
			names := len(declaration.Children()) - 1
			types = append(types, slices.Repeat([]string{t.Text()}, max(names, 1))...)
		}
	}
	return types
}

var openingQuote = lazy.Regexp(`^\w*("""|'''|["'\x60])`)

func (w *walker) mutateExpression(n syntax.Node, at place) {
	s := at.statement
	switch kind := n.Type(); {
	case kind == "ternary_expression":
		w.negate(n.Field("condition"), at)
	case kind == "true" || kind == "false":
		flipped := strings.NewReplacer("true", "false", "false", "true", "True", "False", "False", "True").Replace(n.Text())
		r := literal
		if at.parent.Type() == "return_statement" || at.parent.Parent().Type() == "return_statement" && w.grammar == syntax.Go {
			r = operator
		}
		s.offer(r, n, flipped, n.Text()+" becomes "+flipped)
	case kind == "int_literal" || kind == "integer" || kind == "number" || kind == "integer_literal" || kind == "decimal_integer_literal":
		if value, err := strconv.Atoi(n.Text()); err == nil && !allocates(n) {
			s.offer(literal, n, strconv.Itoa(value+1), "a number is raised by one")
		}
	case isString(n):
		if quote := openingQuote().FindString(n.Text()); quote != "" {
			s.offer(wording, n, quote+"X"+n.Text()[len(quote):], "a text is changed")
		}
	case isBinary(n) && !errorCheck().MatchString(n.Text()) && !allocates(n):
		w.swapOperator(n, s)
	}
}

// allocates reports whether a node is an argument of Go's make, where it is most often only a capacity.
func allocates(n syntax.Node) bool {
	for n = n.Parent(); isBinary(n); {
		n = n.Parent()
	}
	return n.Parent().Field("function").Text() == "make"
}

func (w *walker) swapOperator(n syntax.Node, s *statement) {
	parts := n.AllChildren()
	if len(parts) != 3 {
		return
	}
	from := parts[1].Text()
	to := opposite(from)
	// Arithmetic on text would not compile, or would only crash.
	onText := slices.Contains([]string{"+", "*", "/"}, from) && strings.ContainsAny(n.Text(), "\"'`")
	if to != "" && !onText {
		s.offer(operator, parts[1], " "+to+" ", from+" becomes "+to)
	}
}

func opposite(operator string) string {
	pairs := []string{"==", "!=", "===", "!==", "<", ">=", ">", "<=", "+", "-", "*", "/", "&&", "||", "is", "is not"}
	i := slices.Index(pairs, operator)
	if i < 0 {
		return ""
	}
	return pairs[i^1]
}
