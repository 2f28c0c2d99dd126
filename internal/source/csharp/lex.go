// Package csharp reads C#.
package csharp

import (
	"bytes"
	"strings"

	"remit/internal/source/lex"
)

// Language implements lang.Language.
type Language struct{}

// Name implements lang.Language.
func (Language) Name(path string) string {
	if strings.HasSuffix(path, ".cs") {
		return "csharp"
	}
	return ""
}

type lexer struct {
	*lex.File
	conditions []int // how many brackets were open at each #if
	nesting    int
}

// Lex implements lang.Language.
func (Language) Lex(f *lex.File) {
	f.LineEnds = "\r\u0085\u2028\u2029"
	(&lexer{File: f}).code(0, -1)
}

// code lexes from i. Inside a string interpolation, which is at the bracket depth hole, it stops at the brace or
// format specifier that ends the expression.
func (l *lexer) code(i, hole int) int {
	for src := l.Src; i < len(src); {
		switch c, next := src[i], l.At(i+1); {
		case c == ' ' || c == '\t' || c == '\r':
			i++
		case c >= 0xC0 && l.WideSpace(i) > 0:
			i += l.WideSpace(i)
		case lex.IsWord(c) || c == '@' && lex.IsWord(next):
			i = l.Add(lex.Word, i, l.WordEnd(i+1))
		case c == '\n':
			l.Newline()
			i++
		case c == '"' || c == '$' || c == '@':
			i = l.literal(i)
		case c == '\'':
			i = l.Add(lex.String, i, l.QuoteEnd(i))
		case c == '/' && (next == '/' || next == '*'):
			i = l.SlashComment(i)
		case c == '#':
			i = l.directive(i)
		case c == '=' && next == '>', next == '=' && strings.IndexByte("=!<", c) >= 0, next == c && (c == ':' || c == '?' || c == '.'):
			i = l.Add(lex.Punct, i, i+2)
		case (c == '}' || c == ':') && l.Depth() == hole:
			return i
		default:
			i = l.AddPunct(i)
		}
	}
	return len(l.Src)
}

// directive skips a preprocessor line. Every branch of an #if is read, unless it is `false` or an earlier branch left
// brackets unbalanced, which means that the branches are alternative versions of the same few lines.
func (l *lexer) directive(i int) int {
	end := l.LineEnd(i)
	line := bytes.TrimSpace(l.Src[i+1 : end])
	last := len(l.conditions) - 1
	switch {
	case bytes.HasPrefix(line, []byte("if")):
		l.conditions = append(l.conditions, l.Depth())
		if string(line) == "if false" {
			return l.skipBranch(end)
		}
	case last >= 0 && bytes.HasPrefix(line, []byte("endif")):
		l.conditions = l.conditions[:last]
	case last >= 0 && bytes.HasPrefix(line, []byte("el")) && l.Depth() != l.conditions[last]:
		return l.skipBranch(end)
	}
	return end
}

func (l *lexer) skipBranch(i int) int {
	for depth := 0; i < len(l.Src); {
		end := l.LineEnd(i + 1)
		if line, ok := bytes.CutPrefix(bytes.TrimSpace(l.Src[i:end]), []byte("#")); ok {
			line = bytes.TrimSpace(line)
			switch closes := bytes.HasPrefix(line, []byte("endif")); {
			case bytes.HasPrefix(line, []byte("if")):
				depth++
			case depth == 0 && (closes || bytes.HasPrefix(line, []byte("el"))):
				return i
			case closes:
				depth--
			}
		}
		i = end
	}
	return i
}

func (l *lexer) run(i int, c byte) int {
	n := 0
	for l.At(i+n) == c {
		n++
	}
	return n
}

// literal lexes a plain, verbatim, raw or interpolated string.
func (l *lexer) literal(open int) int {
	i, dollars, verbatim := open, 0, false
	for ; l.At(i) == '$' || l.At(i) == '@'; i++ {
		if l.Src[i] == '$' {
			dollars++
		} else {
			verbatim = true
		}
	}
	quotes := l.run(i, '"')
	if quotes == 0 {
		return l.Add(lex.Punct, open, i)
	}
	raw := quotes >= 3 && !verbatim
	if !raw {
		quotes = 1
	}
	kind, start := lex.String, open
	for i += quotes; i < len(l.Src) && (l.Src[i] != '\n' || raw || verbatim); {
		switch c := l.Src[i]; {
		case c == '\\' && !raw && !verbatim, c == '"' && verbatim && l.At(i+1) == '"':
			i += 2
		case c == '"' && (!raw || l.run(i, '"') >= quotes):
			return l.Add(kind, start, i+quotes)
		case c == '{' && dollars > 0 && l.nesting < lex.MaxNesting:
			n := l.run(i, '{')
			i += n
			if raw && n >= dollars || !raw && n%2 == 1 {
				l.Add(lex.Text, start, i)
				l.nesting++
				i = l.code(i, l.Depth())
				l.nesting--
				kind, start = lex.Text, i
			}
		case c == '"':
			i += l.run(i, '"')
		default:
			i++
		}
	}
	l.Fail(open, "the string is never closed")
	return l.Add(kind, start, min(i, len(l.Src)))
}
