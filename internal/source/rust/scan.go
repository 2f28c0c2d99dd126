// Package rust reads Rust. An edge leads to the file that defines the item which a path names, through any re-exports.
//
// Paths are read from tokens, and not from the tree, because the grammar leaves the arguments of a macro as tokens, and
// crates declare modules and imports there.
package rust

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/syntax"
)

// Language implements lang.Language.
type Language struct{}

// Name implements lang.Language.
func (Language) Name(file string) string {
	if strings.HasSuffix(file, ".rs") {
		return "rust"
	}
	return ""
}

// Lex implements lang.Language.
func (Language) Lex(f *lex.File) { f.Parse(syntax.Rust, Patch) }

// The forms of a lang.Ref. Its Scope is the inline modules around it, and then perhaps an enum or a block, as in a::{3}.
const (
	pathUsed       uint8 = iota // a path in an expression, a type or a pattern
	macroCalled                 // the path of a macro
	imports                     // `use Specifier as Name`, where Name is * for a glob
	importsCrate                // `extern crate Specifier as Name`
	declaresFile                // `mod Name;`, with its #[path] in Specifier
	declaresInline              // `mod Name {}`, likewise
	declaresType
	declaresValue
	declaresMacro

	public uint8 = 1 << 6 // it has `pub`, in any form; a macro has #[macro_export]
	spills uint8 = 1 << 7 // a module has #[macro_use]
)

func form(r lang.Ref) uint8 { return r.Form &^ (public | spills) }

type scanner struct {
	*lex.File
	scan   lang.Scan
	seen   map[lang.Ref]bool
	bound  map[string]bool // the names of the current item's variables and parameters
	blocks int
}

// place is where a run of tokens stands.
type place struct {
	scope   string
	block   bool // inside an item, where what is declared is local
	members bool // directly in an impl or a trait, whose items are not in scope by name
	macro   bool // in a macro's definition, which declares nothing until it is called
	test    bool
	depth   int
}

// Scan implements lang.Language. Offers holds what modules declare and import, and Refs the rest.
func (Language) Scan(f *lex.File) lang.Scan {
	s := scanner{File: f, seen: map[lang.Ref]bool{}, bound: map[string]bool{}}
	s.items(0, len(f.Tokens), place{})
	return s.scan
}

// header is what comes before an item's keyword.
type header struct {
	flags uint8
	paths []string // of #[path]; an empty one if it depends on cfg_attr
	test  bool
	impl  bool
}

// items scans the tokens in a range.
func (s *scanner) items(i, end int, at place) {
	if at.depth++; at.depth > lex.MaxNesting {
		s.Fail(int(s.Tokens[i-1].Start), "it is nested too deeply")
		return
	}
	var h header
	for i < min(end, len(s.Tokens)) {
		here := at
		here.test = at.test || h.test
		next, ended := s.Next(i), s.Is(i, ";") || s.Is(i, "{") || s.Is(i, ",") && at.block
		switch {
		case s.Is(i, "#") && s.Is(i+1, "!") && s.Is(i+2, "["):
			at.test, next = at.test || s.attribute(i+2, header{}, here).test, s.Next(i+2)
		case s.Is(i, "#") && s.Is(i+1, "["):
			h, next = s.attribute(i+1, h, here), s.Next(i+1)
		case s.Is(i, "pub"):
			if h.flags |= public; s.Is(i+1, "(") && slices.Contains([]string{"crate", "super", "self", "in"}, s.Text(i+2)) {
				next = s.Next(i + 1)
			}
		case s.Kind(i) == lex.Open:
			s.items(i+1, s.Partner(i), s.inside(i, here, h))
		case s.Kind(i) == lex.Word || s.Is(i, "::") && !s.Is(i-1, ">"):
			h.impl = h.impl || s.Is(i, "trait") || s.Is(i, "impl") && !at.block
			if next, ended = s.item(i, here, h); next == i {
				next = s.path(i, here)
			}
		}
		if i = next; ended {
			if h = (header{}); !at.block || at.members {
				clear(s.bound)
			}
		}
	}
}

// inside returns the place within a bracket.
func (s *scanner) inside(open int, at place, h header) place {
	// Outside functions, braces that follow `name!`, or `else` or an attribute as in cfg_if!, hold items of the module.
	wrapsItems := s.Is(open-1, "!") && s.Kind(open-2) == lex.Word || s.Is(open-1, "else") || s.Is(open-1, "]") && s.Is(s.Partner(open-1)-1, "#")
	if (!at.block || at.members) && wrapsItems {
		return at
	}
	if (!at.block || at.members) && s.Is(open, "{") {
		s.blocks++
		at.scope = join(at.scope, "{"+strconv.Itoa(s.blocks)+"}")
	}
	at.block, at.members = true, h.impl && s.Is(open, "{")
	return at
}

