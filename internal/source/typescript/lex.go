// Package typescript reads TypeScript and JavaScript, and the scripts of Vue, Svelte and Astro components.
package typescript

import (
	"bytes"
	"path"
	"strings"

	"remit/internal/source/lex"
)

// Language implements lang.Language.
type Language struct{}

// Name implements lang.Language.
func (Language) Name(file string) string {
	switch path.Ext(file) {
	case ".ts", ".tsx", ".mts", ".cts":
		return "typescript"
	case ".js", ".jsx", ".mjs", ".cjs":
		return "javascript"
	case ".vue", ".svelte", ".astro":
		return path.Ext(file)[1:]
	}
	return ""
}

type lexer struct {
	*lex.File
	jsx     bool
	notJSX  map[int]bool // offsets at which lexing an element has already failed
	budget  int          // bytes that failed guesses may still read
	nesting int
}

// Lex implements lang.Language.
func (Language) Lex(f *lex.File) {
	l := lexer{File: f, jsx: !strings.HasSuffix(f.Path, "ts"), budget: 20*len(f.Src) + 1<<16}
	f.LineEnds = "\r\u2028\u2029"
	if isComponent(f.Path) {
		l.component()
		return
	}
	start := 0
	if bytes.HasPrefix(f.Src, []byte("#!")) {
		start = f.LineComment(0)
	}
	l.code(start, -1)
}

// code lexes from i until only floor brackets are open.
func (l *lexer) code(i, floor int) int {
	for src := l.Src; i < len(src); {
		switch c := src[i]; c {
		case ' ', '\t', '\r', '\f', '\v':
			i++
		case '\n':
			l.Newline()
			i++
		case '"', '\'':
			i = l.Add(lex.String, i, l.QuoteEnd(i))
		case '`':
			i = l.template(i)
		case '/':
			i = l.slash(i)
		case '<':
			i = l.angle(i)
		case ')', ']', '}':
			i = l.AddPunct(i)
			if l.Depth() == floor {
				return i
			}
		case '=', '+', '-', '.':
			switch next := l.At(i + 1); {
			case c == '.' && next == '.' && l.At(i+2) == '.':
				i = l.Add(lex.Punct, i, i+3)
			case c == '=' && next == '>' || c != '.' && next == c:
				i = l.Add(lex.Punct, i, i+2)
			default:
				i = l.Add(lex.Punct, i, i+1)
			}
		default:
			switch {
			case c >= 0xC0 && l.WideSpace(i) > 0:
				i += l.WideSpace(i)
			case lex.IsWord(c) || c == '$' || c == '#':
				i = l.Add(lex.Word, i, l.wordEnd(i+1))
			default:
				i = l.AddPunct(i)
			}
		}
	}
	return len(l.Src)
}

func (l *lexer) wordEnd(i int) int {
	for i = l.WordEnd(i); l.At(i) == '$'; {
		i = l.WordEnd(i + 1)
	}
	return i
}

// braces lexes the expression in the braces that open at i.
func (l *lexer) braces(i int) int {
	if l.nesting >= lex.MaxNesting {
		l.Fail(i, "it is nested too deeply")
		return len(l.Src)
	}
	l.nesting++
	floor := l.Depth()
	i = l.code(l.AddPunct(i), floor)
	l.nesting--
	return i
}

// template adds a template as one String, or as Text between its substitutions.
func (l *lexer) template(open int) int {
	kind, start := lex.String, open
	for i := open + 1; i < len(l.Src); i++ {
		switch c := l.Src[i]; {
		case c == '\\':
			i++
		case c == '`':
			return l.Add(kind, start, i+1)
		case c == '$' && l.At(i+1) == '{':
			kind, start = lex.Text, l.braces(l.Add(lex.Text, start, i+1))
			i = start - 1
		}
	}
	l.Fail(open, "the template is never closed")
	return len(l.Src)
}

// expectsOperand reports whether an expression can start after token i, which
// tells a regular expression from a division, and JSX from a comparison.
func expectsOperand(f *lex.File, i int) bool {
	switch f.Kind(i) {
	case lex.None, lex.Open:
		return true
	case lex.Word:
		switch string(f.Bytes(i)) {
		case "return", "typeof", "case", "do", "else", "in", "of", "instanceof", "new", "delete", "void", "throw", "yield", "await", "default":
			return !f.Is(i-1, ".")
		}
	case lex.Punct:
		if f.Is(i, "!") { // a prefix, or the assertion that follows a value
			return f.First(i) || f.Is(i-1, "!") || expectsOperand(f, i-1)
		}
		return !f.Is(i, "++") && !f.Is(i, "--")
	case lex.Close:
		head := f.Partner(i) - 1
		return f.Is(i, ")") && !f.Is(head-1, ".") && (f.Is(head, "if") || f.Is(head, "while") || f.Is(head, "for"))
	}
	return false
}

// startsOperand also allows for a statement that starts a line after a block.
func (l *lexer) startsOperand(i int) bool {
	last := len(l.Tokens) - 1
	return expectsOperand(l.File, last) || l.Is(last, "}") && l.At(i+1) != ' ' && bytes.IndexByte(l.Src[l.Tokens[last].End:i], '\n') >= 0
}

func (l *lexer) slash(start int) int {
	if end := l.SlashComment(start); end > start {
		return end
	}
	if l.budget > 0 && l.startsOperand(start) {
		inClass := false
		for i := start + 1; i < len(l.Src) && l.Src[i] != '\n'; i++ {
			switch c := l.Src[i]; {
			case c == '\\':
				i++
			case c == '[' || c == ']':
				inClass = c == '['
			case c == '/' && !inClass:
				return l.Add(lex.Text, start, l.WordEnd(i+1))
			}
		}
		l.spend(start, l.LineEnd(start))
	}
	return l.AddPunct(start)
}

// spend charges a wrong guess to the budget, so that hostile input cannot take quadratic time.
func (l *lexer) spend(from, to int) {
	l.budget -= to - from
	if l.budget <= 0 {
		l.Fail(from, "it is too ambiguous to read")
	}
}
