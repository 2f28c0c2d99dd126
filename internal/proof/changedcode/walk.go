package changedcode

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// statement is a statement as the walker finds it.
type statement struct {
	line, endLine int
	tokens        []string
	names         []string // the variables and functions among its tokens, without fields and methods
	logic         []string // the kinds of logic among its tokens
	key           string   // equal for statements that differ only in formatting
	function      *function
	nested        bool // a function or another statement has begun inside it, so endLine is final
	onlyDeclares  bool // it only gives a function a name
	mayLoop       bool // a mutant of it could loop forever, and use up the machine's memory
	mutants       []candidate
	host          host
}

// function is a named function, with the anonymous ones inside it, or an anonymous function at the top of a file.
type function struct {
	name       string
	line       int
	body       strings.Builder // the keys of its statements
	parameters []string
	crash      *Mutant // only in Rust and Java
}

// place is where the walker is.
type place struct {
	parent    syntax.Node
	statement *statement
	function  *function
	results   syntax.Node // of the innermost Go function
	depth     int         // of statements within the function
	unbounded bool        // inside a loop that only its body can end
}

type walker struct {
	grammar    syntax.Grammar
	statements []*statement
}

func (w *walker) visit(n syntax.Node, at place) {
	switch {
	case w.holdsNoCode(n):
		return
	case w.isStatement(n, at.parent):
		if w.needsNoTest(n) {
			return
		}
		at = w.begin(n, at)
		w.mutateStatement(n, at)
	case isFunction(n):
		w.visitFunction(n, at)
		return
	}
	w.visitParts(n, at)
}

// visitParts adds a node's tokens and mutants to the statement around it.
func (w *walker) visitParts(n syntax.Node, at place) {
	children := n.AllChildren()
	if s := at.statement; s != nil {
		w.mutateExpression(n, at)
		if len(children) == 0 || isString(n) {
			s.addToken(n, at.parent)
			return
		}
		if isBinary(n) { // Parentheses are left out of the key, so this keeps the grouping.
			s.tokens = append(s.tokens, "binary")
		}
	}
	at.parent = n
	for _, child := range children {
		w.visit(child, at)
	}
}

func (w *walker) begin(n syntax.Node, at place) place {
	if at.statement != nil {
		at.statement.nested = true
	}
	at.statement = &statement{line: n.Line(), endLine: n.Line(), function: at.function, tokens: []string{strconv.Itoa(at.depth)}}
	if w.grammar == syntax.Go {
		at.statement.host = hostOf(n)
	}
	at.depth++
	at.unbounded = at.unbounded || w.isUnbounded(n)
	at.statement.mayLoop = at.unbounded && n.Type() != "return_statement" || n.Type() == "for_statement"
	w.statements = append(w.statements, at.statement)
	return at
}

func (w *walker) isUnbounded(n syntax.Node) bool {
	if w.grammar == syntax.Go {
		return n.Type() == "for_statement" && !n.Child("range_clause").Exists() && !n.Child("for_clause").Field("update").Exists()
	}
	return n.Type() == "while_statement" || n.Type() == "do_statement" || n.Type() == "for_statement" && n.Field("condition").Text() == ";"
}

func (s *statement) addToken(n, parent syntax.Node) {
	text := n.Text()
	switch {
	case slices.Contains([]string{",", ";", "{", "}", "\n"}, text):
		return
	case (text == "(" || text == ")") && parent.Type() == "parenthesized_expression":
		return
	case isString(n):
		prefix, content := syntax.SplitString(text)
		text = `"` + strings.ToLower(prefix) + `"` + content
	case n.Type() == "identifier" && n != parent.Field("attribute"):
		s.names = append(s.names, text)
	}
	s.tokens = append(s.tokens, text)
	if kind := logicOf(n, parent, text); kind != "" {
		s.logic = append(s.logic, kind)
	}
	if !s.nested {
		s.endLine = n.EndLine()
	}
}

func (w *walker) visitFunction(n syntax.Node, at place) {
	name := n.Field("name").Text()
	if at.parent.Type() == "variable_declarator" {
		name = at.parent.Field("name").Text()
	}
	if s := at.statement; s != nil {
		s.nested = true
		s.onlyDeclares = s.onlyDeclares || at.parent.Type() == "variable_declarator"
	}
	if name != "" || at.function == nil {
		at.function = &function{name: name, line: n.Line(), parameters: identifiers(n.Field("parameters"))}
		w.statements = append(w.statements, &statement{function: at.function, onlyDeclares: true})
	}
	at.statement, at.depth, at.results, at.parent = nil, 0, n.Field("result"), n
	// Default values belong to no function, because Python computes them even if the function is never called.
	w.visit(n.Field("parameters"), place{})
	body := n.Field("body")
	switch {
	case n.Type() != "arrow_function" || body.Type() == "statement_block" || isFunction(body):
		w.visit(body, at)
	case !logs(body):
		at = w.begin(body, at)
		w.mutateResult(body, at)
		w.visitParts(body, at)
	}
}

func (w *walker) finish() []*statement {
	for _, s := range w.statements {
		s.key = strings.Join(s.tokens, " ") + "\n"
		if s.function != nil {
			s.function.body.WriteString(s.key)
		}
	}
	return w.statements
}

