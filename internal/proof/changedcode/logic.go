package changedcode

import (
	"slices"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

var placeholder = lazy.Regexp(`\{[A-Za-z_}]|%[sdvqrw]`)

// logic is what some statements decide, and the values that they spell out. A refactoring rearranges these, and seldom
// adds one. A fix or a feature nearly always does.
type logic struct {
	decisions int
	values    []string
}

func (l *logic) note(token syntax.Node, text string) {
	switch token.Type() {
	case "if", "elif", "case", "?", "&&", "||", "??", "and", "or", "optional_chain":
		l.decisions++
	case "int_literal", "float_literal", "integer", "float", "number", "rune_literal", "regex_pattern", "regex_flags":
		if text != "0" && text != "1" {
			l.values = append(l.values, text)
		}
	default:
		// A text with placeholders changes when a variable is renamed, or when it is formatted another way.
		if isString(token) && len(text) > 1 && !placeholder().MatchString(text) {
			l.values = append(l.values, text)
		}
	}
}

// adds reports whether a statement has a value that the old code lacked, or a decision in a change that gains some.
func (old *oldCode) adds(s *statement, decisionsNow int) bool {
	return s.decisions > 0 && decisionsNow > old.decisions || slices.ContainsFunc(s.values, func(v string) bool { return !old.spelled[v] })
}
