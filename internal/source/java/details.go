package java

import (
	"cmp"
	"context"
	"slices"

	"remit/internal/source/lang"
	"remit/internal/source/parsed"
	"remit/internal/source/syntax"
)

const query = `
[(class_declaration) (record_declaration) (enum_declaration) (interface_declaration) (annotation_type_declaration) (method_declaration)
 (annotation_type_element_declaration) (constructor_declaration) (compact_constructor_declaration) (field_declaration)
 (constant_declaration) (enum_constant) (local_variable_declaration)] @declare
[(lambda_expression) (static_initializer)] @lambda
(class_body (block) @lambda)
(object_creation_expression (class_body) @lambda)
[(if_statement) (for_statement) (enhanced_for_statement) (while_statement) (do_statement) (catch_clause) (ternary_expression)] @branch
(switch_label "case" @branch)
(binary_expression operator: ["&&" "||"] @branch)
[(if_statement) (for_statement) (enhanced_for_statement) (while_statement) (do_statement) (switch_expression) (try_statement)
 (try_with_resources_statement) (synchronized_statement)] @nest
(if_statement alternative: (if_statement) @chained)
(method_invocation) @call
(object_creation_expression type: (_) @new)`

// Details implements lang.Language.
func (Language) Details(ctx context.Context, path string, src []byte) (*lang.Details, error) {
	return parsed.Reader{Grammar: syntax.Java, Query: query, Declare: declare, Callee: callee}.Read(ctx, path, src)
}

func callee(c syntax.Capture) string {
	if c.Name == "new" {
		return parsed.Name(c.Node)
	}
	return lang.Qualify(parsed.Name(c.Node.Field("object")), c.Node.Field("name").Text())
}

func declare(n syntax.Node, around lang.Symbol) (symbols []lang.Symbol) {
	s := parsed.Symbol(cmp.Or(typeKinds[n.Type()], memberKinds[n.Type()], lang.Field), n.Field("name"), n)
	s.Type, s.Visibility = parsed.Text(n.Field("type")), "internal"
	if around.Kind == lang.Interface || n.Type() == "enum_constant" {
		s.Visibility = "public"
	}
	for _, modifier := range n.Child("modifiers").AllChildren() {
		switch word := modifier.Text(); modifier.Type() {
		case "line_comment", "block_comment":
		case "annotation", "marker_annotation":
			s.Modifiers = append(s.Modifiers, "@"+parsed.Name(modifier.Field("name")))
		case "public", "protected", "private":
			s.Visibility = word
			fallthrough
		default:
			s.Modifiers = append(s.Modifiers, word)
		}
	}
	for _, list := range []syntax.Node{n.Child("superclass"), n.Child("super_interfaces").Child("type_list"), n.Child("extends_interfaces").Child("type_list")} {
		for _, base := range list.Children() {
			s.Bases = append(s.Bases, parsed.Name(base))
		}
	}
	for _, p := range n.Field("parameters").Children() {
		switch p.Type() {
		case "formal_parameter":
			s.Parameters = append(s.Parameters, lang.Param{Name: p.Field("name").Text(), Type: parsed.Text(p.Field("type")), Line: p.Line()})
		case "spread_parameter":
			name := p.Child("variable_declarator")
			s.Parameters = append(s.Parameters, lang.Param{Name: name.Text(), Type: parsed.Text(name.Previous()) + "...", Line: p.Line()})
		}
	}
	switch {
	case s.Kind != lang.Field:
		return []lang.Symbol{s}
	case n.Type() == "local_variable_declaration":
		s.Kind = lang.Variable
	case n.Type() == "constant_declaration" || s.Has("static") && s.Has("final"):
		s.Kind = lang.Constant
	}
	for _, v := range slices.DeleteFunc(n.Children(), func(v syntax.Node) bool { return v.Type() != "variable_declarator" }) {
		s.Name, s.Line = v.Field("name").Text(), v.Line()
		symbols = append(symbols, s)
	}
	return symbols
}
