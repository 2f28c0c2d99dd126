package prefilter

import (
	"regexp/syntax"
	"unicode"
)

// maxShape is how many positions fit in the word that [shape.index] shifts.
const maxShape = 64

// A shape is a run of ASCII character classes that every match contains, such as two capitals and four digits. It serves
// a pattern that has no literal.
type shape struct {
	length int
	fits   [256]uint64 // for each byte, a bit for each position that it may have
}

// shapeOf returns the longest shape that a pattern requires, or nil.
func shapeOf(re *syntax.Regexp) *shape {
	var longest, current [][]rune
	extend := func(ranges []rune) {
		if current = append(current, ranges); len(current) > len(longest) && len(current) <= maxShape {
			longest = current
		}
	}
	var visit func(*syntax.Regexp)
	visit = func(re *syntax.Regexp) {
		switch {
		case isASCIIClass(re):
			extend(re.Rune)
		case re.Op == syntax.OpPlus && isASCIIClass(re.Sub[0]): // Its first character ends one run, and its last begins another.
			extend(re.Sub[0].Rune)
			current = nil
			extend(re.Sub[0].Rune)
		case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture:
			for _, part := range re.Sub {
				visit(part)
			}
		default:
			current = nil
		}
	}
	if visit(re.Simplify()); longest == nil {
		return nil
	}
	s := &shape{length: len(longest)}
	for position, ranges := range longest {
		for i := 0; i < len(ranges); i += 2 {
			for c := ranges[i]; c <= ranges[i+1]; c++ {
				s.fits[c] |= 1 << position
			}
		}
	}
	return s
}

func isASCIIClass(re *syntax.Regexp) bool {
	return re.Op == syntax.OpCharClass && len(re.Rune) > 0 && re.Rune[len(re.Rune)-1] <= unicode.MaxASCII
}

// index returns the offset of the last byte of the shape's first occurrence, or else the text's length. This is the
// shift-and algorithm: bit n of state says that the n+1 bytes up to here fit the start of the shape.
func (s *shape) index(text []byte) int {
	var state uint64
	whole := uint64(1) << (s.length - 1)
	for i, c := range text {
		if state = (state<<1 | 1) & s.fits[c]; state&whole != 0 {
			return i
		}
	}
	return len(text)
}
