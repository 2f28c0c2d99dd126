package typescript

import (
	"remit/internal/source/lang"
	"remit/internal/source/lex"
)

type outliner struct {
	*lex.File
	found   []lang.Declaration
	nesting int
}

// Outline implements lang.Language.
func (Language) Outline(f *lex.File) []lang.Declaration {
	o := outliner{File: f}
	o.block("", 0, len(f.Tokens), o.statement)
	return o.found
}

// block calls read at each item of a body, which returns where the item ends.
func (o *outliner) block(container string, i, end int, read func(container string, i int) int) {
	o.nesting++
	if o.nesting < lex.MaxNesting {
		for i < end {
			i = max(read(container, o.skipDecorators(i)), o.Next(i))
		}
	}
	o.nesting--
}

func (o *outliner) add(kind lang.Kind, container string, name int, signature string) string {
	text := o.Text(name)
	switch o.Kind(name) {
	case lex.Word:
	case lex.String:
		text = o.Unquote(name)
	default:
		text = o.Join(name, o.Next(name))
	}
	o.found = append(o.found, lang.Declaration{Kind: kind, Name: text, Container: container, Signature: signature, Line: o.Line(name)})
	return lang.Qualify(container, text)
}

func (o *outliner) statement(container string, start int) int {
	i := start
	for o.Is(i, "export") || o.Is(i, "default") || o.Is(i, "declare") || o.Is(i, "abstract") || o.Is(i, "async") || o.Is(i, "const") && o.Is(i+1, "enum") {
		i++
	}
	name, named := i+1, o.Kind(i+1) == lex.Word && !o.First(i+1)
	isDefault := o.Is(start+1, "default")
	switch keyword := string(o.Bytes(i)); {
	case keyword == "function":
		end, _ := o.function(i)
		if o.Is(name, "*") {
			name++
		}
		if o.Kind(name) != lex.Word {
			name = start + 1
		}
		o.add(lang.Function, container, name, o.Join(start, end))
		return o.skipBody(end)
	case keyword == "class":
		if !named || o.Is(name, "extends") {
			name = start + 1
		}
		return o.body(lang.Class, container, start, name)
	case keyword == "interface" && named:
		return o.body(lang.Interface, container, start, name)
	case keyword == "enum" && named:
		return o.body(lang.Enum, container, start, name)
	case keyword == "type" && named:
		end := o.skipType(o.skipAngles(name+1) + 1)
		o.add(lang.Type, container, name, o.Join(start, end))
		return end
	case keyword == "const" || keyword == "let" || keyword == "var":
		return o.variables(container, start, i)
	case (keyword == "namespace" || keyword == "module") && (named || o.Kind(name) == lex.String), keyword == "global" && i > start:
		inner, open := o.Dotted(name)
		if o.Kind(name) == lex.String {
			inner, open = o.Unquote(name), name+1
		}
		if o.Is(open, "{") {
			o.block(lang.Qualify(container, inner), open+1, o.Partner(open), o.statement)
			return o.Next(open)
		}
	case isDefault:
		o.value(lang.Variable, container, start+1, "export default", start+2)
	case o.Is(start, "export"):
		return o.exports(container, i)
	case keyword == "exports" || keyword == "module" && o.Is(i+2, "exports"):
		if target, end := o.Dotted(i); o.Is(end, "=") {
			o.value(lang.Variable, container, end-1, target, end+1)
		}
	}
	// A statement such as `if (…) {…}` ends with its block.
	if o.Is(i+1, "(") && o.Is(o.Next(i+1), "{") {
		return o.Next(o.Next(i + 1))
	}
	return o.skipExpression(i)
}

func (o *outliner) skipBody(i int) int {
	if o.Is(i, "{") {
		return o.Next(i)
	}
	return i
}

// exports reads `export {a, b as c}` and `export * from "x"`.
func (o *outliner) exports(container string, i int) int {
	if o.Is(i, "type") {
		i++
	}
	if !o.Is(i, "{") {
		end := o.skipExpression(i)
		o.add(lang.Export, container, i, "export "+o.Join(i, end))
		return end
	}
	for j, end := i+1, o.Partner(i); j < end; j = o.Next(j) {
		if j+1 == end && !o.Is(j, ",") || o.Is(j+1, ",") {
			o.add(lang.Export, container, j, "export {"+o.Text(j)+"}")
		}
	}
	return o.skipExpression(i)
}

// function returns the end of the signature of a function or arrow at i, and
// the signature from its parameters on, or "" if there is none.
func (o *outliner) function(i int) (end int, signature string) {
	prefix := ""
	if o.Is(i, "async") && !o.Is(i+1, "=>") {
		prefix, i = "async ", i+1
	}
	if o.Kind(i) == lex.Word && o.Is(i+1, "=>") {
		return i + 1, prefix + "(" + o.Text(i) + ")"
	}
	keyword := o.Is(i, "function")
	for keyword && (o.Is(i, "*") || o.Kind(i) == lex.Word) {
		i++
	}
	open := o.skipAngles(i)
	if !o.Is(open, "(") {
		return i, ""
	}
	if end = o.skipAnnotation(o.Next(open)); !keyword && !o.Is(end, "=>") {
		return i, ""
	}
	return end, prefix + o.Join(i, end)
}