// attribute adds what the attribute in a bracket says to a header.
func (s *scanner) attribute(open int, h header, at place) header {
	name, end := s.Text(open+1), s.Partner(open)
	switch name {
	case "macro_use":
		h.flags |= spills
	case "macro_export":
		h.flags |= public
	}
	h.test = h.test || isForTests(strings.ReplaceAll(s.Join(open+1, end), " ", ""))
	at.test = at.test || h.test
	for i := open + 1; i < end; i++ {
		switch {
		case s.Is(i, "path") && s.Is(i+1, "=") && s.Kind(i+2) == lex.String:
			if h.paths = append(h.paths, s.Unquote(i+2)); name == "cfg_attr" {
				h.paths = append(h.paths, "")
			}
		case s.Kind(i) == lex.Word && s.Is(i+1, "::"):
			i = s.path(i, at) - 1
		}
	}
	return h
}

// item scans a declaration's start. It returns the next token, which is i if there is no declaration, and whether that
// was all of it.
func (s *scanner) item(i int, at place, h header) (next int, ended bool) {
	ref := lang.Ref{Name: s.name(i + 1), Form: h.flags & public}
	keyword, named := string(s.Bytes(i)), s.Kind(i+1) == lex.Word
	switch {
	case keyword == "use" && !s.Is(i+1, "<"):
		return s.useTree(i+1, "", at, h.flags&public), false
	case keyword == "macro_rules" && s.Is(i+1, "!") && s.Kind(i+3) == lex.Open:
		s.declare(lang.Ref{Name: s.name(i + 2), Form: declaresMacro | ref.Form}, at)
		at.macro = true
		s.items(i+4, s.Partner(i+3), s.inside(i+3, at, header{}))
		return s.Next(i + 3), true
	case !named || s.Is(i-1, "'") || s.Is(i-1, "*"): // 'static T, *const T
		return i, false
	case keyword == "extern" && s.Is(i+1, "crate"):
		ref.Specifier, ref.Name, ref.Form, next = s.name(i+2), s.name(i+2), ref.Form|importsCrate, i+3
		if s.Is(next, "as") {
			ref.Name, next = s.name(i+4), i+5
		}
		s.refer(ref, i, at)
		s.declare(ref, at)
		return next, false
	case keyword == "mod":
		return s.module(s.nameEnd(i+1), ref.Name, at, h), true
	case keyword == "struct" || keyword == "enum" || keyword == "trait" || keyword == "type" || keyword == "union" && (s.Is(i+2, "{") || s.Is(i+2, "<")):
		ref.Form |= declaresType
	case keyword == "static" && s.Is(i+3, ":"): // static mut, and lazy_static's static ref
		i++
		ref.Name, ref.Form = s.name(i+1), ref.Form|declaresValue
	case keyword == "fn" || (keyword == "const" || keyword == "static") && s.Is(i+2, ":") && !s.Is(i-1, "<") && !s.Is(i-1, ","):
		ref.Form |= declaresValue
	default:
		return i, false
	}
	if !at.members {
		s.declare(ref, at)
	}
	if keyword == "enum" {
		s.variants(i, ref.Name, at)
	}
	return s.nameEnd(i + 1), false
}

// module scans a module, given the token after its name.
func (s *scanner) module(i int, name string, at place, h header) int {
	kind := declaresFile
	if s.Is(i, "{") {
		kind = declaresInline
	}
	if h.paths == nil {
		h.paths = []string{""}
	}
	for _, file := range h.paths {
		s.declare(lang.Ref{Specifier: file, Name: name, Form: kind | h.flags}, at)
	}
	if kind == declaresInline {
		at.scope, at.block = join(at.scope, name), false
		s.items(i+1, s.Partner(i), at)
	}
	return s.Next(i)
}

// variants declares those of the enum whose keyword is token i, since a glob or a re-export can name them.
func (s *scanner) variants(i int, enum string, at place) {
	for end := i + 200; i < end && !s.Is(i, "{"); {
		i = s.Next(i)
	}
	at.scope = join(at.scope, enum)
	for j, wanted := i+1, true; j < s.Partner(i); j = s.Next(j) {
		if wanted && s.Kind(j) == lex.Word {
			s.declare(lang.Ref{Name: s.name(j), Form: declaresType | public}, at)
			wanted = false
		}
		wanted = wanted || s.Is(j, ",")
	}
}

