package typescript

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
[(function_declaration) (generator_function_declaration) (function_signature) (class_declaration) (abstract_class_declaration)
 (class) (interface_declaration) (enum_declaration) (type_alias_declaration) (method_definition) (method_signature)
 (abstract_method_signature) (public_field_definition) (variable_declarator) (property_signature) (pair)
 (assignment_expression) (export_statement) (enum_body) (required_parameter) (optional_parameter)] @declare
[(arrow_function) (function_expression) (generator_function)] @lambda
[(if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_case) (catch_clause)
 (ternary_expression)] @branch
(binary_expression operator: ["&&" "||" "??"] @branch)
[(if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_statement) (try_statement)] @nest
(else_clause (if_statement) @chained)
(call_expression function: (_) @call)
(new_expression constructor: (_) @new)`

// Details implements lang.Language.
func (l Language) Details(ctx context.Context, path string, src []byte) (*lang.Details, error) {
	grammar, program := Program(path, src)
	if grammar == syntax.JavaScript {
		grammar = syntax.TSX // which reads JavaScript too
	}
	patch := func(program []byte) []byte {
		f := lex.New(path, src)
		defer f.Release()
		l.Lex(f)
		f.Finish()
		return patch(f, program)
	}
	return parsed.Reader{Grammar: grammar, Query: query, Declare: declare, Patch: patch}.Read(ctx, path, program)
}

func declare(n syntax.Node, around lang.Symbol) []lang.Symbol {
	s := parsed.Symbol("", n.Field("name"), n)
	switch n.Type() {
	case "function_declaration", "generator_function_declaration", "function_signature":
		s.Kind, s.Visibility = lang.Function, exportedness(n)
		signature(&s, n)
	case "class_declaration", "abstract_class_declaration", "class":
		s.Kind, s.Visibility = lang.Class, exportedness(n)
		for _, clause := range n.Child("class_heritage").Children() {
			s.Bases = append(s.Bases, bases(clause)...)
		}
		s.Modifiers = decorators(n.Parent())
	case "interface_declaration":
		s.Kind, s.Visibility, s.Bases = lang.Interface, exportedness(n), bases(n.Child("extends_type_clause"))
	case "enum_declaration":
		s.Kind, s.Visibility = lang.Enum, exportedness(n)
	case "enum_body":
		return enumMembers(n)
	case "type_alias_declaration":
		s.Kind, s.Visibility, s.Type = lang.Type, exportedness(n), parsed.Text(n.Field("value"))
	case "method_definition", "method_signature", "abstract_method_signature":
		s.Kind = lang.Method
		signature(&s, n)
		if s.Name == "constructor" {
			s.Kind = lang.Constructor
		} else if n.Child("get").Exists() || n.Child("set").Exists() {
			s.Kind, s.Complexity = lang.Property, 1
		}
	case "public_field_definition":
		s.Kind, s.Type = lang.Field, annotation(n.Field("type"))
		holding(&s, lang.Method, n.Field("value"))
	case "property_signature":
		s.Kind, s.Type = lang.Property, annotation(n.Field("type"))
	case "variable_declarator":
		return variables(n)
	case "required_parameter", "optional_parameter":
		return parameter(n, around)
	default:
		return assigned(n)
	}
	return []lang.Symbol{modified(s, n)}
}

// modified adds the keywords and decorators that are a node's children.
func modified(s lang.Symbol, n syntax.Node) lang.Symbol {
	for _, child := range n.AllChildren() {
		switch child.Type() {
		case "accessibility_modifier":
			s.Visibility = child.Text()
		case "static", "async", "readonly", "abstract", "declare", "override_modifier", "get", "set":
			s.Modifiers = append(s.Modifiers, child.Text())
		}
	}
	s.Modifiers = append(s.Modifiers, decorators(n)...)
	for before := n.Previous(); before.Type() == "decorator" && n.Type() == "method_definition"; before = before.Previous() {
		s.Modifiers = append(s.Modifiers, strings.TrimSuffix(parsed.Name(before), "()"))
	}
	if s.Name = strings.Trim(s.Name, `"'`); strings.HasPrefix(s.Name, "#") {
		s.Visibility = "private"
	} else if s.Visibility == "" {
		s.Visibility = "public"
	}
	return s
}

func decorators(n syntax.Node) (names []string) {
	if n.Type() == "program" || n.Type() == "statement_block" {
		return nil
	}
	for _, child := range n.Children() {
		if child.Type() == "decorator" {
			names = append(names, strings.TrimSuffix(parsed.Name(child), "()"))
		}
	}
	return names
}

