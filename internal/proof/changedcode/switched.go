package changedcode

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"remit/internal/source/syntax"
)

// host is a piece of Go code that can be written twice, with and without a mutant, behind a switch.
type host struct {
	start, end  int
	isCondition bool // if not, it is a statement
}

// hostOf returns the host for a statement's mutants. A declaration has none, since it would go out of scope.
func hostOf(statement syntax.Node) (h host) {
	switch statement.Type() {
	case "if_statement":
		h.start, h.end = statement.Field("condition").Span()
		h.isCondition = true
	case "expression_statement", "assignment_statement", "return_statement", "inc_statement", "dec_statement", "send_statement":
		if !strings.HasPrefix(statement.Text(), "panic(") { // It may be what ends the function.
			h.start, h.end = statement.Span()
		}
	}
	return h
}

// Switched returns Go source that holds several mutants, so that it is compiled only once. A mutant is in force while
// $REMIT_MUTANT is its number. included lists the mutants that could be written so.
func Switched(src []byte, mutants map[int]*Mutant) (out []byte, included []int) {
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.PackageClauseOnly)
	if err != nil {
		return nil, nil
	}
	done := int(file.Name.End() - file.FileStart)
	out = append(slices.Clone(src[:done]), `; import remitOS "os"`...)
	byPlace := func(a, b int) int { return cmp.Or(cmp.Compare(mutants[a].host.start, mutants[b].host.start), a-b) }
	for _, number := range slices.SortedFunc(maps.Keys(mutants), byPlace) {
		m := mutants[number]
		if m.host.start < done || m.start < m.host.start || m.end > m.host.end {
			continue
		}
		form := "if %[1]s { %[2]s } else { %[3]s }"
		if m.host.isCondition {
			form = "%[1]s && (%[2]s) || !(%[1]s) && (%[3]s)"
		}
		isOn := fmt.Sprintf(`remitOS.Getenv("REMIT_MUTANT") == "%d"`, number)
		faulty := string(src[m.host.start:m.start]) + m.text + string(src[m.end:m.host.end])
		out = fmt.Appendf(append(out, src[done:m.host.start]...), form, isOn, faulty, src[m.host.start:m.host.end])
		done, included = m.host.end, append(included, number)
	}
	return append(out, src[done:]...), included
}

// MayNotCompile reports whether the mutant compiles only for some types, which remit does not know: texts can be added,
// but not subtracted.
func (m *Mutant) MayNotCompile() bool { return m.text == " - " }
