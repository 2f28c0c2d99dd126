// Package lex holds what the languages' lexers share: a list of tokens with
// their brackets paired, which is enough to find imports and declarations at a
// small fraction of the cost of parsing.
package lex

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"remit/internal/source/syntax"
)

// Kind is the class of a token.
type Kind uint8

// The classes of token. None is what lies beyond either end of a file.
const (
	None   Kind = iota
	Word        // an identifier, keyword or number
	String      // a literal with its quotes
	Text        // other inert text: a regular expression, or a piece of a template or of JSX
	Punct       // one byte, or an operator that a lexer keeps whole
	Open
	Close
)

// Token is a piece of source. Comments and white space are not tokens.
type Token struct {
	Start, End int32
	partner    int32 // of a bracket; an unclosed one reaches to the end
	Kind       Kind
	First      bool // first on its line
}

// Comment is the byte range of a comment.
type Comment struct{ Start, End int }

// File is a lexed source file. Its methods accept any token index.
type File struct {
	Path     string
	Src      []byte
	Tokens   []Token
	Comments []Comment
	// Sketch is the tree from which the tokens come, in a language that has a grammar and no lexer.
	Sketch syntax.Part

	// LineEnds holds the characters that, besides a line feed, end a comment.
	LineEnds string

	// Error is the first lexical error found.
	Error     string
	ErrorLine int

	open         []int32
	newline      bool
	offset, line int // the last position whose line was asked for
}

var pool = sync.Pool{New: func() any { return new(File) }}

// New returns an empty token list for src. Release it after use.
func New(path string, src []byte) *File {
	f := pool.Get().(*File)
	*f = File{Path: path, Src: src, Tokens: f.Tokens[:0], Comments: f.Comments[:0], open: f.open[:0], newline: true, line: 1}
	if f.Tokens == nil {
		f.Tokens = make([]Token, 0, len(src)/6)
	}
	return f
}

// Release lets another file use the memory.
func (f *File) Release() {
	f.Src, f.Sketch = nil, syntax.Part{}
	pool.Put(f)
}

// Add appends a token and returns its end.
func (f *File) Add(kind Kind, start, end int) int {
	f.Tokens = append(f.Tokens, Token{Start: int32(start), End: int32(end), Kind: kind, First: f.newline})
	f.newline = false
	return end
}

// Newline notes that the next token starts a line.
func (f *File) Newline() { f.newline = true }

// Depth returns the number of brackets that are open.
func (f *File) Depth() int { return len(f.open) }

// Fail records a lexical error at a byte offset.
func (f *File) Fail(offset int, format string, args ...any) {
	if f.Error == "" {
		f.Error, f.ErrorLine = fmt.Sprintf(format, args...), f.LineAt(offset)
	}
}

// AddPunct appends the byte at i, pairing brackets, and returns i+1.
func (f *File) AddPunct(i int) int {
	switch c := f.Src[i]; c {
	case '(', '[', '{':
		f.open = append(f.open, int32(len(f.Tokens)))
		return f.Add(Open, i, i+1)
	case ')', ']', '}':
		if len(f.open) == 0 {
			f.Fail(i, "%q closes nothing", c)
			break
		}
		at := f.open[len(f.open)-1]
		f.open = f.open[:len(f.open)-1]
		if opener := f.Src[f.Tokens[at].Start]; c != opener+1 && c != opener+2 {
			f.Fail(i, "%q does not close the %q before it", c, opener)
		}
		f.Tokens[at].partner = int32(len(f.Tokens))
		f.Add(Close, i, i+1)
		f.Tokens[len(f.Tokens)-1].partner = at
		return i + 1
	}
	return f.Add(Punct, i, i+1)
}

// Finish ends lexing, and reports brackets left open.
func (f *File) Finish() {
	for _, at := range f.open {
		if f.Tokens[at].partner == 0 {
			f.Tokens[at].partner = int32(len(f.Tokens))
		}
	}
	if n := len(f.open); n > 0 {
		start := int(f.Tokens[f.open[n-1]].Start)
		f.Fail(start, "%q is never closed", f.Src[start])
	}
}