// value adds a name whose value starts at i; if that is a function, as one.
func (o *outliner) value(kind lang.Kind, container string, name int, head string, i int) {
	if o.Is(i, "class") {
		if o.Kind(i+1) == lex.Word && o.Is(name, "exports") && !o.Is(i+1, "extends") {
			name = i + 1
		}
		o.body(lang.Class, container, i, name)
		return
	}
	if _, signature := o.function(i); signature != "" {
		head += " = " + signature
		if kind == lang.Field {
			kind = lang.Method
		} else {
			kind = lang.Function
		}
	}
	o.add(kind, container, name, head)
}

func (o *outliner) variables(container string, start, i int) int {
	kind, head := lang.Variable, o.Join(start, i+1)+" "
	if o.Is(i, "const") {
		kind = lang.Constant
	}
	for more := true; more; more = o.Is(i, ",") {
		name := i + 1
		if i = o.Next(name); o.Is(i, "!") {
			i++
		}
		i = o.skipAnnotation(i)
		value := len(o.Tokens)
		if o.Is(i, "=") {
			value = i + 1
		}
		switch {
		case o.Is(value, "require"): // an import
		case o.Kind(name) == lex.Word:
			o.value(kind, container, name, head+o.Join(name, i), value)
		default:
			for j := name + 1; j < o.Partner(name); j++ {
				if o.Kind(j) == lex.Word && !o.Is(j+1, ":") && !o.Is(j-1, "=") && !o.Is(j-1, ".") {
					o.add(kind, container, j, head+o.Text(j))
				}
			}
		}
		if o.Is(i, "=") {
			end, _ := o.function(value)
			i = o.skipExpression(end)
		}
	}
	return i
}

// body reads a class, interface or enum.
func (o *outliner) body(kind lang.Kind, container string, start, name int) int {
	open := max(start, name) + 1
	for o.Kind(open) != lex.None && o.Kind(open) != lex.Close && !o.Is(open, "{") && !o.Is(open, ";") {
		open = max(o.Next(open), o.skipAngles(open))
	}
	if !o.Is(open, "{") {
		return open
	}
	inner := o.add(kind, container, name, o.Join(start, open))
	o.block(inner, open+1, o.Partner(open), func(container string, i int) int {
		if kind == lang.Enum && !o.Is(i, ",") {
			o.add(lang.Constant, container, i, o.Text(i))
			return o.skipExpression(i)
		}
		return o.member(kind, container, i)
	})
	return o.Next(open)
}

func (o *outliner) isModifier(i int) bool {
	switch string(o.Bytes(i)) {
	case "*":
		return true
	case "public", "private", "protected", "static", "readonly", "abstract", "override", "declare", "async", "get", "set", "accessor":
		return o.Kind(i+1) == lex.Word || o.Kind(i+1) == lex.String || o.Is(i+1, "[") || o.Is(i+1, "*")
	}
	return false
}

func (o *outliner) member(owner lang.Kind, container string, start int) int {
	name := start
	for o.isModifier(name) {
		name++
	}
	i := o.Next(name)
	switch {
	case o.Is(name, "(") || o.Is(name, "<"): // a call signature
		end := o.skipAnnotation(o.Next(o.skipAngles(name)))
		o.found = append(o.found, lang.Declaration{Kind: lang.Method, Name: "()", Container: container, Signature: o.Join(start, end), Line: o.Line(name)})
		return end
	case o.Kind(name) != lex.Word && o.Kind(name) != lex.String && !o.Is(name, "["):
		return i
	case o.Is(name, "static") && o.Is(i, "{"):
		return o.Next(i)
	case o.Is(i, "?") || o.Is(i, "!"):
		i++
	}
	kind := lang.Method
	if open := o.skipAngles(i); o.Is(open, "(") {
		if o.Is(name, "constructor") {
			kind = lang.Constructor
		} else if name > start && (o.Is(name-1, "get") || o.Is(name-1, "set")) {
			kind = lang.Property
		}
		end := o.skipAnnotation(o.Next(open))
		o.add(kind, container, name, o.Join(start, end))
		return o.skipBody(end)
	}
	kind, i = lang.Field, o.skipAnnotation(i)
	if owner == lang.Interface {
		kind = lang.Property
	}
	if !o.Is(i, "=") {
		o.add(kind, container, name, o.Join(start, i))
		return i
	}
	o.value(kind, container, name, o.Join(start, i), i+1)
	end, _ := o.function(i + 1)
	return o.skipExpression(end)
}
