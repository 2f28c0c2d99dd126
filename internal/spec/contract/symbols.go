package contract

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Naming requires or forbids a pattern in names.
type Naming struct {
	SymbolType string  `yaml:"symbol_type,omitempty" enum:"file,class,interface,function,method,field,property,constant,variable,enum,type" doc:"The default is class."`
	Pattern    Pattern `yaml:"pattern" doc:"Searched for in the name; a file's name includes its extension."`
	Mode       Mode    `yaml:"mode,omitempty" enum:"forbid,require" doc:"The default is require."`
}

func (r *Naming) prepare() error {
	r.SymbolType, r.Mode = cmp.Or(r.SymbolType, "class"), cmp.Or(r.Mode, Require)
	if r.Pattern.IsZero() {
		return errors.New("it needs a pattern")
	}
	return nil
}

func (r *Naming) String() string {
	if r.Mode == Forbid {
		return fmt.Sprintf("No %s name may match `%s`.", r.SymbolType, r.Pattern)
	}
	return fmt.Sprintf("Each %s name must match `%s`.", r.SymbolType, r.Pattern)
}

// The metrics that an ast_check can limit.
const (
	Complexity     = "cyclomatic_complexity"
	FunctionLength = "function_length"
	NestingDepth   = "nesting_depth"
	ParameterCount = "parameter_count"
	ClassSize      = "class_size"
	ImportCount    = "import_count"
	FileLength     = "file_length"
	FileSize       = "file_size"
)

// Metric limits a measure of each function, class or file.
type Metric struct {
	Metric    string `yaml:"metric" enum:"cyclomatic_complexity,function_length,nesting_depth,parameter_count,class_size,import_count,file_length,file_size"`
	Threshold *int   `yaml:"threshold" doc:"The greatest value that is allowed."`
	Scope     string `yaml:"scope,omitempty" enum:"function,method,class,file,module" doc:"With class_size, file counts a file's classes instead of a class's methods."`
}

func (r *Metric) prepare() error {
	if r.Metric == "" {
		return errors.New("it needs a metric")
	}
	if r.Threshold == nil || *r.Threshold < 0 {
		return &keyError{"threshold", "it needs a threshold of 0 or more"}
	}
	return nil
}

// PerFile reports whether the rule's scope is the file.
func (r *Metric) PerFile() bool { return r.Scope == "file" || r.Scope == "module" }

func (r *Metric) String() string {
	if r.Metric == ClassSize && r.PerFile() {
		return fmt.Sprintf("Keep a file to %d classes or fewer.", *r.Threshold)
	}
	return fmt.Sprintf("Keep %s at %d or under.", strings.ReplaceAll(r.Metric, "_", " "), *r.Threshold)
}

// Shape says what classes derive from and what functions return.
type Shape struct {
	ClassPattern       Pattern  `yaml:"class_pattern,omitempty" doc:"Only classes whose name matches."`
	MustImplement      []string `yaml:"must_implement,omitempty" doc:"A class must name one of these among its bases."`
	MustNotImplement   []string `yaml:"must_not_implement,omitempty"`
	ReturnPattern      Pattern  `yaml:"return_pattern,omitempty" doc:"A function's declared return type must match."`
	MethodScope        string   `yaml:"method_scope,omitempty" enum:"public,all" doc:"Which functions return_pattern is about: public (the default) or all."`
	ExcludeMethods     []string `yaml:"exclude_methods,omitempty"`
	ExcludeReturnTypes []string `yaml:"exclude_return_types,omitempty"`
}

func (r *Shape) prepare() error {
	if len(r.MustImplement)+len(r.MustNotImplement) == 0 && r.ReturnPattern.IsZero() {
		return errors.New("it needs must_implement, must_not_implement or return_pattern")
	}
	r.MethodScope = cmp.Or(r.MethodScope, "public")
	return nil
}