// Mark is a point in lexing to which a lexer can return.
type Mark struct {
	tokens, comments, open int
	newline                bool
	err                    string
}

// Mark returns the current point.
func (f *File) Mark() Mark {
	return Mark{len(f.Tokens), len(f.Comments), len(f.open), f.newline, f.Error}
}

// Rewind discards what was lexed since the mark. No bracket opened before the mark may have been closed since.
func (f *File) Rewind(m Mark) {
	f.Tokens, f.Comments, f.open = f.Tokens[:m.tokens], f.Comments[:m.comments], f.open[:m.open]
	f.newline, f.Error = m.newline, m.err
}

// Kind returns the class of token i.
func (f *File) Kind(i int) Kind {
	if uint(i) >= uint(len(f.Tokens)) {
		return None
	}
	return f.Tokens[i].Kind
}

// Bytes returns the source of token i.
func (f *File) Bytes(i int) []byte {
	if uint(i) >= uint(len(f.Tokens)) {
		return nil
	}
	return f.Src[f.Tokens[i].Start:f.Tokens[i].End]
}

// Text returns a copy of the source of token i.
func (f *File) Text(i int) string { return string(f.Bytes(i)) }

// Is reports whether token i is the given word or punctuation.
func (f *File) Is(i int, text string) bool {
	return string(f.Bytes(i)) == text && f.Kind(i) != Text
}

// First reports whether token i starts a line, or lies past the end.
func (f *File) First(i int) bool { return uint(i) >= uint(len(f.Tokens)) || f.Tokens[i].First }

// Partner returns the bracket that pairs with token i, or i if it is none.
func (f *File) Partner(i int) int {
	if kind := f.Kind(i); kind == Open || kind == Close {
		return int(f.Tokens[i].partner)
	}
	return i
}

// Next returns the token after i, or after all that i encloses.
func (f *File) Next(i int) int { return max(i, f.Partner(i)) + 1 }

// Line returns the line of token i.
func (f *File) Line(i int) int {
	if len(f.Tokens) == 0 {
		return 1
	}
	return f.LineAt(int(f.Tokens[min(i, len(f.Tokens)-1)].Start))
}

// LineAt returns the line of a byte offset. It is cheap near the last one asked for.
func (f *File) LineAt(offset int) int {
	if offset >= f.offset {
		f.line += bytes.Count(f.Src[f.offset:offset], []byte{'\n'})
	} else {
		f.line -= bytes.Count(f.Src[offset:f.offset], []byte{'\n'})
	}
	f.offset = offset
	return f.line
}

// Join returns the tokens in the range [from, to) in a form that a formatter does not change: spaces are normalised,
// strings take double quotes, and a separator before a closing bracket is dropped.
func (f *File) Join(from, to int) string {
	to = min(to, len(f.Tokens))
	if from >= to {
		return ""
	}
	var b strings.Builder
	b.Grow(min(int(f.Tokens[to-1].End-f.Tokens[from].Start), 256))
	var spaced, wordy bool
	for i := from; i < to; i++ {
		kind, text := f.Tokens[i].Kind, f.Bytes(i)
		separator := kind == Punct && (text[0] == ',' || text[0] == ';')
		if separator && (i+1 == to || f.Kind(i+1) == Close) {
			continue
		}
		if spaced || wordy && (kind == Word || kind == String) {
			b.WriteByte(' ')
		}
		if kind == String && len(text) > 1 && text[0] == '\'' {
			b.WriteString(`"` + string(text[1:len(text)-1]) + `"`)
		} else {
			b.Write(text)
		}
		spaced = separator || kind == Punct && text[0] == ':'
		wordy = kind == Word || kind == String || kind == Close && text[0] != ']'
	}
	return b.String()
}
