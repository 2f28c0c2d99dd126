package lang

import "slices"

// Kind is the kind of a declared symbol.
type Kind string

// The kinds of symbol. Structs and records are classes.
const (
	Class       Kind = "class"
	Interface   Kind = "interface"
	Enum        Kind = "enum"
	Type        Kind = "type"
	Function    Kind = "function"
	Method      Kind = "method"
	Constructor Kind = "constructor"
	Field       Kind = "field"
	Property    Kind = "property"
	Constant    Kind = "constant"
	Variable    Kind = "variable"
	Parameter   Kind = "parameter"
	Export      Kind = "export" // in an outline: a list of names that a module exports
)

// Callable reports whether symbols of the kind have parameters and a body.
func (k Kind) Callable() bool { return k == Function || k == Method || k == Constructor }

// Declaration is an entry of an outline.
type Declaration struct {
	Kind      Kind
	Name      string
	Container string // the types around it, joined by dots
	Signature string // without body, value, comments or layout
	Line      int
}

// FullName returns the name with its container.
func (d Declaration) FullName() string { return Qualify(d.Container, d.Name) }

// Qualify joins two parts of a dotted name, either of which may be empty.
func Qualify(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

// Symbol is a declaration in full.
type Symbol struct {
	Kind          Kind
	Name          string
	Container     string // the name of the nearest type or function around it; in Go, a method's receiver
	Line, EndLine int
	Local         bool     // declared inside a function
	Visibility    string   // public, protected, internal or private
	Modifiers     []string // keywords such as static and async; decorators and attributes as @name
	Type          string   // the declared type, or a function's result
	Bases         []string // what a type extends, implements or embeds
	Parameters    []Param  // without self, cls, this or a receiver

	Complexity int // of a function: 1, and 1 for each branch, case, handler and logical operator
	Nesting    int // of a function: its deepest control structure, where else-if adds nothing
	Methods    int // of a type: its methods and constructors in this file
}

// Length returns the number of lines.
func (s Symbol) Length() int { return s.EndLine - s.Line + 1 }

// Has reports whether the symbol has a modifier.
func (s Symbol) Has(modifier string) bool { return slices.Contains(s.Modifiers, modifier) }

// Param is a parameter of a function.
type Param struct {
	Name, Type string
	Line       int
}

// Call is a call or an instantiation.
type Call struct {
	Name     string // as written, without type arguments: os.Open, this.repo.save
	Line     int
	New      bool   // `new X`, or a Go composite literal
	Function string // the function around it, if any
	Class    string // the type around it, if any
}

// Details is what a full parse finds.
type Details struct {
	Symbols []Symbol // in source order
	Calls   []Call
	Problem *Problem // set if part of the file could not be read
}
