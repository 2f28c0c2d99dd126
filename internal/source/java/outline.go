package java

import (
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/syntax"
)

// memberKinds gives the kind of each node that declares one member.
var memberKinds = map[string]lang.Kind{
	"method_declaration": lang.Method, "annotation_type_element_declaration": lang.Method, "enum_constant": lang.Constant,
	"constructor_declaration": lang.Constructor, "compact_constructor_declaration": lang.Constructor,
}

// Outline implements lang.Language.
func (Language) Outline(f *lex.File) []lang.Declaration { return outline(f, f.Sketch, "") }

func outline(f *lex.File, list syntax.Part, container string) (found []lang.Declaration) {
	add := func(kind lang.Kind, name syntax.Part, signature string) {
		found = append(found, lang.Declaration{Kind: kind, Name: name.Text(f.Src), Container: container, Signature: signature, Line: f.LineAt(int(name.Start))})
	}
	for _, p := range list.Parts {
		name, end := p.Child("identifier"), p.End
		body := p.Child("class_body", "interface_body", "enum_body", "annotation_type_body", "block", "constructor_body", "argument_list", "variable_declarator")
		if body.Type != "" {
			end = body.Start
		}
		switch {
		case typeKinds[p.Type] != "":
			add(typeKinds[p.Type], name, f.Between(p.Start, end))
			found = append(found, outline(f, body, lang.Qualify(container, name.Text(f.Src)))...)
		case memberKinds[p.Type] != "":
			add(memberKinds[p.Type], name, f.Between(p.Start, end))
		case p.Type == "field_declaration" || p.Type == "constant_declaration":
			kind, modifiers := lang.Field, p.Child("modifiers")
			if p.Type == "constant_declaration" || modifiers.Child("static").Type != "" && modifiers.Child("final").Type != "" {
				kind = lang.Constant
			}
			for _, v := range p.Parts {
				if name := v.Child("identifier"); v.Type == "variable_declarator" {
					add(kind, name, f.Between(p.Start, end)+" "+f.Between(v.Start, max(name.End, v.Child("dimensions").End)))
				}
			}
		case p.Type == "enum_body_declarations":
			found = append(found, outline(f, p, container)...)
		case p.Type == "module_declaration" || p.Type == "package_declaration" || p.Type == "ERROR" && !strings.HasPrefix(p.Text(f.Src), "import"):
			add(lang.Export, syntax.Part{Start: p.Start, End: p.Start}, f.Between(p.Start, p.End))
		}
	}
	return found
}
