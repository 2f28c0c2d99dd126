package typescript

import (
	"bytes"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
)

// The forms of a reference.
const (
	imported    = iota
	required    // takes the "require" condition of a package's exports
	inlineTypes // import {type A}, which verbatimModuleSyntax keeps as an import
	referenced  // /// <reference path>, relative even without a dot
	located     // new URL("x", import.meta.url), which need not name a file
	globbed     // a pattern of files
	filtered    // the same, with a regular expression
)

// Scan implements lang.Language.
func (Language) Scan(f *lex.File) lang.Scan {
	refs := directives(f)
	if isComponent(f.Path) {
		refs = append(refs, scriptFiles(f)...)
	}
	for i, t := range f.Tokens {
		if uint32(t.End-t.Start-5) > 2 || t.Kind != lex.Word { // the words below have five to seven letters
			continue
		}
		var ref lang.Ref
		at := -1
		switch string(f.Src[t.Start:t.End]) {
		case "import":
			if ref, at = call(f, i); at < 0 {
				ref, at = statement(f, i)
			}
		case "export":
			ref, at = statement(f, i)
		case "require":
			_, at = call(f, i)
			ref = lang.Ref{Form: required, TypeOnly: f.Is(i-1, "=") && f.Is(i-3, "type") && f.Is(i-4, "import")}
		case "Astro":
		default:
			continue
		}
		if at < 0 && !f.Is(i-1, ".") && !f.Is(i, "export") {
			refs = append(refs, bundled(f, i)...)
		}
		if at < 0 || f.Is(i-1, ".") && !f.Is(i-2, "module") {
			continue
		}
		if ref.Specifier, ref.Line = f.Unquote(at), f.Line(i); ref.Specifier != "" {
			ref.TypeOnly = ref.TypeOnly || isDeclarationFile(f.Path)
			refs = append(refs, ref)
		}
	}
	return lang.Scan{Refs: refs}
}

func isDeclarationFile(file string) bool {
	return strings.HasSuffix(file, ".d.ts") || strings.HasSuffix(file, ".d.mts") || strings.HasSuffix(file, ".d.cts")
}

// call reads `import("x")`, and returns the token of its specifier, or -1.
func call(f *lex.File, i int) (lang.Ref, int) {
	if !f.Is(i+1, "(") || f.Kind(i+2) != lex.String || !f.Is(i+3, ")") && !f.Is(i+3, ",") {
		return lang.Ref{}, -1
	}
	// A promise has only three members; any other is a type's name.
	after := f.Next(i + 1)
	isType := f.Is(i-1, "typeof") || f.Is(after, ".") && !f.Is(after+1, "then") && !f.Is(after+1, "catch") && !f.Is(after+1, "finally")
	return lang.Ref{TypeOnly: isType, Lazy: !isType}, i + 2
}

// statement reads `import … from "x"`, `import "x"` or `export … from "x"`.
func statement(f *lex.File, start int) (ref lang.Ref, specifier int) {
	i := start + 1
	if f.Is(start, "import") && f.Kind(i) == lex.String {
		return ref, i
	}
	if f.Is(i, "type") && !f.Is(i+1, ",") && (!f.Is(i+1, "from") || f.Kind(i+2) != lex.String) {
		ref.TypeOnly = true
		i++
	}
	if f.Is(start, "export") && !f.Is(i, "{") && !f.Is(i, "*") {
		return ref, -1
	}
	if f.Is(i, "{") && !ref.TypeOnly && onlyTypes(f, i) {
		ref.TypeOnly, ref.Form = true, inlineTypes
	}
	// The longest clause is `defer a, * as b`.
	for range 7 {
		switch {
		case f.Is(i, "from") && f.Kind(i+1) == lex.String:
			return ref, i + 1
		case f.Is(i-1, "}"):
			return ref, -1
		case f.Kind(i) == lex.Word || f.Kind(i) == lex.String || f.Is(i, ",") || f.Is(i, "*") || f.Is(i, "{"):
			i = f.Next(i)
		default:
			return ref, -1
		}
	}
	return ref, -1
}

func onlyTypes(f *lex.File, open int) bool {
	end := f.Partner(open)
	for i := open + 1; i < end; i++ {
		first := i
		for i < end && !f.Is(i, ",") {
			i = f.Next(i)
		}
		// `type` alone and `type as b` import a value that is named type.
		if !f.Is(first, "type") || (i-first)%2 == 1 {
			return false
		}
	}
	return end > open+1
}

// directives reads the /// <reference> comments at the top of a file.
func directives(f *lex.File) (refs []lang.Ref) {
	for _, c := range f.Comments {
		if len(f.Tokens) > 0 && c.Start > int(f.Tokens[0].Start) {
			break
		}
		rest, ok := bytes.CutPrefix(f.Src[c.Start:c.End], []byte("///"))
		if !ok {
			continue
		}
		parts := strings.FieldsFunc(string(rest), func(r rune) bool { return r == '"' || r == '\'' })
		if len(parts) < 3 {
			continue
		}
		ref := lang.Ref{Specifier: parts[1], Line: f.LineAt(c.Start), TypeOnly: true}
		switch strings.Join(strings.Fields(parts[0]), "") {
		case "<referencepath=":
			ref.Form = referenced
			refs = append(refs, ref)
		case "<referencetypes=":
			refs = append(refs, ref)
		}
	}
	return refs
}