// useTree scans one branch of a `use`, and returns the token after it.
func (s *scanner) useTree(i int, prefix string, at place, flags uint8) int {
	if s.Is(i, "::") {
		prefix, i = "::", i+1
	}
	for s.Kind(i) == lex.Word && s.Is(s.nameEnd(i), "::") {
		prefix, i = prefix+s.name(i)+"::", s.nameEnd(i)+1
	}
	ref, next := lang.Ref{Specifier: strings.TrimSuffix(prefix, "::"), Name: s.name(i), Form: imports | flags}, s.nameEnd(i)
	switch {
	case s.Is(i, "{") && at.depth < lex.MaxNesting:
		at.depth++
		for j := i + 1; j < s.Partner(i); {
			j = s.useTree(j, prefix, at, flags) + 1
		}
		return s.Next(i)
	case s.Is(i, "self") && prefix != "":
		ref.Name = last(ref.Specifier)
	case s.Kind(i) == lex.Word:
		ref.Specifier = prefix + ref.Name
	case !s.Is(i, "*"):
		return i
	}
	if s.Is(next, "as") {
		ref.Name, next = s.name(next+1), s.nameEnd(next+1)
	}
	s.refer(ref, i, at)
	s.declare(ref, at)
	return next
}

// path scans the path that starts at token i, and returns the token after it.
func (s *scanner) path(start int, at place) int {
	i, text := start, ""
	if s.Is(i, "::") {
		i, text = i+1, "::"
	}
	if s.Kind(i) != lex.Word {
		return i
	}
	for text, i = text+s.name(i), s.nameEnd(i); s.Is(i, "::") && s.Kind(i+1) == lex.Word && len(text) < 500; i = s.nameEnd(i + 1) {
		text += "::" + s.name(i+1)
	}
	ref, first := lang.Ref{Specifier: text}, text[0]
	isMember := s.Is(start-1, ".") && !s.Is(start-2, ".") || s.Is(start-1, "::") || s.Is(start-1, "'")
	switch {
	case isMember || first == '$' || '0' <= first && first <= '9':
		return i
	case slices.Contains(keywords, s.Text(start)):
		return start + 1
	case s.Is(i, "!") && s.Kind(i+1) == lex.Open:
		ref.Form = macroCalled
	case strings.Contains(text, "::"):
	case s.Is(i, ":") || s.Is(start-1, "let") || s.Is(start-1, "for") && s.Is(i, "in"): // a field, or a variable
		s.bound[text] = s.bound[text] || first >= 'a'
		return i
	case first < 'a': // a type, a variant or a constant
	case s.bound[text]:
		return i
	case !s.Is(i, "(") && !s.Is(i, "::") && !s.isArgument(start):
		s.bound[text] = true
		return i
	}
	s.refer(ref, start, at)
	return i
}

// isArgument reports whether a name is all of an argument in a call, as a function's name can be. In Some(x) and (x, y)
// it is more often a variable that a pattern binds.
func (s *scanner) isArgument(i int) bool {
	open := i - 1
	if s.Is(i+1, ")") {
		open = s.Partner(i + 1)
	}
	return (s.Is(i-1, "(") || s.Is(i-1, ",")) && (s.Is(i+1, ")") || s.Is(i+1, ",")) && s.Is(open, "(") &&
		s.Kind(open-1) == lex.Word && s.Bytes(open - 1)[0] >= 'a' && !slices.Contains(keywords, s.Text(open-1))
}

var keywords = strings.Fields("as async break const dyn else extern fn for if impl in let loop match move mut ref return static unsafe where while")

// name returns the identifier at token i, without the r# of a raw one.
func (s *scanner) name(i int) string {
	if s.Is(i, "$crate") {
		return "crate"
	}
	return s.Text(s.nameEnd(i) - 1)
}

func (s *scanner) nameEnd(i int) int {
	if s.Is(i, "r") && s.Is(i+1, "#") {
		return i + 3
	}
	return i + 1
}

func (s *scanner) refer(ref lang.Ref, token int, at place) {
	if ref.Scope, ref.TypeOnly = at.scope, at.test; !s.seen[ref] {
		s.seen[ref] = true
		ref.Line = s.Line(token)
		s.scan.Refs = append(s.scan.Refs, ref)
	}
}

// declare notes a name. What is local to a block stays out of Offers, so that editing a function changes nothing for
// other files. A declaration has no line.
func (s *scanner) declare(ref lang.Ref, at place) {
	switch ref.Scope, ref.TypeOnly = at.scope, at.test; {
	case at.macro && form(ref) != imports:
	case strings.Contains(at.scope, "{"):
		s.scan.Refs = append(s.scan.Refs, ref)
	case !at.macro:
		s.scan.Offers = append(s.scan.Offers, ref)
	}
}

func join(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "::" + inner
}

func last(path string) string { return path[strings.LastIndexByte(path, ':')+1:] }
