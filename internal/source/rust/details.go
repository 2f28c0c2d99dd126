package rust

import (
	"context"
	"slices"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/parsed"
	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

const query = `
[(struct_item) (union_item) (enum_item) (trait_item) (impl_item) (type_item) (associated_type) (function_item) (function_signature_item)
 (macro_definition) (const_item) (static_item) (enum_variant) (field_declaration) (let_declaration)] @declare
(closure_expression) @lambda
[(if_expression) (for_expression) (while_expression) (loop_expression)] @branch
(match_arm pattern: (_) @branch (#not-eq? @branch "_"))
(let_declaration alternative: (_) @branch)
(binary_expression operator: ["&&" "||"] @branch)
(let_chain "&&" @branch)
[(if_expression) (for_expression) (while_expression) (loop_expression) (match_expression)] @nest
(else_clause (if_expression) @chained)
(call_expression function: (_) @call)
(macro_invocation macro: (_) @macro)
(token_tree (identifier) @token . (token_tree))
(struct_expression name: (_) @new)`

// implBlock marks the symbol that stands for an impl until its methods are given to their type.
const implBlock = "impl"

// Details implements lang.Language.
func (Language) Details(ctx context.Context, path string, src []byte) (*lang.Details, error) {
	callee := func(c syntax.Capture) string { return calleeName(c, src) }
	d, err := parsed.Reader{Grammar: syntax.Rust, Query: query, Declare: declare, Callee: callee, Patch: Patch}.Read(ctx, path, src)
	if err != nil {
		return nil, err
	}
	types := map[string]*lang.Symbol{}
	for i, s := range d.Symbols {
		if (s.Kind == lang.Class || s.Kind == lang.Enum) && !s.Has(implBlock) {
			types[s.Name] = &d.Symbols[i]
		}
	}
	for _, s := range d.Symbols {
		if owner := types[s.Name]; owner != nil && s.Has(implBlock) {
			owner.Methods, owner.Bases = owner.Methods+s.Methods, append(owner.Bases, s.Bases...)
		}
	}
	d.Symbols = slices.DeleteFunc(d.Symbols, func(s lang.Symbol) bool { return s.Has(implBlock) })
	return d, nil
}

var pathBefore = lazy.Regexp(`(\w+(\(\))?(::|\.))*$|\.$`)

// calleeName names a call. A macro's name ends in !. Among a macro's arguments, which are only tokens, a call is a name
// before a round bracket.
func calleeName(c syntax.Capture, src []byte) string {
	name := strings.TrimSuffix(strings.ReplaceAll(parsed.Name(c.Node), "::::", "::"), "::")
	start, end := c.Node.Span()
	switch {
	case c.Name == "macro" || c.Name == "token" && src[end] == '!':
		name += "!"
	case c.Name == "token" && src[end] != '(':
		return ""
	}
	if c.Name == "token" {
		before := src[max(0, start-200):start]
		if name = string(pathBefore().Find(before)) + name; strings.HasSuffix(string(before), ").") && !strings.Contains(name, "()") {
			name = "()." + strings.TrimPrefix(name, ".")
		}
	}
	return name
}

func declare(n syntax.Node, around lang.Symbol) []lang.Symbol {
	s := parsed.Symbol(itemKinds[n.Type()], n.Field("name"), n)
	s.Type, s.Visibility = parsed.Text(n.Field("return_type"))+parsed.Text(n.Field("type")), "private"
	switch visibility := n.Child("visibility_modifier").Text(); {
	case visibility == "pub" || around.Kind == lang.Interface || around.Kind == lang.Enum || around.Has(implBlock) && len(around.Bases) > 0:
		s.Visibility = "public"
	case visibility != "":
		s.Visibility = "internal"
	}
	for _, keywords := range []string{"function_modifiers", "unsafe", "mutable_specifier"} {
		s.Modifiers = append(s.Modifiers, strings.Fields(n.Child(keywords).Text())...)
	}
	for _, attribute := range Attributes(n) {
		name, arguments, _ := strings.Cut(strings.Join(strings.Fields(attribute.Child("attribute").Text()), ""), "(")
		name, _, _ = strings.Cut(name, "=")
		if s.Modifiers = append(s.Modifiers, "@"+name); name == "derive" {
			s.Bases = append(s.Bases, strings.FieldsFunc(arguments, func(c rune) bool { return c == ',' || c == ')' })...)
		}
	}
	for _, bound := range n.Field("bounds").Children() {
		s.Bases = append(s.Bases, parsed.Name(bound))
	}
	switch n.Type() {
	case "impl_item":
		s = lang.Symbol{Kind: lang.Class, Name: bareType(s.Type), Modifiers: []string{implBlock}}
		if trait := n.Field("trait"); trait.Exists() {
			s.Bases = []string{parsed.Name(trait)}
		}
	case "let_declaration":
		if name := n.Field("pattern"); name.Type() == "identifier" {
			s.Kind, s.Name, s.Line = lang.Variable, name.Text(), name.Line()
		}
	case "macro_definition":
		s.Modifiers = append(s.Modifiers, "macro")
	case "function_item", "function_signature_item":
		parameters := n.Field("parameters")
		for _, p := range parameters.Children() {
			if name := p.Field("pattern"); p.Type() == "parameter" && name.Text() != "self" {
				s.Parameters = append(s.Parameters, lang.Param{Name: parsed.Text(name), Type: parsed.Text(p.Field("type")), Line: p.Line()})
			}
		}
		if around.Kind == lang.Class && s.Name == "new" {
			s.Kind = lang.Constructor
		} else if around.Kind == lang.Class || around.Kind == lang.Interface {
			s.Kind = lang.Method
		}
	}
	return []lang.Symbol{s}
}

// Attributes returns those of an item, which the grammar makes its siblings.
func Attributes(item syntax.Node) (found []syntax.Node) {
	for n := item.Previous(); n.Type() == "attribute_item" || strings.HasSuffix(n.Type(), "_comment"); n = n.Previous() {
		if n.Type() == "attribute_item" {
			found = append(found, n)
		}
	}
	slices.Reverse(found)
	return found
}

// newerSyntax matches what the grammar does not know. Its groups are what must go for the rest to parse.
var newerSyntax = lazy.Regexp(`\b(unsafe)\s+extern\s*(?:"[^"]*"\s*)?\{|&(raw\s+(?:const|mut))\b|\b(safe)\s+(?:fn|static)\b|\b(unsafe)\s+static\b|` +
	`(\+\s*use\s*<[^<>]*>)|\b(async)\s+(?:move\s*)?\||#\[(u)nsafe\(`)

// Patch blanks the syntax that is newer than the grammar, in place.
func Patch(src []byte) []byte {
	for _, m := range newerSyntax().FindAllSubmatchIndex(src, -1) {
		for group := 2; group < len(m); group += 2 {
			for i := max(m[group], 0); i < m[group+1]; i++ {
				if src[i] != '\n' {
					src[i] = ' '
				}
			}
		}
	}
	return src
}