func exportedness(n syntax.Node) string {
	parent := n.Parent()
	if parent.Type() == "ambient_declaration" {
		parent = parent.Parent()
	}
	if parent.Type() == "export_statement" {
		return "public"
	}
	return "private"
}

func annotation(n syntax.Node) string {
	return strings.TrimSpace(strings.TrimPrefix(parsed.Text(n), ":"))
}

func bases(clause syntax.Node) (names []string) {
	for _, base := range clause.Children() {
		if base.Type() != "type_arguments" && base.Type() != "comment" {
			names = append(names, parsed.Name(base))
		}
	}
	return names
}

func signature(s *lang.Symbol, function syntax.Node) {
	s.Type = annotation(function.Field("return_type"))
	if only := function.Field("parameter"); only.Exists() {
		s.Parameters = []lang.Param{{Name: only.Text(), Line: only.Line()}}
	}
	for _, p := range function.Field("parameters").Children() {
		if name := p.Field("pattern"); name.Exists() && name.Type() != "this" {
			s.Parameters = append(s.Parameters, lang.Param{Name: strings.TrimPrefix(parsed.Text(name), "..."), Type: annotation(p.Field("type")), Line: p.Line()})
		}
	}
}

// holding turns a symbol whose value is a function into one of the given kind.
func holding(s *lang.Symbol, kind lang.Kind, value syntax.Node) bool {
	if t := value.Type(); t != "arrow_function" && t != "function_expression" && t != "generator_function" {
		return false
	}
	s.Kind = kind
	signature(s, value)
	if value.Child("async").Exists() {
		s.Modifiers = append(s.Modifiers, "async")
	}
	return true
}

func variables(n syntax.Node) (symbols []lang.Symbol) {
	statement := n.Parent()
	s := parsed.Symbol(lang.Variable, n.Field("name"), n)
	s.Type, s.Visibility = annotation(n.Field("type")), exportedness(statement)
	if statement.Field("kind").Type() == "const" {
		s.Kind, s.Modifiers = lang.Constant, []string{"const"}
	}
	if n.Field("name").Type() == "identifier" {
		if n.Field("value").Type() == "class" {
			s.Kind = lang.Class
		}
		holding(&s, lang.Function, n.Field("value"))
		return []lang.Symbol{s}
	}
	for queue := []syntax.Node{n.Field("name")}; len(queue) > 0; queue = queue[1:] {
		switch p := queue[0]; p.Type() {
		case "identifier", "shorthand_property_identifier_pattern":
			s.Name, s.Line, s.Type = p.Text(), p.Line(), ""
			symbols = append(symbols, s)
		case "assignment_pattern", "object_assignment_pattern":
			queue = append(queue, p.Field("left"))
		default:
			queue = append(queue, p.Children()...)
		}
	}
	return symbols
}

// parameter returns the field that a constructor's parameter declares, or the
// parameter of a function without a name. Named functions list their own.
func parameter(n syntax.Node, around lang.Symbol) []lang.Symbol {
	s := parsed.Symbol(lang.Parameter, n.Field("pattern"), n)
	s.Type = annotation(n.Field("type"))
	if around.Kind == lang.Constructor && (n.Child("accessibility_modifier").Exists() || n.Child("readonly").Exists()) {
		s.Kind, s.Container = lang.Field, around.Container
		return []lang.Symbol{modified(s, n)}
	}
	listed := slices.ContainsFunc(around.Parameters, func(p lang.Param) bool { return p.Line == n.Line() && p.Name == s.Name })
	if listed || n.Field("pattern").Type() != "identifier" {
		return nil
	}
	s.Visibility = "private"
	return []lang.Symbol{s}
}

// assigned names a function by where it is put: {a: f}, x.a = f, export default f.
func assigned(n syntax.Node) []lang.Symbol {
	name, value, kind := n.Field("key"), n.Field("value"), lang.Method
	switch n.Type() {
	case "assignment_expression":
		name, value, kind = n.Field("left").Field("property"), n.Field("right"), lang.Function
	case "export_statement":
		name, kind = n.Child("default"), lang.Function
	}
	s := parsed.Symbol(kind, name, n)
	s.Visibility = "public"
	if !holding(&s, kind, value) {
		return nil
	}
	return []lang.Symbol{s}
}

func enumMembers(body syntax.Node) (symbols []lang.Symbol) {
	for _, member := range body.Children() {
		name := member
		if member.Type() == "enum_assignment" {
			name = member.Field("name")
		}
		if member.Type() != "comment" {
			s := parsed.Symbol(lang.Constant, name, member)
			s.Visibility = "public"
			symbols = append(symbols, s)
		}
	}
	return symbols
}