func (r *Shape) String() string {
	classes := "Classes"
	if !r.ClassPattern.IsZero() {
		classes += fmt.Sprintf(" matching `%s`", r.ClassPattern)
	}
	var parts []string
	if len(r.MustImplement) > 0 {
		parts = append(parts, classes+" must derive from "+strings.Join(r.MustImplement, " or ")+".")
	}
	if len(r.MustNotImplement) > 0 {
		parts = append(parts, classes+" must not derive from "+list(r.MustNotImplement)+".")
	}
	if !r.ReturnPattern.IsZero() {
		parts = append(parts, fmt.Sprintf("Return types must match `%s`.", r.ReturnPattern))
	}
	return strings.Join(parts, " ")
}

// Calls forbids calls, by the name that the code calls.
type Calls struct {
	Forbid []string `yaml:"forbid" doc:"Names as they are called, such as console.log; * matches any text."`

	// InConstructorsOf, if set, limits the rule to the constructors of classes
	// with these names. With NeedParameters, those must also take a parameter.
	InConstructorsOf []string `yaml:"-"`
	NeedParameters   bool     `yaml:"-"`
}

func (r *Calls) prepare() error {
	if len(r.Forbid) == 0 && !r.NeedParameters {
		return errors.New("it needs forbid")
	}
	return nil
}

func (r *Calls) String() string {
	if len(r.InConstructorsOf) > 0 {
		return "Classes named " + list(r.InConstructorsOf) + " take their dependencies as constructor parameters."
	}
	return "Do not call " + list(r.Forbid) + "."
}

// Query forbids what a tree-sitter query matches.
type Query struct {
	Query   string `yaml:"query" doc:"A tree-sitter query. Each match is a contract violation, at its first capture."`
	Message string `yaml:"message,omitempty"`
}

func (r *Query) prepare() error {
	if !strings.Contains(r.Query, "@") {
		return &keyError{"query", "it needs a query with a capture, such as (debugger_statement) @found"}
	}
	return nil
}

func (r *Query) String() string {
	return cmp.Or(r.Message, "Nothing may match the query `"+strings.Join(strings.Fields(r.Query), " ")+"`.")
}

// Symbols forbids or requires declarations that match a filter.
type Symbols struct {
	Query  string `yaml:"query" doc:"Only symbols can run; the others need a language server."`
	Filter struct {
		Kind             []string `yaml:"kind,omitempty"`
		Visibility       []string `yaml:"visibility,omitempty"`
		NamePattern      Pattern  `yaml:"name_pattern,omitempty"`
		ContainerPattern Pattern  `yaml:"container_pattern,omitempty"`
		ReturnType       string   `yaml:"return_type,omitempty"`
		HasModifier      []string `yaml:"has_modifier,omitempty"`
	} `yaml:"filter,omitempty"`
	Exclude struct {
		Modifiers   []string `yaml:"modifiers,omitempty"`
		NamePattern Pattern  `yaml:"name_pattern,omitempty"`
		Containers  []string `yaml:"containers,omitempty"`
	} `yaml:"exclude,omitempty"`
	Assertion string `yaml:"assertion,omitempty" enum:"none_exist,count_zero,all_exist,count_nonzero" doc:"none_exist (the default) or count_zero; all_exist or count_nonzero to want one in each file."`
}

func (r *Symbols) prepare() error {
	if r.Query != "symbols" && r.Query != "" {
		return unsupportedError(fmt.Sprintf("the %s query needs a language server; remit answers only symbols", r.Query))
	}
	return nil
}

// Wanted reports whether each file must have such a symbol, rather than none.
func (r *Symbols) Wanted() bool { return r.Assertion == "all_exist" || r.Assertion == "count_nonzero" }

// Subject describes the symbols that the filter matches.
func (r *Symbols) Subject() string {
	f := r.Filter
	words := []string{strings.Join(f.Visibility, " or "), strings.Join(f.HasModifier, " "), cmp.Or(strings.Join(f.Kind, " or "), "symbol")}
	if f.ReturnType != "" {
		words = append(words, "of type", f.ReturnType)
	}
	if !f.NamePattern.IsZero() {
		words = append(words, "matching `"+f.NamePattern.source+"`")
	}
	if !r.Exclude.NamePattern.IsZero() {
		words = append(words, "not matching `"+r.Exclude.NamePattern.source+"`")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (r *Symbols) String() string {
	if r.Wanted() {
		return "Each file must declare one " + r.Subject() + "."
	}
	return "Declare no " + r.Subject() + "."
}
