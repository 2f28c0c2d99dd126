// Package lang is the contract between the source index and a language.
package lang

import (
	"context"

	"remit/internal/source/lex"
)

// Language is all that remit knows of one programming language.
type Language interface {
	// Name returns the name that contracts use for a file's language, or ""
	// if the file is not in this one.
	Name(path string) string
	// Lex fills in the file's tokens.
	Lex(f *lex.File)
	// Scan finds what a file refers to.
	Scan(f *lex.File) Scan
	// Outline finds what a file declares outside function bodies.
	Outline(f *lex.File) []Declaration
	// Details parses a file in full.
	Details(ctx context.Context, path string, src []byte) (*Details, error)
	// Resolver returns a resolver, which may cache whatever it learns of the
	// tree: it is replaced when any of that changes.
	Resolver(tree Tree) Resolver
}

// Resolver turns references into edges. It is called from several goroutines.
type Resolver interface {
	Resolve(path string, scan Scan) ([]Edge, []Problem)
}

// Tree is a resolver's view of the workspace. Paths are from the root, which is ".".
type Tree interface {
	IsFile(path string) bool
	IsDir(path string) bool
	// List returns the sorted names in a folder.
	List(dir string) []string
	// Read returns a manifest, even one that git ignores, or nil.
	Read(path string) []byte
	// Offers returns the Scan.Offers of every file of the language. It is
	// costly, since all of them must be scanned.
	Offers() map[string][]Ref
	// OffersOf returns the Scan.Offers of one file. If the file is not scanned yet, and worth is set and rejects its
	// text, it returns nil. So worth must accept any text that can offer what the caller is after.
	OffersOf(path string, worth func(src []byte) bool) []Ref
}

// Scan is what a file's text says of its dependencies.
type Scan struct {
	Refs []Ref
	// Offers is what the file declares for other files to refer to, in languages where its path does not show that.
	Offers []Ref
}

// Ref is a reference as written.
type Ref struct {
	Specifier string
	Name      string // what is taken from it, or its alias
	Scope     string // the namespace in which it stands
	Line      int
	Form      uint8 // for the language's own use
	TypeOnly  bool
	Lazy      bool
}

// Edge returns the edge that the reference makes once it is resolved.
func (r Ref) Edge(from string, kind Target, to string) Edge {
	return Edge{From: from, To: to, Line: r.Line, Kind: kind, Specifier: r.Specifier, TypeOnly: r.TypeOnly, Lazy: r.Lazy}
}

// Target says what an edge's To names.
type Target string

// The things that can be imported.
const (
	ToFile     Target = "file"
	ToPackage  Target = "package"  // the folder of a Go package
	ToMissing  Target = "missing"  // a path in the workspace at which there is no listed file
	ToOutside  Target = "outside"  // an npm package, Go import path, top-level Python package, C# namespace, crate or Java package
	ToStandard Target = "standard" // the same, from the language's standard library
)

// Edge is one dependency of a file.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Line int    `json:"line"`
	Kind Target `json:"kind"`
	// Specifier is the import as written. In Python it is the absolute name of
	// the module; in C# and Java, the full name of the type or namespace; in Rust, the item's path.
	Specifier string `json:"specifier"`
	TypeOnly  bool   `json:"type_only,omitempty"` // erased before the program runs, as Rust's test code is
	Lazy      bool   `json:"lazy,omitempty"`      // import(), or a Python import inside a function
}

// Inside reports whether To is a path from the root, not the name of a package.
func (e Edge) Inside() bool { return e.Kind != ToOutside && e.Kind != ToStandard }

// ProblemKind classifies a Problem.
type ProblemKind string

// The reasons why a file's results may not be reliable.
const (
	Huge        ProblemKind = "huge"
	Unreadable  ProblemKind = "unreadable"
	Unparsable  ProblemKind = "unparsable"
	Unsupported ProblemKind = "unsupported" // may be valid, but the grammar rejects it
	Unresolved  ProblemKind = "unresolved"  // an import uses an alias that is defined nowhere that remit can read
	Minified    ProblemKind = "minified"
	Generated   ProblemKind = "generated"
	BadManifest ProblemKind = "manifest"
)

// Problem is something that a person should know about how a file was read.
type Problem struct {
	Kind    ProblemKind `json:"kind"`
	File    string      `json:"file"` // the source file, or the manifest at fault
	Line    int         `json:"line,omitempty"`
	Message string      `json:"message"`
	// Incomplete is set when edges or symbols may be missing or wrong.
	Incomplete bool `json:"incomplete"`
}
