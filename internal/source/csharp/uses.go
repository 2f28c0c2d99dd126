package csharp

import (
	"strconv"
	"strings"

	"remit/internal/source/lex"
)

// uses finds the names in a range of code that may be types. A bare name counts
// only where the syntax asks for a type, so that a property or a variable is not
// taken for the type that it is named after.
func (s *scanner) uses(from, to int) {
	for i := from; i < to; i++ {
		switch {
		case s.Is(i, "[") && s.isAttributeList(i):
			s.attributes(i, i+1)
			i = s.Partner(i)
		case s.Is(i, "where") && s.Is(i+2, ":"):
			end := i
			for end < to && !s.Is(end, "{") && !s.Is(end, ";") && !s.Is(end, "=>") {
				end++
			}
			s.types(i, end)
			i = end - 1
		case s.Kind(i) == lex.Word:
			end, _ := typeArguments(s.File, i+1)
			if s.startsName(i) {
				s.name(i)
			} else if s.Is(i-1, ".") && s.Is(end, "(") {
				s.refer(methodCall, s.Text(i), strconv.Itoa(min(s.count(end), 9)), i)
			}
			s.types(i+1, end)
			i = end - 1
		}
	}
}

// isAttributeList distinguishes the attributes of a parameter, accessor or local function from an index or a
// collection.
func (s *scanner) isAttributeList(open int) bool {
	if !s.Is(open-1, "(") && !s.Is(open-1, ",") && !s.Is(open-1, "{") && !s.Is(open-1, ";") && !s.Is(open-1, "}") {
		return s.Is(open-1, "]") && s.Is(s.Partner(open-1)-1, "(")
	}
	after := s.Next(open)
	return s.Kind(after) == lex.Word && !isOperator(s.Bytes(after)) || s.Is(after, "out") || s.Is(after, "params") || s.Is(after, "[")
}

func (s *scanner) name(i int) {
	// Most words are bare values or calls, and need no string.
	if next := s.Bytes(i + 1); len(next) == 1 && strings.IndexByte(".<:", next[0]) < 0 && !s.isType(i, i+1) {
		return
	}
	switch name, end := s.chain(i); {
	case s.isType(i, end):
		s.refer(typeName, name, "", i)
	case strings.Contains(name, "."):
		s.refer(memberAccess, name, "", i)
	}
}

// isType reports whether the name from i up to end stands where a type must.
func (s *scanner) isType(i, end int) bool {
	switch string(s.Bytes(i - 1)) {
	case "new", "is", "as", "not", "or", "and", "operator", "stackalloc", "case":
		return true
	case "(":
		if s.Is(i-2, "typeof") || s.Is(i-2, "sizeof") || s.Is(i-2, "default") || s.Is(i-2, "catch") {
			return true
		}
		if s.Is(i-2, "nameof") {
			return s.Is(end, ")")
		}
	}
	if s.Is(end-1, ">") && !s.Is(end, "(") {
		return true
	}
	after := s.skipSuffixes(end)
	switch string(s.Bytes(after)) {
	case ")":
		return s.Is(i-1, "(") && s.isCast(i-1) || s.isTuple(after)
	case ",":
		last := after
		for last < after+40 && s.Kind(last) != lex.Close && s.Kind(last) != lex.None {
			last = s.Next(last)
		}
		return s.isTuple(last)
	case "=>", "{", "when", "or": // a pattern
		return (s.Is(i-1, "{") || s.Is(i-1, ",") || s.Is(i-1, ":") && s.Is(after, "{")) && s.Bytes(i)[0] <= 'Z'
	}
	if s.Kind(after) != lex.Word || isOperator(s.Bytes(after)) {
		return false
	}
	// `a ? b : c` and `a * b` declare nothing.
	if s.Is(after-1, "?") || s.Is(after-1, "*") {
		return s.Tokens[after-1].Start == s.Tokens[after-2].End && s.Tokens[after-1].End < s.Tokens[after].Start
	}
	return true
}

// skipSuffixes skips the `?`, `*` and `[]` after a type.
func (s *scanner) skipSuffixes(i int) int {
	for s.Is(i, "?") || s.Is(i, "*") || s.Is(i, "[") && (s.Is(i+1, "]") || s.Is(i+1, ",")) {
		i = s.Next(i)
	}
	return i
}

// opensOperand reports whether the parenthesis at open belongs to no call or statement.
func (s *scanner) opensOperand(open int) bool {
	before := s.Bytes(open - 1)
	return s.Kind(open-1) != lex.Word || isOperator(before) || isModifier(before)
}

func (s *scanner) isCast(open int) bool {
	after := s.Next(open)
	switch s.Kind(after) {
	case lex.Word:
		return s.opensOperand(open) && (!isOperator(s.Bytes(after)) || s.Is(after, "await"))
	case lex.String, lex.Open:
		return s.opensOperand(open) && !s.Is(after, "{")
	}
	return s.opensOperand(open) && s.Is(after, "-") && s.Bytes(open + 1)[0] <= 'Z'
}

// isTuple reports whether the parenthesis at end closes the type in `(A, B) name`.
func (s *scanner) isTuple(end int) bool {
	after := s.skipSuffixes(end + 1)
	return s.Is(end, ")") && s.opensOperand(s.Partner(end)) && !s.Is(s.Partner(end)-1, ">") && s.Kind(after) == lex.Word && !isKeyword(s.Bytes(after))
}

// endsType reports whether token i can be the last of a type.
func (s *scanner) endsType(i int) bool {
	word := s.Bytes(i)
	return s.Kind(i) == lex.Word && (isBuiltin(word) || !isKeyword(word)) || s.Is(i, ">") || s.Is(i, "]") || s.Is(i, "?")
}
