package changedcode

import (
	"slices"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// A refactoring rearranges decisions, calls, operators and literal values, and seldom adds one. A fix or a feature
// nearly always does. So this file counts them, before and after a change.

const call = "call"

var placeholder = lazy.Regexp(`\{[A-Za-z_}]|%[sdvqrw]`)

// logicOf returns the kind of logic that a token stands for, or "". A comparison and its negation are of one kind.
func logicOf(token, parent syntax.Node, text string) string {
	switch kind := token.Type(); kind {
	case "if", "elif", "case", "?", "&&", "||", "??", "and", "or", "optional_chain", "catch", "except":
		return "decision"
	case "(":
		if parent.Type() == "arguments" || parent.Type() == "argument_list" {
			return call
		}
	case "==", "!=", "===", "!==", "is", "is not":
		return "=="
	case "<", ">=", ">", "<=":
		if isBinary(parent) {
			return min(kind, opposite(kind))
		}
	case "+", "-", "*", "/", "%":
		if isBinary(parent) {
			return kind
		}
	case "int_literal", "float_literal", "integer", "float", "number", "rune_literal", "regex_pattern", "regex_flags", "true", "false":
		return "value " + text
	}
	// A text with placeholders changes when a variable is renamed, or when it is formatted another way.
	if isString(token) && len(text) > 1 && !placeholder().MatchString(text) {
		return "value " + text
	}
	return ""
}

// growth is how much more of each kind of logic the changed files hold than they did.
type growth map[string]int

// count adds the logic of some statements, times a sign.
func (g growth) count(statements []*statement, sign int) {
	for _, s := range statements {
		for _, kind := range s.logic {
			g[kind] += sign
		}
		if s.onlyDeclares && s.line == 0 { // Code that moves into a new function leaves a call behind.
			g[call] -= sign
		}
	}
}

func (g growth) includes(s *statement) bool {
	return slices.ContainsFunc(s.logic, func(kind string) bool { return g[kind] > 0 })
}
