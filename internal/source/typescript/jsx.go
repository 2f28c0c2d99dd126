package typescript

import (
	"bytes"

	"remit/internal/source/lex"
)

// angle lexes a `<`. Where that could start a JSX element it tries to lex one, and rewinds if it turns out to be type
// parameters.
func (l *lexer) angle(i int) int {
	if l.jsx && l.budget > 0 && l.At(i-1) != '<' && !l.notJSX[i] && l.startsOperand(i) {
		mark := l.Mark()
		// To the code around it, an element looks like a run of operands.
		l.Add(lex.Word, i, i+1)
		end, ok := l.element(i)
		if ok {
			return l.Add(lex.Word, end-1, end)
		}
		l.Rewind(mark)
		if l.notJSX == nil {
			l.notJSX = map[int]bool{}
		}
		l.notJSX[i] = true
		l.spend(i, end)
		if l.budget <= 0 {
			return len(l.Src)
		}
	}
	return l.AddPunct(i)
}

// element returns the end of the element at i or, on failure, how far it read.
func (l *lexer) element(i int) (end int, ok bool) {
	for open := 0; i < len(l.Src); {
		switch c := l.Src[i]; {
		case c == '{':
			i = l.braces(i)
			continue
		case c == '}' || c == '>':
			return i, false
		case c != '<':
			n := bytes.IndexAny(l.Src[i:], "<>{}")
			if n < 0 {
				return len(l.Src), false
			}
			i = l.Add(lex.Text, i, i+n)
			continue
		case l.At(i+1) == '/' && open > 0:
			open--
			i, ok = l.tag(i + 2)
		default:
			if i, ok = l.tag(i + 1); l.At(i-2) != '/' || l.At(i-3) == '*' {
				open++
			}
		}
		if !ok || open == 0 {
			return i, ok
		}
	}
	return len(l.Src), false
}

// tag reads a tag's name and attributes, up to its `>`.
func (l *lexer) tag(i int) (end int, ok bool) {
	for start := i; i < len(l.Src); {
		switch c := l.Src[i]; {
		case c == '>':
			return i + 1, true
		case lex.IsWord(c) || c <= ' ' || c == '$' || i > start && (c == '-' || c == '.' || c == ':' || c == '='):
			i++
		case c == '/' && l.At(i+1) == '>' && i > start:
			return i + 2, true
		case c == '/' && (l.At(i+1) == '/' || l.At(i+1) == '*'):
			i = l.SlashComment(i)
		case c == '{' && i > start:
			i = l.braces(i)
		case c == '"' || c == '\'':
			n := bytes.IndexByte(l.Src[i+1:], c)
			if n < 0 {
				return len(l.Src), false
			}
			i = l.Add(lex.Text, i, i+n+2)
		case c == '<' && i > start:
			i = l.typeArguments(i)
		default:
			return i, false
		}
	}
	return len(l.Src), false
}

func (l *lexer) typeArguments(i int) int {
	for depth := 0; i < len(l.Src); i++ {
		if c := l.Src[i]; c == '<' {
			depth++
		} else if c == '>' && l.Src[i-1] != '=' {
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return i
}
