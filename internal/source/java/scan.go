// Package java reads Java. An edge leads to the file that declares a type which the code names.
package java

import (
	"slices"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/syntax"
)

// Language implements lang.Language.
type Language struct{}

// Name implements lang.Language.
func (Language) Name(file string) string {
	if strings.HasSuffix(file, ".java") {
		return "java"
	}
	return ""
}

// Lex implements lang.Language.
func (Language) Lex(f *lex.File) { f.Parse(syntax.Java, nil) }

// The forms of a lang.Ref. Its Scope is the types around it, as in Outer.Inner.
const (
	typeName     uint8 = iota // a dotted name that is a type's
	qualifier                 // a dotted name in an expression, which may start with a variable
	importsName               // import a.B, and import static a.B.c
	importsAll                // import a.*, and import static a.B.*
	inPackage                 // the package's name
	declaresType              // Name, in Scope
	hidesType                 // the same, if it is private
	extends                   // Scope extends or implements Specifier
)

// typeKinds gives the kind of each node that declares a type.
var typeKinds = map[string]lang.Kind{
	"class_declaration": lang.Class, "record_declaration": lang.Class, "enum_declaration": lang.Enum,
	"interface_declaration": lang.Interface, "annotation_type_declaration": lang.Interface,
}

type scanner struct {
	*lex.File
	scan      lang.Scan
	seen      map[lang.Ref]bool
	variables map[string]bool // whatever their scope: by convention they are not named like types
	generics  []string        // the type parameters in scope
}

// Scan implements lang.Language. Offers holds the file's types, and what it takes to find the types that they extend.
func (Language) Scan(f *lex.File) lang.Scan {
	s := scanner{File: f, seen: map[lang.Ref]bool{}, variables: map[string]bool{}}
	s.header()
	s.walk(f.Sketch, "")
	s.scan.Refs = slices.DeleteFunc(s.scan.Refs, func(r lang.Ref) bool { return r.Form == qualifier && s.variables[first(r.Specifier)] })
	bases := map[string]bool{}
	for _, o := range s.scan.Offers {
		bases[first(o.Specifier)] = true
	}
	for _, r := range s.scan.Refs {
		if r.Line = 0; r.Form == importsAll || r.Form == importsName && bases[last(r.Specifier)] {
			s.scan.Offers = append(s.scan.Offers, r)
		}
	}
	return s.scan
}

// header reads the package and the imports. It uses the tokens, so that no line that the grammar rejects can hide one.
func (s *scanner) header() {
	for i := 0; i < len(s.Tokens); i = s.Next(i) {
		at := i + 1
		if s.Is(at, "static") {
			at++
		}
		switch {
		case s.Is(i, "package"):
			name, _ := s.Dotted(at)
			s.scan.Offers = append(s.scan.Offers, lang.Ref{Name: name, Form: inPackage})
		case s.Is(i, "import"):
			name, end := s.Dotted(at)
			ref := lang.Ref{Specifier: name, Form: importsName, Line: s.Line(i)}
			if s.Is(end+1, "*") {
				ref.Form = importsAll
			}
			if name != "" && name != "module" {
				s.scan.Refs = append(s.scan.Refs, ref)
			}
			i = max(i, end-1)
		}
	}
}

func (s *scanner) walk(p syntax.Part, scope string) {
	generics := len(s.generics)
	for _, parameter := range p.Child("type_parameters").Parts {
		s.generics = append(s.generics, parameter.Child("type_identifier").Text(s.Src))
	}
	parts := p.Parts
	switch p.Type {
	case "import_declaration", "package_declaration":
		parts = slices.DeleteFunc(slices.Clone(parts), func(p syntax.Part) bool { return !strings.HasSuffix(p.Type, "annotation") })
	case "type_identifier", "scoped_type_identifier":
		if s.refer(p, typeName, scope) {
			parts = nil
		}
	case "annotation", "marker_annotation", "uses_module_directive", "provides_module_directive", "record_pattern":
		for _, name := range parts {
			s.refer(name, typeName, scope)
		}
	case "field_access":
		if s.refer(p, qualifier, scope) {
			parts = nil
		} else {
			s.refer(parts[0], qualifier, scope)
		}
	case "method_invocation", "method_reference":
		if len(parts) > 1 && parts[1].Type != "argument_list" && s.refer(parts[0], qualifier, scope) {
			parts = parts[1:]
		}
	case "variable_declarator", "formal_parameter", "catch_formal_parameter", "enhanced_for_statement", "resource", "enum_constant",
		"lambda_expression", "type_pattern":
		s.variables[p.Child("identifier").Text(s.Src)] = true
	case "object_creation_expression":
		if body := p.Child("class_body"); body.Type != "" { // an anonymous class
			for _, part := range parts[:len(parts)-1] {
				s.walk(part, scope)
			}
			base := s.dotted(p.Child("type_identifier", "scoped_type_identifier", "generic_type"), true)
			parts, scope = body.Parts, lang.Qualify(scope, "new "+strings.ReplaceAll(base, ".", " "))
		}
	default:
		if typeKinds[p.Type] != "" {
			s.declare(p, scope)
			for _, part := range parts[:len(parts)-1] {
				s.walk(part, scope)
			}
			parts, scope = parts[len(parts)-1:], lang.Qualify(scope, p.Child("identifier").Text(s.Src))
		}
	}
	if len(scope) < 2000 {
		for _, part := range parts {
			s.walk(part, scope)
		}
	}
	s.generics = s.generics[:generics]
}

func (s *scanner) declare(p syntax.Part, scope string) {
	ref := lang.Ref{Name: p.Child("identifier").Text(s.Src), Scope: scope, Form: declaresType}
	if p.Child("modifiers").Child("private").Type != "" {
		ref.Form = hidesType
	}
	s.scan.Offers = append(s.scan.Offers, ref)
	for _, base := range slices.Concat(p.Child("superclass").Parts, p.Child("super_interfaces", "extends_interfaces").Child("type_list").Parts) {
		if name := s.dotted(base, true); name != "" {
			s.scan.Offers = append(s.scan.Offers, lang.Ref{Specifier: name, Scope: lang.Qualify(scope, ref.Name), Form: extends})
		}
	}
}

// refer notes a part if it is a dotted name, and reports whether it is.
func (s *scanner) refer(p syntax.Part, form uint8, scope string) bool {
	ref := lang.Ref{Specifier: s.dotted(p, false), Scope: scope, Form: form}
	if ref.Specifier != "" && !s.seen[ref] && ref.Specifier != "var" && !slices.Contains(s.generics, ref.Specifier) {
		s.seen[ref] = true
		ref.Line = s.LineAt(int(p.Start))
		s.scan.Refs = append(s.scan.Refs, ref)
	}
	return ref.Specifier != ""
}

// dotted returns the name such as a.b.C that a part is, or "". With generic set, the name may have type arguments.
func (s *scanner) dotted(p syntax.Part, generic bool) string {
	const maxLength = 500
	switch n := len(p.Parts); {
	case p.Type == "identifier" || p.Type == "type_identifier":
		return p.Text(s.Src)
	case p.Type == "generic_type" && generic:
		return s.dotted(p.Parts[0], generic)
	case (p.Type == "scoped_identifier" || p.Type == "scoped_type_identifier" || p.Type == "field_access") && n == 3 && p.End-p.Start < maxLength:
		if outer := s.dotted(p.Parts[0], generic); outer != "" {
			return lang.Qualify(outer, s.dotted(p.Parts[2], generic))
		}
	}
	return ""
}

func first(name string) string {
	name, _, _ = strings.Cut(name, ".")
	return name
}

func last(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func parent(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }
