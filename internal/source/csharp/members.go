package csharp

import (
	"remit/internal/source/lang"
	"remit/internal/source/lex"
)

// Kinds of member that are not symbols.
const (
	namespace lang.Kind = "namespace"
	using     lang.Kind = "using"
	statement lang.Kind = "statement"
)

// member is an item of a file, a namespace or a type, as ranges of tokens.
type member struct {
	kind      lang.Kind
	start     int   // with its attributes
	head      int   // its first modifier
	names     []int // several only for `int a, b`
	signature int   // where the signature ends
	body      int   // the brace before its members, or 0
	end       int
	static    bool   // or const
	access    string // "public", "file" or neither
	partial   bool
}

// members visits the items between two tokens; owner is the kind of what holds them.
func members(f *lex.File, from, to int, owner lang.Kind, visit func(m member)) {
	for from < to {
		m := readMember(f, from, to, owner)
		m.end = min(max(m.end, f.Next(from)), to)
		visit(m)
		from = m.end
	}
}

func isModifier(word []byte) bool {
	switch string(word) {
	case "public", "private", "protected", "internal", "static", "readonly", "const", "abstract", "sealed", "virtual", "override",
		"partial", "async", "unsafe", "extern", "new", "volatile", "required", "file", "ref", "event", "fixed", "implicit", "explicit":
		return true
	}
	return false
}

func readMember(f *lex.File, i, to int, owner lang.Kind) member {
	m := member{kind: statement, start: i}
	for f.Is(i, "[") {
		i = f.Next(i)
	}
	m.head = i
	if owner == lang.Enum {
		m.kind, m.names, m.static, m.signature = lang.Constant, []int{i}, true, i+1
		m.end = until(f, i, to, ",") + 1
		return m
	}
	constant := false
	for ; isModifier(f.Bytes(i)); i++ {
		constant, m.partial = constant || f.Is(i, "const"), m.partial || f.Is(i, "partial")
		m.static = m.static || constant || f.Is(i, "static")
		if f.Is(i, "public") {
			m.access = "public"
		} else if f.Is(i, "file") {
			m.access = "file"
		}
	}
	switch keyword := string(f.Bytes(i)); {
	case keyword == "namespace":
		m.kind, m.names = namespace, []int{i + 1}
		_, m.body = f.Dotted(i + 1)
		m.end = to
		if f.Is(m.body, "{") {
			m.end = f.Next(m.body)
		}
	case owner == namespace && (keyword == "using" || keyword == "global" && f.Is(i+1, "using")) && isDirective(f, i):
		m.kind, m.end = using, until(f, i, to, ";")+1
	case keyword == "class" || keyword == "struct" || keyword == "interface" || keyword == "enum" ||
		keyword == "record" && f.Kind(i+1) == lex.Word || keyword == "extension" && (f.Is(i+1, "(") || f.Is(i+1, "<")):
		m.readType(f, i, to)
	case keyword == "delegate" || owner != namespace:
		m.readSignature(f, i, to)
		if keyword == "delegate" && m.kind == lang.Method {
			m.kind = lang.Type
		} else if constant && m.kind == lang.Field {
			m.kind = lang.Constant
		}
	default:
		for m.end = i; m.end < to && !f.Is(m.end, ";") && !f.Is(m.end, "{"); {
			m.end = f.Next(m.end)
		}
		m.end = f.Next(m.end)
	}
	return m
}

// isDirective tells `using A.B;` from the statements `using (…)` and `using T x = …`.
func isDirective(f *lex.File, i int) bool {
	_, end := f.Dotted(i + 1)
	return f.Is(i, "global") || f.Is(i+1, "static") || f.Is(i+1, "unsafe") || f.Is(end, ";") || f.Is(end, "=") || f.Is(end, "::")
}

func until(f *lex.File, i, to int, text string) int {
	for i < to && !f.Is(i, text) {
		i = f.Next(i)
	}
	return i
}

// extension is the kind of a block of extension members, which has no name.
const extension lang.Kind = "extension"

func (m *member) readType(f *lex.File, i, to int) {
	m.kind = lang.Class
	switch word := lang.Kind(f.Bytes(i)); {
	case word == lang.Interface || word == lang.Enum || word == extension:
		m.kind = word
	case f.Is(i+1, "class") || f.Is(i+1, "struct"):
		i++
	}
	m.names = []int{i + 1}
	for i < to && !f.Is(i, "{") && !f.Is(i, ";") {
		i = f.Next(i)
	}
	m.signature, m.end = i, f.Next(i)
	if f.Is(i, "{") {
		m.body = i
	}
}

