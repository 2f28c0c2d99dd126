package csharp

import (
	"bytes"
	"context"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/parsed"
	"remit/internal/source/syntax"
)

const query = `
[(class_declaration) (struct_declaration) (record_declaration) (interface_declaration) (enum_declaration) (delegate_declaration)
 (method_declaration) (local_function_statement) (operator_declaration) (constructor_declaration) (property_declaration)
 (event_declaration) (field_declaration) (event_field_declaration) (local_declaration_statement) (enum_member_declaration)] @declare
[(lambda_expression) (anonymous_method_expression) (global_statement) (indexer_declaration) (destructor_declaration)
 (conversion_operator_declaration)] @lambda
[(if_statement) (for_statement) (foreach_statement) (while_statement) (do_statement) (catch_clause) (conditional_expression)] @branch
(switch_section "case" @branch)
(switch_expression_arm . (pattern) @branch (#not-eq? @branch "_"))
(binary_expression operator: ["&&" "||" "??"] @branch)
[(if_statement) (for_statement) (foreach_statement) (while_statement) (do_statement) (switch_statement) (try_statement)
 (using_statement) (lock_statement)] @nest
(if_statement alternative: (if_statement) @chained)
(invocation_expression function: (_) @call)
(object_creation_expression type: (_) @new)
(variable_declaration type: (_) @new (variable_declarator (implicit_object_creation_expression)))`

// Details implements lang.Language.
func (Language) Details(ctx context.Context, path string, src []byte) (*lang.Details, error) {
	return parsed.Reader{Grammar: syntax.CSharp, Query: query, Declare: declare, Patch: patch}.Read(ctx, path, src)
}

func declare(n syntax.Node, around lang.Symbol) []lang.Symbol {
	s := parsed.Symbol(lang.Class, n.Field("name"), n)
	switch around.Kind {
	case "":
		s.Visibility = "internal"
	case lang.Interface, lang.Enum:
		s.Visibility = "public"
	default:
		s.Visibility = "private"
	}
	var variables syntax.Node
	for _, child := range n.Children() {
		switch child.Type() {
		case "modifier":
			word := child.Text()
			if word == "public" || word == "protected" || (word == "private" || word == "internal") && !s.Has("protected") {
				s.Visibility = word
			}
			s.Modifiers = append(s.Modifiers, word)
		case "attribute_list":
			for _, attribute := range child.Children() {
				if attribute.Type() == "attribute" {
					s.Modifiers = append(s.Modifiers, "@"+parsed.Name(attribute.Field("name")))
				}
			}
		case "base_list":
			s.Bases = bases(child)
		case "parameter_list":
			s.Parameters = parameters(child)
		case "variable_declaration":
			variables = child
		}
	}
	s.Type = parsed.Text(n.Field("returns")) + parsed.Text(n.Field("type"))
	switch n.Type() {
	case "interface_declaration":
		s.Kind = lang.Interface
	case "enum_declaration":
		s.Kind = lang.Enum
	case "delegate_declaration":
		s.Kind = lang.Type
	case "method_declaration":
		s.Kind = lang.Method
	case "operator_declaration":
		s.Kind, s.Name, s.Line = lang.Method, "operator"+n.Field("operator").Text(), n.Field("type").Line()
	case "local_function_statement":
		s.Kind = lang.Function
	case "constructor_declaration":
		s.Kind = lang.Constructor
	case "property_declaration", "event_declaration":
		s.Kind, s.Complexity = lang.Property, 1
	case "enum_member_declaration":
		s.Kind = lang.Constant
	case "field_declaration":
		return declarators(s, lang.Field, variables)
	case "event_field_declaration":
		s.Modifiers = append(s.Modifiers, "event")
		return declarators(s, lang.Property, variables)
	case "local_declaration_statement":
		return declarators(s, lang.Variable, variables)
	}
	return []lang.Symbol{s}
}

func declarators(s lang.Symbol, kind lang.Kind, variables syntax.Node) (symbols []lang.Symbol) {
	s.Kind, s.Type = kind, parsed.Text(variables.Field("type"))
	if s.Has("const") {
		s.Kind = lang.Constant
	}
	for _, v := range variables.Children() {
		if v.Type() == "variable_declarator" {
			s.Name, s.Line = v.Field("name").Text(), v.Line()
			symbols = append(symbols, s)
		}
	}
	return symbols
}

func bases(list syntax.Node) (names []string) {
	for _, base := range list.Children() {
		if base.Type() == "primary_constructor_base_type" {
			base = base.Children()[0]
		}
		if base.Type() != "argument_list" && base.Type() != "comment" {
			names = append(names, parsed.Name(base))
		}
	}
	return names
}

func parameters(list syntax.Node) (params []lang.Param) {
	// The grammar puts the parts of a `params` array in the list itself.
	for _, p := range append(list.Children(), list) {
		if name := p.Field("name"); name.Exists() && (p == list || p.Type() == "parameter") {
			params = append(params, lang.Param{Name: name.Text(), Type: parsed.Text(p.Field("type")), Line: name.Line()})
		}
	}
	return params
}

// patch leaves only the tokens that the lexer saw, since the grammar allows
// directives in few places, and rewrites what is newer than the grammar.
func patch(src []byte) (patched []byte) {
	f := lex.New("", src)
	defer f.Release()
	Language{}.Lex(f)
	f.Finish()
	replaced := map[int]string{}
	drop := func(from, to int) {
		for i := from; i < to; i++ {
			replaced[i] = ""
		}
	}
	end, header := 0, 0
	for i, t := range f.Tokens {
		switch {
		case f.Is(i, "?") && f.Is(i+1, "."):
			drop(i, i+1)
		case f.Is(i, "[") && f.Is(i+1, "]") && expectsValue(f, i-1):
			replaced[i] = "[0"
		case i < header:
		case f.Is(i, "extension") && f.First(i) && (f.Is(i+1, "(") || f.Is(i+1, "<")):
			header = until(f, i, len(f.Tokens), "{")
			drop(i, header+1)
			drop(f.Partner(header), f.Next(header))
		case f.Is(i, "class") || f.Is(i, "struct") || f.Is(i, "interface"):
			if m := readMember(f, i, len(f.Tokens), namespace); f.Kind(i+1) == lex.Word && !f.Is(i+1, "where") && f.Is(m.signature, ";") {
				header, replaced[m.signature] = m.signature, "{}"
			}
		}
		if gap := src[end:t.Start]; len(gap) > 0 {
			patched = append(append(patched, strings.Repeat("\n", bytes.Count(gap, []byte{'\n'}))...), ' ')
		}
		if text, ok := replaced[i]; ok {
			patched = append(patched, text...)
		} else {
			patched = append(patched, f.Bytes(i)...)
		}
		end = int(t.End)
	}
	return patched
}

func expectsValue(f *lex.File, i int) bool {
	switch string(f.Bytes(i)) {
	case "=", "=>", "(", ",", "??", ":", "return", "is", "not", "or", "[", "{":
		return true
	}
	return f.Is(i, "?") && f.At(int(f.Tokens[i].Start)-1) <= ' '
}
