package rust

import (
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/syntax"
)

// itemKinds gives the kind of each node that declares a name.
var itemKinds = map[string]lang.Kind{
	"struct_item": lang.Class, "union_item": lang.Class, "enum_item": lang.Enum, "trait_item": lang.Interface,
	"type_item": lang.Type, "associated_type": lang.Type, "function_item": lang.Function, "function_signature_item": lang.Function,
	"macro_definition": lang.Function, "const_item": lang.Constant, "enum_variant": lang.Constant, "static_item": lang.Variable,
	"field_declaration": lang.Field,
}

// Outline implements lang.Language. Test code is left out: adding a test to a file does not change what it offers.
func (Language) Outline(f *lex.File) []lang.Declaration { return outline(f, f.Sketch, "", false) }

func outline(f *lex.File, list syntax.Part, container string, members bool) (found []lang.Declaration) {
	attributes, forTests := "", false
	for _, p := range list.Parts {
		switch p.Type {
		case "attribute_item":
			attributes += f.Between(p.Start, p.End) + " "
			forTests = forTests || isForTests(attributeText(p, f.Src))
			continue
		case "line_comment", "block_comment":
			continue
		}
		if !forTests {
			found = append(found, declarations(f, p, container, attributes, members)...)
		}
		attributes, forTests = "", false
	}
	return found
}

func declarations(f *lex.File, p syntax.Part, container, attributes string, members bool) []lang.Declaration {
	name := p.Child("identifier", "type_identifier", "field_identifier")
	d := lang.Declaration{Kind: itemKinds[p.Type], Name: name.Text(f.Src), Container: container, Line: f.LineAt(int(max(p.Start, name.Start)))}
	body, end := p.Child("declaration_list", "field_declaration_list", "enum_variant_list", "block"), p.End
	if value := p.Child("=", "{", "("); value.Type != "" && d.Kind != lang.Type && d.Kind != "" {
		end = value.Start
	} else if body.Type != "" {
		end = body.Start
	}
	d.Signature = attributes + f.Between(p.Start, end)
	inner := lang.Qualify(container, d.Name)
	switch {
	case d.Kind == lang.Function && members:
		d.Kind = lang.Method
	case d.Kind != "":
	case p.Type == "impl_item":
		d.Kind, d.Name, inner = lang.Export, "impl", lang.Qualify(container, implemented(f, p))
		if p.Child("for").Type == "" { // splitting or joining such blocks changes nothing
			return outline(f, body, inner, true)
		}
	case p.Type == "use_declaration" && p.Child("visibility_modifier").Type == "", p.Type == "extern_crate_declaration", len(p.Parts) == 0, p.Type == "empty_statement":
		return nil
	default: // a module or a re-export; or what may declare anything: a macro's call, or a line that the grammar rejects
		d.Kind = lang.Export
	}
	if body.Type == "block" {
		return []lang.Declaration{d}
	}
	return append([]lang.Declaration{d}, outline(f, body, inner, p.Type == "impl_item" || p.Type == "trait_item")...)
}

// implemented returns the name of the type that an impl is for.
func implemented(f *lex.File, impl syntax.Part) (name string) {
	for _, p := range impl.Parts {
		if strings.HasSuffix(p.Type, "type") || strings.HasSuffix(p.Type, "type_identifier") {
			name = p.Text(f.Src)
		}
	}
	return bareType(name)
}

// bareType returns a type's name without its path, arguments or reference.
func bareType(text string) string {
	text, _, _ = strings.Cut(text, "<")
	return text[strings.LastIndexAny(text, ":& ")+1:]
}