// readSignature reads a field, property, method, operator, indexer or constructor.
func (m *member) readSignature(f *lex.File, start, to int) {
	name, i := -1, start
	m.kind = lang.Field
	for ; i < to && !f.Is(i, "{") && !f.Is(i, ";") && !f.Is(i, "=>"); i = f.Next(i) {
		if m.kind != lang.Field {
			if f.Is(i, ":") && m.kind == lang.Constructor && m.signature == 0 {
				m.signature = i
			}
			continue
		}
		if end, _ := typeArguments(f, i); end > i {
			i = end - 1
			continue
		}
		switch {
		case f.Is(i, "=") || f.Is(i, ","):
			m.readFields(f, name, i, to)
			return
		case f.Is(i, "operator"):
			m.kind, name = lang.Method, i
		case f.Is(i, "(") && name == start && !f.Is(name-1, "~"):
			m.kind = lang.Constructor
		case f.Is(i, "(") && name >= 0 && !f.Is(name, "delegate"):
			m.kind = lang.Method
		case f.Kind(i) == lex.Word:
			name = i
		}
	}
	if m.signature == 0 {
		m.signature = i
	}
	if m.kind == lang.Field && !f.Is(i, ";") {
		m.kind = lang.Property
	}
	if m.end = f.Next(i); f.Is(i, "=>") || f.Is(i, "{") && f.Is(m.end, "=") {
		m.end = until(f, i, to, ";") + 1
	}
	m.names = []int{name}
	if name < 0 {
		m.kind, m.names = statement, nil
	}
}

func (m *member) readFields(f *lex.File, first, i, to int) {
	for m.names, m.signature = []int{max(first, m.head)}, i; i < to && !f.Is(i, ";"); i = f.Next(i) {
		if end, _ := typeArguments(f, i); end > i {
			i = end - 1
		} else if f.Is(i, ",") && f.Kind(i+1) == lex.Word && (f.Is(i+2, "=") || f.Is(i+2, ",") || f.Is(i+2, ";")) {
			m.names = append(m.names, i+1)
		}
	}
	m.end = i + 1
}

// typeArguments returns the token after the `<…>` at i and how many types it
// holds, or i if that is no list of types.
func typeArguments(f *lex.File, start int) (end, count int) {
	if !f.Is(start, "<") {
		return start, 0
	}
	count = 1
	for i, depth := start, 0; i < start+400 && depth <= 16; i = f.Next(i) {
		switch string(f.Bytes(i)) {
		case "<":
			depth++
		case ">":
			depth--
			if depth == 0 {
				return i + 1, count
			}
		case ",":
			if depth == 1 {
				count++
			}
		case ".", "::", "?", "*", "(", "[":
		default:
			if f.Kind(i) != lex.Word || f.Bytes(i)[0] <= '9' {
				return start, 0
			}
		}
	}
	return start, 0
}

// inside returns the range of a member's own members.
func (m member) inside(f *lex.File) (from, to int) {
	if f.Is(m.body, "{") {
		return m.body + 1, f.Partner(m.body)
	}
	return m.body + 1, m.end
}

// Outline implements lang.Language. Containers leave out the namespace, but a
// type's signature has it.
func (Language) Outline(f *lex.File) (found []lang.Declaration) {
	var walk func(from, to int, owner lang.Kind, space, container string, nesting int)
	walk = func(from, to int, owner lang.Kind, space, container string, nesting int) {
		members(f, from, to, owner, func(m member) {
			space, inner := space, container
			switch m.kind {
			case using, statement, extension:
			case namespace:
				name, _ := f.Dotted(m.names[0])
				space = lang.Qualify(space, name)
			default:
				for _, name := range m.names {
					signature := f.Join(m.head, m.signature)
					if len(m.names) > 1 {
						signature = f.Join(m.head, m.names[0]) + " " + f.Text(name)
					} else if owner == namespace && space != "" {
						signature = space + ": " + signature
					}
					found = append(found, lang.Declaration{Kind: m.kind, Name: f.Text(name), Container: container, Signature: signature, Line: f.Line(name)})
				}
				inner = lang.Qualify(container, f.Text(m.names[0]))
			}
			if from, to := m.inside(f); m.body > 0 && nesting < maxScopes {
				walk(from, to, m.kind, space, inner, nesting+1)
			}
		})
	}
	walk(0, len(f.Tokens), namespace, "", "", 0)
	return found
}

// maxScopes bounds how deeply namespaces and types nest.
const maxScopes = 40
