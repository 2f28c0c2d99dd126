package csharp

import (
	"slices"
	"strconv"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
)

// The forms of a Ref. A generic type's name ends with ` and its arity.
const (
	usingNamespace uint8 = iota
	usingStatic
	usingAlias    // Name is the alias
	typeName      // a name where only a type can stand
	attributeName // which may leave out its suffix "Attribute"
	memberAccess  // A.B.c in an expression: A may be a type, a namespace or a value
	methodCall    // .M(), which may be an extension method; Name is its number of arguments

	declaresType      // Specifier is the full name; Name is its access
	declaresBase      // Scope is the type; Specifier is a base as written
	declaresStatic    // Scope is the type; Specifier is the member
	declaresMethod    // Specifier is the name of an instance method
	declaresExtension // Scope is the class; Specifier is the method
)

// anyMember represents the members that a source generator may add to a partial type.
const anyMember = "*"

type scanner struct {
	*lex.File
	scan          lang.Scan
	seen, offered map[lang.Ref]bool
	scope         string
}

// Scan implements lang.Language.
func (Language) Scan(f *lex.File) lang.Scan {
	s := scanner{File: f, seen: map[lang.Ref]bool{}, offered: map[lang.Ref]bool{}}
	s.walk(0, len(f.Tokens), namespace, 0)
	return s.scan
}

func (s *scanner) refer(form uint8, specifier, name string, at int) {
	ref := lang.Ref{Form: form, Specifier: specifier, Name: name, Scope: s.scope}
	if !s.seen[ref] {
		s.seen[ref], ref.Line = true, s.Line(at)
		s.scan.Refs = append(s.scan.Refs, ref)
	}
}

func (s *scanner) offer(ref lang.Ref) {
	if !s.offered[ref] {
		s.offered[ref] = true
		s.scan.Offers = append(s.scan.Offers, ref)
	}
}

func (s *scanner) walk(from, to int, owner lang.Kind, nesting int) {
	members(s.File, from, to, owner, func(m member) {
		outer := s.scope
		switch m.kind {
		case using:
			s.using(m)
		case namespace:
			name, _ := s.Dotted(m.names[0])
			s.scope = lang.Qualify(outer, name)
		case lang.Class, lang.Interface, lang.Enum, lang.Type:
			s.typeHeader(m)
		case extension:
			s.uses(m.start, m.signature)
		default:
			if nesting == 0 && m.head < m.end && !s.Is(m.head, ";") && !s.Is(m.head+1, "alias") { // a top-level statement
				s.offer(lang.Ref{Form: declaresType, Specifier: "Program"})
			}
			s.declare(m, owner)
			s.attributes(m.start, m.head)
			s.uses(m.head, m.end)
		}
		if from, to := m.inside(s.File); m.body > 0 && nesting < maxScopes {
			s.walk(from, to, m.kind, nesting+1)
		}
		s.scope = outer
	})
}

func (s *scanner) using(m member) {
	i, ref := m.head+1, lang.Ref{Scope: s.scope}
	global := s.Is(m.head, "global")
	if global {
		i++
	}
	if s.Is(i, "static") {
		ref.Form, i = usingStatic, i+1
	}
	if s.Is(i+1, "=") {
		ref.Form, ref.Name, i = usingAlias, s.Text(i), i+2
	}
	var end int
	if ref.Specifier, end = s.chain(i); ref.Specifier != "" {
		s.refer(ref.Form, ref.Specifier, ref.Name, m.head)
		if global {
			s.offer(ref)
		}
	}
	if end < m.end-1 || strings.Contains(ref.Specifier, "`") {
		s.types(i, m.end)
	}
}

// typeHeader declares a type and makes it the scope.
func (s *scanner) typeHeader(m member) {
	s.attributes(m.start, m.head)
	name, i := s.chain(m.names[0])
	full := lang.Qualify(s.scope, name)
	s.offer(lang.Ref{Form: declaresType, Specifier: full, Name: m.access})
	if m.partial {
		s.offer(lang.Ref{Form: declaresStatic, Scope: full, Specifier: anyMember})
	}
	if s.Is(i, "(") {
		i = s.Next(i)
	}
	s.uses(m.head, i)
	for first := true; i < m.signature && !s.Is(i, "where") && m.kind != lang.Type; first = false {
		base, end := s.chain(i + 1)
		if first && base != "" {
			s.offer(lang.Ref{Form: declaresBase, Scope: full, Specifier: base})
		}
		s.types(i+1, end)
		if i = max(end, i+1); s.Is(i, "(") {
			s.uses(i, s.Next(i))
			i = s.Next(i)
		}
	}
	s.types(i, m.signature)
	s.scope = full
}

