package syntax

import "strings"

// SplitString takes a string literal apart: the letters before its quotes, as in Python's r'…', and what stands between them.
// Escapes stay as they are.
func SplitString(literal string) (prefix, content string) {
	start := strings.IndexAny(literal, "\"'`")
	if start < 0 {
		return "", literal
	}
	quote := literal[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(literal[start:], triple) {
		quote = triple
	}
	return literal[:start], strings.TrimSuffix(literal[start+len(quote):], quote)
}
