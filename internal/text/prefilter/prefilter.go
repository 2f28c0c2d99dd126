// Package prefilter finds the lines of a text that a regular expression could match, by
// looking for the literals, or else the [shape], that every match must contain. Package regexp does that only
// for a literal at the start of a pattern, and is otherwise some fifty times slower.
package prefilter

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLiterals is how many searches of a text are still quicker than the pattern.
const maxLiterals = 16

// Filter holds literals of which every match contains one. The zero Filter passes every line.
type Filter struct {
	literals [][]byte
	fold     bool // the literals are in lower case, and the text must be put in it
	shape    *shape
}

// For returns the filter of a pattern.
func For(pattern *regexp.Regexp) Filter {
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return Filter{}
	}
	f := required(tree)
	if f.literals == nil {
		f.shape = shapeOf(tree)
	}
	if f.fold {
		for i, literal := range f.literals {
			f.literals[i] = lower(literal)
		}
	}
	return f
}

func required(re *syntax.Regexp) (f Filter) {
	switch {
	case re.Op == syntax.OpLiteral:
		return ofLiteral(string(re.Rune), re.Flags&syntax.FoldCase != 0)
	case re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		return required(re.Sub[0])
	case re.Op == syntax.OpConcat:
		for _, part := range re.Sub {
			if other := required(part); other.shortest() > f.shortest() {
				f = other
			}
		}
	case re.Op == syntax.OpAlternate:
		for _, choice := range re.Sub {
			other := required(choice)
			f.literals, f.fold = append(f.literals, other.literals...), f.fold || other.fold
			if other.literals == nil || len(f.literals) > maxLiterals {
				return Filter{}
			}
		}
	}
	return f
}

// ofLiteral takes the longest part of a literal that a search of bytes is sure to find.
// U+FFFD matches any invalid byte, and letters such as K have a case outside ASCII.
func ofLiteral(literal string, fold bool) Filter {
	parts := strings.FieldsFunc(literal, func(r rune) bool {
		other := unicode.SimpleFold(r)
		return r == utf8.RuneError || fold && other != r && max(r, other, unicode.SimpleFold(other)) > unicode.MaxASCII
	})
	if len(parts) == 0 {
		return Filter{}
	}
	longest := slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })
	return Filter{literals: [][]byte{[]byte(longest)}, fold: fold}
}

func (f Filter) shortest() int {
	if f.literals == nil {
		return 0
	}
	return len(slices.MinFunc(f.literals, func(a, b []byte) int { return len(a) - len(b) }))
}

// lower returns a copy of a text with its ASCII letters in lower case, so offsets are kept.
func lower(text []byte) []byte {
	lowered := make([]byte, len(text))
	for i, c := range text {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		lowered[i] = c
	}
	return lowered
}

// Lines yields each line that could match, without its line end, and its number from 1.
func (f Filter) Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		searched := text
		if f.fold {
			searched = lower(text)
		}
		next := slices.Repeat([]int{-1}, len(f.literals))
		for number, from := 1, 0; from < len(text); number++ {
			at := f.find(searched, from, next)
			if at == len(text) {
				return
			}
			start := from + bytes.LastIndexByte(text[from:at], '\n') + 1
			number += bytes.Count(text[from:start], []byte("\n"))
			line, _, ended := bytes.Cut(text[start:], []byte("\n"))
			if from = start + len(line) + 1; ended {
				line = bytes.TrimSuffix(line, []byte("\r"))
			}
			if !yield(number, line) {
				return
			}
		}
	}
}

// find returns the offset of the first literal at or after from, or else the text's length.
// next remembers where each literal occurs, so that no part of the text is searched twice.
func (f Filter) find(text []byte, from int, next []int) int {
	if f.shape != nil {
		return from + f.shape.index(text[from:])
	} else if f.literals == nil {
		return from
	}
	for i, literal := range f.literals {
		if next[i] < from {
			next[i] = len(text)
			if at := bytes.Index(text[from:], literal); at >= 0 {
				next[i] = from + at
			}
		}
	}
	return slices.Min(next)
}
