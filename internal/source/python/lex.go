// Package python reads Python.
package python

import (
	"bytes"
	"strings"

	"remit/internal/source/lex"
)

// Language implements lang.Language.
type Language struct{}

// Name implements lang.Language.
func (Language) Name(path string) string {
	if strings.HasSuffix(path, ".py") || strings.HasSuffix(path, ".pyi") {
		return "python"
	}
	return ""
}

// Lex implements lang.Language. A token is First if it starts a logical line.
func (Language) Lex(f *lex.File) {
	f.LineEnds = "\r"
	for i, src := 0, f.Src; i < len(src); {
		switch c := src[i]; {
		case c == ' ' || c == '\t' || c == '\r' || c == '\f':
			i++
		case lex.IsWord(c) || c == '"' || c == '\'':
			if end := f.WordEnd(i); startsString(f, i, end) {
				i = f.Add(lex.String, i, stringEnd(f, i, end, 0))
			} else {
				i = f.Add(lex.Word, i, max(end, i+1))
			}
		case c == '\n':
			if f.Depth() == 0 {
				f.Newline()
			}
			i++
		case c == '#':
			i = f.LineComment(i)
		case c == '\\' && (f.At(i+1) == '\n' || f.At(i+1) == '\r'):
			i = f.LineEnd(i) + 1
		case f.At(i+1) == '=' && strings.IndexByte("=!<>:+-*/%&|^@", c) >= 0 || c == '-' && f.At(i+1) == '>':
			i = f.Add(lex.Punct, i, i+2)
		default:
			i = f.AddPunct(i)
		}
	}
}

// startsString reports whether the word from start, which may be empty, is the
// prefix of a string whose quote is at quote.
func startsString(f *lex.File, start, quote int) bool {
	c := f.At(quote)
	return (c == '"' || c == '\'') && quote-start <= 2 && len(bytes.Trim(f.Src[start:quote], "rRbBuUfFtT")) == 0
}

func stringEnd(f *lex.File, start, quote, nesting int) int {
	src, closer := f.Src, f.Src[quote:quote+1]
	if f.At(quote+1) == closer[0] && f.At(quote+2) == closer[0] {
		closer = src[quote : quote+3]
	}
	formatted := bytes.ContainsAny(src[start:quote], "fFtT") && nesting < lex.MaxNesting
	i := quote + len(closer)
	for ; i < len(src) && (src[i] != '\n' || len(closer) == 3); i++ {
		switch c := src[i]; {
		case c == closer[0] && bytes.HasPrefix(src[i:], closer):
			return i + len(closer)
		case c == '\\' && f.At(i+1) != '{':
			i++
			if f.At(i) == '\r' {
				i++
			}
		case c == '{' && formatted:
			if f.At(i+1) == '{' {
				i++
			} else {
				i = fieldEnd(f, i+1, nesting+1)
			}
		}
	}
	f.Fail(start, "the string is never closed")
	return min(i, len(src))
}

// fieldEnd returns the offset of the `}` or `:` after the expression in an
// f-string, which may hold strings with the same quotes.
func fieldEnd(f *lex.File, i, nesting int) int {
	for depth := 0; i < len(f.Src); i++ {
		switch c := f.Src[i]; {
		case depth == 0 && (c == '}' || c == ':'):
			return i
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case lex.IsWord(c) || c == '"' || c == '\'':
			end := f.WordEnd(i)
			if startsString(f, i, end) {
				end = stringEnd(f, i, end, nesting)
			}
			i = max(i, end-1)
		}
	}
	return i
}

// statements visits each logical line, with its indentation.
func statements(f *lex.File, visit func(from, to, indent int)) {
	for from := 0; from < len(f.Tokens); {
		to := from + 1
		for !f.First(to) {
			to++
		}
		start := int(f.Tokens[from].Start)
		visit(from, to, start-bytes.LastIndexByte(f.Src[:start], '\n')-1)
		from = to
	}
}

// find returns the first token of that text outside brackets, or to.
func find(f *lex.File, from, to int, text string) int {
	for from < to && !f.Is(from, text) {
		from = f.Next(from)
	}
	return min(from, to)
}