func (s *scanner) declare(m member, owner lang.Kind) {
	for _, name := range m.names {
		_, open := s.chain(name)
		ref := lang.Ref{Form: declaresStatic, Scope: s.scope, Specifier: s.Text(name)}
		first := open + 1
		for s.Is(first, "[") || s.Is(first, "ref") || s.Is(first, "in") {
			first = s.Next(first)
		}
		switch {
		case owner == extension || m.kind == lang.Method && s.Is(first, "this"):
			s.offer(ref)
			ref.Form, ref.Name = declaresExtension, s.arity(open, owner != extension)
		case m.kind == lang.Method && !m.static:
			ref = lang.Ref{Form: declaresMethod, Specifier: ref.Specifier, Name: s.arity(open, false)}
		case !m.static || m.kind == lang.Constructor:
			continue
		}
		s.offer(ref)
	}
}

// arity returns the numbers of arguments that a parameter list accepts, as digits; 9 means nine or more.
func (s *scanner) arity(open int, skipFirst bool) string {
	most := s.count(open)
	least := most
	for i := open + 1; i < s.Partner(open); i = s.Next(i) {
		if s.Is(i, "=") {
			least--
		} else if s.Is(i, "params") {
			least, most = least-1, 10
		}
	}
	if skipFirst {
		least, most = least-1, most-1
	}
	return "0123456789"[min(max(least, 0), 9) : min(max(most, least, 0), 9)+1]
}

// count returns the number of items in the parentheses at open.
func (s *scanner) count(open int) int {
	n, end := 1, s.Partner(open)
	if end <= open+1 {
		return 0
	}
	for i := open + 1; i < end; i = s.Next(i) {
		if after, _ := typeArguments(s.File, i); after > i {
			i = after - 1
		} else if s.Is(i, ",") {
			n++
		}
	}
	return n
}

// chain reads a name such as A.B<T>.C, and returns "A.B`1.C" and the token after it.
func (s *scanner) chain(i int) (string, int) {
	var name []byte
	if s.Is(i+1, "::") {
		if s.Is(i, "global") {
			name = append(name, '.')
		}
		i += 2
	}
	for s.Kind(i) == lex.Word {
		name = append(name, s.Bytes(i)...)
		var count int
		if i, count = typeArguments(s.File, i+1); count > 0 {
			name = strconv.AppendInt(append(name, '`'), int64(count), 10)
		}
		if !s.Is(i, ".") || s.Kind(i+1) != lex.Word {
			break
		}
		name = append(name, '.')
		i++
	}
	return strings.ReplaceAll(string(name), "@", ""), i
}

// startsName reports whether token i is the first part of a name.
func (s *scanner) startsName(i int) bool {
	return s.Kind(i) == lex.Word && s.Bytes(i)[0] > '9' && !s.Is(i-1, ".") && !s.Is(i-1, "::") && (!isKeyword(s.Bytes(i)) || s.Is(i+1, "::"))
}

// types reads a range in which every name is a type, except the names of tuple elements.
func (s *scanner) types(from, to int) {
	for i := from; i < to; i++ {
		if s.startsName(i) && (i == from || !s.endsType(i-1)) {
			name, _ := s.chain(i)
			s.refer(typeName, name, "", i)
		}
	}
}

func (s *scanner) attributes(from, to int) {
	for open := from; open < to && s.Is(open, "["); open = s.Next(open) {
		for i, end := open+1, s.Partner(open); i < end; i = s.Next(i) {
			if s.Is(i, "(") {
				s.uses(i, s.Partner(i))
			} else if name, after := s.chain(i); name != "" && !s.Is(after, ":") {
				s.refer(attributeName, name, "", i)
				s.types(i+1, after)
				i = after - 1
			}
		}
	}
}

func isKeyword(word []byte) bool {
	return isOperator(word) || isBuiltin(word) || isModifier(word) || slices.Contains([]string{"this", "base", "null", "true", "false",
		"if", "for", "foreach", "while", "try", "catch", "finally", "lock", "using", "typeof", "nameof", "sizeof", "default", "break",
		"continue", "get", "set", "init", "class", "struct", "interface", "enum", "record", "delegate", "global"}, string(word))
}

func isBuiltin(word []byte) bool {
	switch string(word) {
	case "bool", "byte", "sbyte", "char", "decimal", "double", "float", "int", "uint", "long", "ulong", "short", "ushort",
		"nint", "nuint", "object", "string", "void", "dynamic", "var":
		return true
	}
	return false
}

// isOperator reports the words that can stand beside a value without declaring it.
func isOperator(word []byte) bool {
	switch string(word) {
	case "is", "as", "in", "out", "switch", "with", "and", "or", "not", "when", "return", "throw", "await", "yield", "case", "else", "do", "goto",
		"from", "where", "select", "group", "by", "into", "orderby", "join", "on", "equals", "let", "ascending", "descending", "params", "stackalloc":
		return true
	}
	return false
}