func isFunction(n syntax.Node) bool {
	switch n.Type() {
	case "function_declaration", "method_declaration", "func_literal", "function_definition", "function_expression",
		"arrow_function", "method_definition", "generator_function", "generator_function_declaration":
		return true
	}
	return false
}

func isString(n syntax.Node) bool {
	switch n.Type() {
	case "string", "template_string", "interpreted_string_literal", "raw_string_literal", "concatenated_string":
		return true
	}
	return false
}

func isBinary(n syntax.Node) bool {
	switch n.Type() {
	case "binary_expression", "binary_operator", "comparison_operator", "boolean_operator":
		return true
	}
	return false
}

// holdsNoCode reports whether a node is a comment, an import or a type.
func (w *walker) holdsNoCode(n syntax.Node) bool {
	switch n.Type() {
	case "", "comment", "line_continuation", "import_statement", "import_from_statement", "type_annotation", "type_parameters",
		"interface_declaration", "type_alias_declaration", "ambient_declaration", "type_declaration":
		return true
	case "type", "type_arguments":
		return w.grammar != syntax.Go
	}
	return false
}

func (w *walker) isStatement(n, parent syntax.Node) bool {
	switch n.Type() {
	case "expression_statement", "assignment_statement", "short_var_declaration", "inc_statement", "dec_statement",
		"send_statement", "lexical_declaration", "variable_declaration":
		return !w.inHeader(n, parent)
	case "var_spec", "const_spec", "field_definition", "public_field_definition", "required_parameter", "export_statement":
		value := n.Field("value")
		return value.Exists() && !isFunction(value)
	case "assignment_pattern":
		return parent.Type() == "formal_parameters"
	case "return_statement", "if_statement", "elif_clause", "for_statement", "for_in_statement", "while_statement", "do_statement",
		"with_statement", "switch_statement", "expression_switch_statement", "type_switch_statement", "match_statement",
		"expression_case", "type_case", "communication_case", "switch_case", "case_clause", "break_statement", "continue_statement",
		"throw_statement", "raise_statement", "assert_statement", "delete_statement", "go_statement", "defer_statement",
		"default_parameter", "typed_default_parameter":
		return true
	}
	return false
}

// inHeader reports whether a simple statement is a part of the first line of a loop, an if or a switch.
func (w *walker) inHeader(n, parent syntax.Node) bool {
	if parent.Type() == "for_clause" {
		return true
	}
	isLoop := parent.Type() == "for_statement" && w.grammar != syntax.Python
	return n == parent.Field("initializer") || n == parent.Field("communication") || isLoop && n == parent.Field("condition")
}

var (
	logCall = lazy.Regexp(`^(await )?((self|this|\w)\.)?(_*(?i:console|s?log|logger|logging|logrus|klog|warnings)\.(?i:log|print|trace|debug|info|warn|error|exception|critical)\w*|debug)\(`)
	// neverInTests matches the conditions under which Python code is for a type checker or a command line.
	neverInTests = lazy.Regexp(`^(\w+\.)?TYPE_CHECKING$|^__name__ *== *.__main__.$`)
	importsOnly  = lazy.Regexp(`^(const|let|var) [^=]+= *require\([^()]*\)[.\w]*;?$|^__(all|version)__\b|^(module\.)?exports(\.\w+)? *= *([A-Za-z_]\w*|\{[\w\s,]*\});?$`)
	endsInValue  = lazy.Regexp(`= *(true|false|null|undefined);?$`)
	errorCheck   = lazy.Regexp(`^\w*[eE]rr != nil$`)
)

func logs(n syntax.Node) bool { return logCall().MatchString(n.Prefix(80)) }

// needsNoTest reports whether a statement, with all that is nested in it, is of a kind that people rightly leave untested.
func (w *walker) needsNoTest(n syntax.Node) bool {
	switch n.Type() {
	case "expression_statement", "lexical_declaration", "variable_declaration":
		parts := n.Children()
		if len(parts) == 0 {
			return true
		}
		isDocstring := isString(parts[0]) || parts[0].Type() == "ellipsis"
		isAnnotation := parts[0].Type() == "assignment" && !parts[0].Field("right").Exists()
		return isDocstring || isAnnotation || logs(n) || importsOnly().MatchString(n.Text()) && !endsInValue().MatchString(n.Text())
	case "raise_statement":
		definition := n.Parent().Parent().Parent()
		return definition.Type() == "decorated_definition" && strings.Contains(definition.Prefix(200), "abstractmethod")
	case "if_statement":
		return neverInTests().MatchString(n.Field("condition").Text()) && !n.Field("alternative").Exists() ||
			passesErrorOn(n) && !n.Field("initializer").Exists()
	case "return_statement":
		return w.grammar == syntax.Go && passesErrorOn(n.Parent().Parent())
	}
	return false
}

// passesErrorOn reports whether a node is Go's `if err != nil { return …err… }`.
func passesErrorOn(n syntax.Node) bool {
	condition := n.Field("condition").Text()
	if n.Type() != "if_statement" || !errorCheck().MatchString(condition) || n.Field("alternative").Exists() {
		return false
	}
	body := slices.DeleteFunc(n.Field("consequence").Children(), func(s syntax.Node) bool { return s.Type() == "comment" || logs(s) })
	return len(body) == 1 && body[0].Type() == "return_statement" && strings.Contains(body[0].Text(), strings.Fields(condition)[0])
}
