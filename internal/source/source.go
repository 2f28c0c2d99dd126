// Package source reads programs: what each file imports and what it declares.
//
// There are two depths. A lexical pass, cheap enough for every write, gives
// imports, [Outline] and [Spans]. [Parse] runs a real parser, and gives symbols
// with their types and metrics, and calls. Rust and Java have no lexer: their
// tokens come from tree-sitter's tree.
//
// An [Index] lives as long as its process. [Index.Update] takes the list of
// files, rescans those that changed, and returns an immutable [Graph];
// [Graph.With] derives one in which some files have other contents.
// [Index.Edges] resolves a single file without looking at the rest.
//
// Paths are relative to the root, with slashes. Anything that could not be read is reported as a [Problem].
//
// A language is a package that implements [lang.Language], listed in this file.
package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/internal/source/csharp"
	"remit/internal/source/golang"
	"remit/internal/source/java"
	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/python"
	"remit/internal/source/rust"
	"remit/internal/source/syntax"
	"remit/internal/source/typescript"
)

var languages = [...]lang.Language{golang.Language{}, typescript.Language{}, python.Language{}, csharp.Language{}, rust.Language{}, java.Language{}}

// The values that languages produce. Their constants are in package lang.
type (
	// Edge is one dependency of a file.
	Edge = lang.Edge
	// Problem says why a file's results may not be reliable.
	Problem = lang.Problem
	// Declaration is an entry of an outline.
	Declaration = lang.Declaration
	// Details is what a full parse finds.
	Details = lang.Details
	// Symbol is a declaration in full.
	Symbol = lang.Symbol
	// Call is a call or an instantiation.
	Call = lang.Call
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 16 << 20

// Language returns the name that contracts use for a file's language, such as "go" or "csharp", or "" if remit reads the
// file only as text.
func Language(path string) string {
	_, name := languageOf(path)
	return name
}

// languageOf returns an index into languages.
func languageOf(path string) (int, string) {
	for i, l := range languages {
		if name := l.Name(path); name != "" {
			return i, name
		}
	}
	return -1, ""
}

// tokens lexes a file, or returns nil if it is in no language or is too large.
func tokens(path string, content []byte) (lang.Language, *lex.File) {
	i, _ := languageOf(path)
	if i < 0 || len(content) > MaxSize {
		return nil, nil
	}
	f := lex.New(path, content)
	languages[i].Lex(f)
	f.Finish()
	return languages[i], f
}

// Outline returns what a file declares outside function bodies, in source
// order. It is not ok if the file is in no known language or is malformed.
func Outline(path string, content []byte) (outline []Declaration, ok bool) {
	l, f := tokens(path, decode(content))
	if f == nil {
		return nil, false
	}
	defer f.Release()
	return l.Outline(f), f.Error == ""
}

// SameOutline reports whether two outlines declare the same symbols with the
// same signatures, in any order.
func SameOutline(a, b []Declaration) bool {
	if len(a) != len(b) {
		return false
	}
	counts := map[Declaration]int{}
	for i, x := range a {
		y := b[i]
		x.Line, y.Line = 0, 0
		if x != y {
			counts[x]++
			counts[y]--
		}
	}
	for _, n := range counts {
		if n != 0 {
			return false
		}
	}
	return true
}

// Span is a range of bytes that is not code.
type Span struct {
	Start, End int
	Comment    bool // else a string, a regular expression, or the text of a template or of JSX
}

// Spans returns a file's comments and literal text in order, or nil if it is
// in no known language.
func Spans(path string, content []byte) []Span {
	_, f := tokens(path, content)
	if f == nil {
		return nil
	}
	defer f.Release()
	var spans []Span
	for _, c := range f.Comments {
		spans = append(spans, Span{c.Start, c.End, true})
	}
	for _, t := range f.Tokens {
		if t.Kind == lex.String || t.Kind == lex.Text {
			spans = append(spans, Span{int(t.Start), int(t.End), false})
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start - b.Start })
	return spans
}

// Parse returns a file's symbols and calls. It fails if the file is in no known
// language, too large or too slow to parse. If only part could be read,
// Details.Problem says so.
func Parse(ctx context.Context, path string, content []byte) (*Details, error) {
	i, _ := languageOf(path)
	switch {
	case i < 0:
		return nil, fmt.Errorf("%s is in no language that remit parses", path)
	case len(content) > MaxSize:
		return nil, fmt.Errorf("%s: %s", path, huge(path, int64(len(content))).Message)
	}
	details, err := languages[i].Details(ctx, path, decode(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return details, nil
}

// Program returns the grammar of a file, and the text for it to parse, in which every line is where it was.
func Program(path string, content []byte) (syntax.Grammar, []byte) {
	return typescript.Program(path, content)
}

// Node returns the node of the graph to which a file belongs: the file itself,
// or in Go its package's folder. A Go test stands alone, since nothing imports it.
func Node(file string) string {
	if !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
		return file
	}
	if slash := strings.LastIndexByte(file, '/'); slash >= 0 {
		return file[:slash]
	}
	return "."
}
