package python

import (
	"context"
	"slices"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/parsed"
	"remit/internal/source/syntax"
)

const query = `
[(function_definition) (class_definition) (assignment) (type_alias_statement)] @declare
(lambda) @lambda
[(if_statement) (elif_clause) (for_statement) (while_statement) (except_clause) (except_group_clause) (case_clause)
 (conditional_expression) (boolean_operator) (for_in_clause) (if_clause)] @branch
[(if_statement) (for_statement) (while_statement) (try_statement) (with_statement) (match_statement)] @nest
(call function: (_) @call)`

// Details implements lang.Language.
func (Language) Details(ctx context.Context, path string, src []byte) (*lang.Details, error) {
	details, err := parsed.Reader{Grammar: syntax.Python, Query: query, Declare: declare, Patch: patch}.Read(ctx, path, src)
	if err != nil {
		return nil, err
	}
	// A field is declared by the first assignment to it.
	fields := map[string]map[string]bool{} // by class
	details.Symbols = slices.DeleteFunc(details.Symbols, func(s lang.Symbol) bool {
		if s.Kind == lang.Class {
			fields[s.Name] = map[string]bool{}
		}
		seen := fields[s.Container]
		if s.Kind != lang.Field || seen == nil {
			return false
		}
		again := seen[s.Name]
		seen[s.Name] = true
		return again
	})
	return details, nil
}

func declare(n syntax.Node, around lang.Symbol) []lang.Symbol {
	inClass := around.Kind == lang.Class
	s := named(lang.Class, n.Field("name"), n)
	switch n.Type() {
	case "assignment":
		return assigned(n, around)
	case "type_alias_statement":
		if parts := n.Children(); len(parts) == 2 {
			s = named(lang.Type, parts[0], n)
			s.Name, s.Type = parsed.Name(parts[0]), parsed.Text(parts[1])
		}
	case "class_definition":
		s.Modifiers = decorators(n)
		for _, base := range n.Field("superclasses").Children() {
			if base.Type() != "keyword_argument" && base.Type() != "comment" {
				s.Bases = append(s.Bases, parsed.Name(base))
			}
		}
	case "function_definition":
		s.Modifiers, s.Type, s.Parameters = decorators(n), parsed.Text(n.Field("return_type")), parameters(n.Field("parameters"))
		s.Kind, s.Complexity = functionKind(s.Name, inClass, s.Modifiers), 1
		if n.Child("async").Exists() {
			s.Modifiers = append(s.Modifiers, "async")
		}
		if s.Has("@staticmethod") {
			s.Modifiers = append(s.Modifiers, "static")
		} else if inClass && len(s.Parameters) > 0 {
			s.Parameters = s.Parameters[1:]
		}
	}
	return []lang.Symbol{s}
}

func named(kind lang.Kind, name, whole syntax.Node) lang.Symbol {
	s := parsed.Symbol(kind, name, whole)
	s.Visibility = "public"
	if special := strings.HasPrefix(s.Name, "__") && strings.HasSuffix(s.Name, "__"); !special && strings.HasPrefix(s.Name, "_") {
		s.Visibility = "private"
	}
	return s
}

func decorators(n syntax.Node) (names []string) {
	for before := n.Previous(); before.Type() == "decorator"; before = before.Previous() {
		names = append(names, strings.TrimSuffix(parsed.Name(before), "()"))
	}
	slices.Reverse(names)
	return names
}

func parameters(list syntax.Node) (params []lang.Param) {
	for _, p := range list.Children() {
		name := p
		switch p.Type() {
		case "comment", "keyword_separator", "positional_separator":
			continue
		case "default_parameter", "typed_default_parameter":
			name = p.Field("name")
		case "typed_parameter":
			name = p.Children()[0]
		}
		params = append(params, lang.Param{Name: strings.TrimLeft(name.Text(), "*"), Type: parsed.Text(p.Field("type")), Line: p.Line()})
	}
	return params
}

func assigned(n syntax.Node, around lang.Symbol) (symbols []lang.Symbol) {
	targets := []syntax.Node{n.Field("left")}
	if t := targets[0].Type(); t == "pattern_list" || t == "tuple_pattern" || t == "list_pattern" {
		targets = targets[0].Children()
	}
	for _, target := range targets {
		s := named(lang.Variable, target, n)
		switch {
		case target.Type() == "attribute" && around.Kind == lang.Constructor && target.Field("object").Text() == "self":
			s = named(lang.Field, target.Field("attribute"), n)
			s.Container = around.Container
		case target.Type() != "identifier" || s.Name == "_":
			continue
		case around.Kind == "" || around.Kind == lang.Class:
			s.Kind = variableKind(s.Name, around.Kind == lang.Class)
		}
		if s.Type = parsed.Text(n.Field("type")); s.Type == "Final" || strings.HasPrefix(s.Type, "Final[") {
			s.Kind = lang.Constant
		}
		symbols = append(symbols, s)
	}
	return symbols
}

// patch turns t-strings into f-strings, and blanks the defaults of type parameters.
func patch(src []byte) []byte {
	f := lex.New("", slices.Clone(src))
	defer f.Release()
	Language{}.Lex(f)
	f.Finish()
	for i, t := range f.Tokens {
		for at := t.Start; t.Kind == lex.String && lex.IsWord(src[at]); at++ {
			if src[at]|0x20 == 't' {
				src[at] = 'f'
			}
		}
		if !f.Is(i, "[") || !f.Is(i-2, "def") && !f.Is(i-2, "class") && !f.Is(i-2, "type") {
			continue
		}
		for j, end := i+1, f.Partner(i); j < end; {
			from := find(f, j, end, "=")
			j = find(f, from, end, ",")
			for k := from; k < j; k++ {
				copy(src[f.Tokens[k].Start:], strings.Repeat(" ", len(f.Bytes(k))))
			}
		}
	}
	return src
}
