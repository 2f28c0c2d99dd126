package lex

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsWord reports whether c can be part of an identifier or a number.
func IsWord(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' || c >= 0x80
}

// At returns the byte at i, or 0 past either end.
func (f *File) At(i int) byte {
	if uint(i) >= uint(len(f.Src)) {
		return 0
	}
	return f.Src[i]
}

// WordEnd returns the end of the word that continues at i.
func (f *File) WordEnd(i int) int {
	src := f.Src
	for i < len(src) && IsWord(src[i]) && (src[i] < 0xC0 || f.WideSpace(i) == 0) {
		i++
	}
	return i
}

// WideSpace returns the length of the white space outside ASCII at i, or 0.
func (f *File) WideSpace(i int) int {
	if r, size := utf8.DecodeRune(f.Src[i:]); size > 1 && (unicode.IsSpace(r) || r == '\uFEFF') {
		return size
	}
	return 0
}

// LineEnd returns the offset of the first line end from i on.
func (f *File) LineEnd(i int) int {
	if n := bytes.IndexByte(f.Src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(f.Src)
}

// LineComment records the comment from i to the end of the line, and returns its end.
func (f *File) LineComment(i int) int {
	end := i
	if f.LineEnds == "" {
		end = f.LineEnd(i)
	}
	for src := f.Src; end < len(src) && src[end] != '\n'; end++ {
		if c := src[end]; c < ' ' || c >= 0xC0 {
			if r, _ := utf8.DecodeRune(src[end:]); strings.ContainsRune(f.LineEnds, r) {
				break
			}
		}
	}
	f.Comments = append(f.Comments, Comment{i, end})
	return end
}

// SlashComment records the // or /* comment at i and returns its end, or i if there is none.
func (f *File) SlashComment(i int) int {
	switch f.At(i + 1) {
	case '/':
		return f.LineComment(i)
	case '*':
		// Stars are common inside such comments and slashes are rare.
		end := i + 2
		for {
			n := bytes.IndexByte(f.Src[end:], '/')
			if n < 0 {
				f.Fail(i, "the comment is never closed")
				end = len(f.Src)
				break
			}
			end += n + 1
			if end > i+3 && f.Src[end-2] == '*' {
				break
			}
		}
		f.newline = f.newline || bytes.IndexByte(f.Src[i:end], '\n') >= 0
		f.Comments = append(f.Comments, Comment{i, end})
		return end
	}
	return i
}

// QuoteEnd returns the end of the one-line string whose quote is at i. An unclosed string ends with its line, so that
// later lines are still lexed correctly.
func (f *File) QuoteEnd(i int) int {
	src, j := f.Src, i+1
	for ; j < len(src) && src[j] != '\n'; j++ {
		switch src[j] {
		case src[i]:
			return j + 1
		case '\\':
			j++
			if f.At(j) == '\r' {
				j++
			}
		}
	}
	f.Fail(i, "the string is never closed")
	return min(j, len(src))
}

// Unquote returns what string token i holds, with escapes left as written.
func (f *File) Unquote(i int) string {
	text := f.Bytes(i)
	if f.Kind(i) != String || len(text) < 2 {
		return ""
	}
	return string(text[1 : len(text)-1])
}

// Dotted returns the name such as a.b.c that starts at token i, and the token after it.
func (f *File) Dotted(i int) (string, int) {
	if f.Kind(i) != Word {
		return "", i
	}
	end := i + 1
	for f.Is(end, ".") && f.Kind(end+1) == Word {
		end += 2
	}
	return f.Join(i, end), end
}

// MaxNesting bounds the recursion of lexers and outlines on hostile input.
const MaxNesting = 400
