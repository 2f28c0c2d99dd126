package changedcode

import (
	"strings"

	"remit/internal/source/syntax"
)

// identifiers returns the names in a pattern or a list of parameters, in order, without those of types and members.
func identifiers(n syntax.Node) (names []string) {
	switch n.Type() {
	case "identifier", "field_identifier", "property_identifier":
		return []string{n.Text()}
	case "type", "type_annotation", "attribute", "subscript":
		return nil
	}
	for _, child := range n.Children() {
		names = append(names, identifiers(child)...)
	}
	return names
}

// declaredIn returns the variables, parameters, functions and classes that some code declares. An import declares none.
func declaredIn(n syntax.Node) (names []string) {
	switch n.Type() {
	case "variable_declarator", "class_definition", "class_declaration":
		if !strings.HasPrefix(n.Field("value").Prefix(10), "require(") {
			names = identifiers(n.Field("name"))
		}
	case "var_spec", "const_spec":
		for _, child := range n.Children() {
			if child.Type() == "identifier" && child != n.Field("value") {
				names = append(names, child.Text())
			}
		}
	case "assignment", "short_var_declaration", "range_clause", "for_statement", "for_in_statement", "for_in_clause":
		names = identifiers(n.Field("left"))
	case "as_pattern_target", "lambda_parameters":
		names = identifiers(n)
	case "catch_clause":
		names = identifiers(n.Field("parameter"))
	}
	if isFunction(n) {
		for _, field := range []string{"name", "receiver", "parameters", "parameter", "result"} {
			names = append(names, identifiers(n.Field(field))...)
		}
	}
	for _, child := range n.Children() {
		names = append(names, declaredIn(child)...)
	}
	return names
}
