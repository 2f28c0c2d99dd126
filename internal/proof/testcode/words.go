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
	start := strings.IndexAny(text, "\"'`")
	if start < 0 {
		return text
	}
	quote := text[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		quote = triple
	}
	content := strings.TrimSuffix(text[start+len(quote):], quote)
	return strings.Trim(strings.ToLower(text[:start]), "u") + hexEscape().ReplaceAllStringFunc(content, strings.ToLower)
}
