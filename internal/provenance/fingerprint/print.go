// Package fingerprint lets a record say which lines changed without containing their
// text. A [Print] is the fingerprint of one line, and a [Patch] is a diff's hunk made
// of fingerprints.
package fingerprint

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Print is a 48-bit fingerprint of a line. It ignores what formatters change: white
// space, commas, semicolons and the style of quotes. From the highest bit down, it
// holds a polynomial hash (32 bits), the length (12), whether there is a letter or a
// digit (1), and the number of brackets opened minus those closed (3).
//
// The hash is polynomial so that the print of two joined lines follows from
// their own, which is how a line is recognised after it has been wrapped.
type Print uint64

// Blank is the print of a line with nothing in it.
const Blank Print = 0

const (
	modulus   = 1<<32 - 5
	radix     = 2654435761
	maxLength = 1<<12 - 1
	wordBit   = 1 << 3

	encodedSize = 8
)

// Of returns a line's print.
func Of(line string) Print {
	var hash uint64
	var length, depth int
	var word Print
	for i := 0; i < len(line); {
		r, size := rune(line[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(line[i:])
			if size == 1 { // The byte is not UTF-8, so take it as a letter in another encoding.
				r = rune(line[i]) + 0x100
			}
		}
		i += size
		switch r {
		case ' ', '\t', '\r', '\n', '\f', '\v', ',', ';', '\uFEFF':
			continue
		case '\'':
			r = '"'
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		default:
			if word == 0 && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
				word = wordBit
			}
		}
		hash = (hash + uint64(r) + 1) % modulus * radix % modulus
		length++
	}
	return Print(hash)<<16 | Print(min(length, maxLength))<<4 | word | Print(min(max(depth, -4), 3)&7)
}

// ofEach returns the prints of some lines.
func ofEach(lines []string) []Print {
	prints := make([]Print, len(lines))
	for i, line := range lines {
		prints[i] = Of(line)
	}
	return prints
}

// OfText returns the print of each line of a text.
func OfText(text []byte) []Print {
	var prints []Print
	for line := range strings.Lines(string(text)) {
		prints = append(prints, Of(line))
	}
	return prints
}

// Len returns the number of characters in the line, apart from those that a
// fingerprint ignores.
func (p Print) Len() int { return int(p >> 4 & maxLength) }

// HasWord reports whether the line has a letter or a digit. A lone } has none.
func (p Print) HasWord() bool { return p&wordBit != 0 }

// Depth is the number of brackets that the line leaves open, or closes if negative.
func (p Print) Depth() int { return int(int8(p<<5) >> 5) }

// Hash returns well-mixed bits of the print.
func (p Print) Hash() uint32 { return uint32(p >> 16) }

// SameText reports whether two runs of lines differ only in where they break.
func SameText(a, b []Print) bool {
	var excess int
	for _, p := range a {
		excess += p.Len()
	}
	for _, p := range b {
		excess -= p.Len()
	}
	return excess == 0 && joinedHash(a) == joinedHash(b)
}

func joinedHash(prints []Print) (hash uint64) {
	for _, p := range prints {
		for power, n := uint64(radix), p.Len(); n > 0; power, n = power*power%modulus, n>>1 {
			if n&1 == 1 {
				hash = hash * power % modulus
			}
		}
		hash = (hash + uint64(p.Hash())) % modulus
	}
	return hash
}

func (p Print) appendTo(text []byte) []byte {
	if p == Blank {
		return text
	}
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], uint64(p))
	return base64.RawURLEncoding.AppendEncode(text, raw[2:])
}

func decode(text []byte) (Print, bool) {
	if len(text) != encodedSize {
		return Blank, len(text) == 0
	}
	var raw [10]byte // the decoder's fast path wants room to spare
	n, err := base64.RawURLEncoding.Decode(raw[2:], text)
	return Print(binary.BigEndian.Uint64(raw[:])), err == nil && n == 6
}
