package lex

import (
	"bytes"
	"sort"

	"remit/internal/source/syntax"
)

// Parse fills in the file's Sketch, and takes its strings and comments from there. The words and punctuation between
// them are the other tokens, even on a line that the grammar rejects, so only an unclosed string, comment or bracket
// is an error.
func (f *File) Parse(g syntax.Grammar, patch func([]byte) []byte) {
	var err error
	if f.Sketch, err = syntax.Sketch(g, f.Src, patch); err != nil {
		f.Fail(0, "%v", err)
		return
	}
	f.plain(f.leaves(f.Sketch, 0), len(f.Src))
}

// leaves adds the strings and comments in a part, and the code from done up to the last of them, whose end it returns.
func (f *File) leaves(p syntax.Part, done int) int {
	start, end := int(p.Start), int(p.End)
	switch p.Type {
	case "line_comment", "block_comment", "shebang":
		f.plain(done, start)
		f.Comments = append(f.Comments, Comment{start, start + len(bytes.TrimRight(f.Src[start:end], "\r\n"))})
		if p.Type == "block_comment" && !bytes.HasSuffix(f.Src[start:end], []byte("*/")) {
			f.Fail(start, "the comment is never closed")
		}
		return end
	case "string_literal", "raw_string_literal", "char_literal", "character_literal":
		f.plain(done, start)
		if n := len(p.Parts); n > 0 && p.Parts[n-1].Type == `"` && p.Parts[n-1].Start == p.Parts[n-1].End { // the parser made up the quote
			f.Fail(start, "the string is never closed")
		}
		return f.Add(String, start, end)
	}
	for _, child := range p.Parts {
		done = f.leaves(child, done)
	}
	return done
}

// plain adds the words and punctuation of a range that holds no string and no comment.
func (f *File) plain(i, end int) {
	for i < end {
		switch c := f.Src[i]; {
		case c <= ' ':
			i++
		case IsWord(c) || c == '$':
			start := i
			for i++; i < end && (IsWord(f.Src[i]) || f.Src[i] == '$'); {
				i++
			}
			f.Add(Word, start, i)
		case c == ':' && i+1 < end && f.Src[i+1] == ':':
			i = f.Add(Punct, i, i+2)
		case c == '"' || c == '/' && f.At(i+1) == '*':
			f.Fail(i, "the string or comment is never closed")
			fallthrough
		default:
			i = f.AddPunct(i)
		}
	}
}

// Between returns the tokens between two byte offsets, as Join writes them.
func (f *File) Between(start, end int32) string {
	at := func(offset int32) int {
		return sort.Search(len(f.Tokens), func(i int) bool { return f.Tokens[i].Start >= offset })
	}
	return f.Join(at(start), at(end))
}
