package testcode

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// word adds a leaf of the tree to the words, unless it is only layout.
func (r *treeReader) word(n syntax.Node, stack []syntax.Node) {
	w, parent := word{span: at(n), text: n.Text()}, up(stack, 1)
	switch kind := n.Type(); {
	case strings.TrimSpace(w.text) == "" || kind == "," || kind == ";" || kind == "line_continuation" || kind == "|" && is(parent, "union_type"):
		return
	case kind == "(" || kind == ")":
		// Formatters add and drop the brackets that do not change the meaning.
		operators := []string{"binary_expression", "binary_operator", "boolean_operator", "unary_expression", "not_operator"}
		grouping := is(up(stack, 2), operators...) && slices.ContainsFunc(parent.Children(), func(c syntax.Node) bool { return is(c, operators...) })
		bare := is(parent, "tuple", "tuple_pattern") && is(up(stack, 2), "for_statement", "assignment", "return_statement")
		if bare || is(parent, "formal_parameters") || is(parent, "parenthesized_expression") && !grouping {
			return
		}
	case isText(n):
		w.text, w.kind = quoted(unquoted(w.text)), literal
		if last := len(r.words) - 1; is(parent, "concatenated_string") && at(parent).start < w.start {
			r.words[last].text += w.text[1:]
			return
		}
	case is(n, "number", "integer", "float", "true", "false", "null", "none", "undefined") || strings.HasSuffix(kind, "_literal"):
		w.text, w.kind = strings.ToLower(w.text), literal
		if value, err := strconv.ParseFloat(w.text, 64); err == nil && strings.ContainsAny(w.text, ".e") {
			w.text = strconv.FormatFloat(value, 'e', -1, 64)
		}
	case is(n, "identifier", "shorthand_property_identifier"):
		last := len(r.words) - 1
		isMember := (r.grammar == syntax.Rust || r.grammar == syntax.Java) && last >= 0 && (r.words[last].text == "." || r.words[last].text == "::")
		if !isMember && parent.Field("attribute") != n && (!is(parent, "member_access_expression", "keyword_argument") || parent.Field("name") != n) {
			w.kind = name
		}
	}
	r.words = append(r.words, w)
}

func isText(n syntax.Node) bool {
	return is(n, "string", "string_literal", "verbatim_string_literal", "raw_string_literal", "template_string", "char_literal", "character_literal")
}

var hexEscape = lazy.Regexp(`\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})`)

// unquoted returns a string's prefix and content, normalized.
func unquoted(text string) string {
	prefix, content := syntax.SplitString(text)
	return strings.Trim(strings.ToLower(prefix), "u") + hexEscape().ReplaceAllStringFunc(content, strings.ToLower)
}

var scriptEscape = lazy.Regexp(`\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|.)`)

// scriptText returns the value of a JavaScript string, which is what a runner reports as a test's name. For anything else it returns the source.
func scriptText(n syntax.Node) string {
	if !isText(n) {
		return n.Text()
	}
	_, content := syntax.SplitString(n.Text())
	return scriptEscape().ReplaceAllStringFunc(content, func(escape string) string {
		if char, _, _, err := strconv.UnquoteChar(escape, 0); err == nil && escape != `\a` { // JavaScript has no bell
			return string(char)
		}
		return escape[1:]
	})
}
