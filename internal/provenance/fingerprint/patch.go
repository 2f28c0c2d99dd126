package fingerprint

import (
	"bytes"
	"strconv"

	"remit/internal/text/textdiff"
)

// context is the number of unchanged lines kept on each side of a change. They
// are what tells one lone } from another.
const context = 4

// Op says what a change did to a line.
type Op byte

// The ops, as they are stored.
const (
	Kept        Op = '='
	Added       Op = '+'
	Removed     Op = '-'
	Reformatted Op = '~' // The line changed, but only in ways that its fingerprint ignores.
)

// Line is one line of a patch.
type Line struct {
	Op    Op
	Print Print
}

// Changed reports whether the change added or removed the line.
func (l Line) Changed() bool { return l.Op == Added || l.Op == Removed }

// Patch holds changes that lie close together, with the unchanged lines around them.
type Patch struct {
	Start int // of its first line in the changed file, counted from 1
	Lines []Line
}

// Patches describes the hunks that turned one text into another.
func Patches(before, after []string, hunks []textdiff.Hunk) []Patch {
	var patches []Patch
	for len(hunks) > 0 {
		n := 1
		for n < len(hunks) && hunks[n].New-hunks[n-1].NewEnd <= context {
			n++
		}
		patches = append(patches, patchOf(before, after, hunks[:n]))
		hunks = hunks[n:]
	}
	return patches
}

// patchOf compares the hunks' lines again by their fingerprints, so that indenting a
// line does not count as writing it.
func patchOf(before, after []string, hunks []textdiff.Hunk) Patch {
	first, last := hunks[0], hunks[len(hunks)-1]
	old, now := ofEach(before[first.Old:last.OldEnd]), ofEach(after[first.New:last.NewEnd])
	contextStart := max(0, first.New-context)
	patch := Patch{Start: contextStart + 1}
	add := func(op Op, prints ...Print) {
		for _, p := range prints {
			patch.Lines = append(patch.Lines, Line{op, p})
		}
	}
	at := 0
	keepUntil := func(end int) {
		for ; at < end; at++ {
			for hunks[0].NewEnd <= first.New+at && len(hunks) > 1 {
				hunks = hunks[1:]
			}
			if hunks[0].New <= first.New+at {
				add(Reformatted, now[at])
			} else {
				add(Kept, now[at])
			}
		}
	}
	add(Kept, ofEach(after[contextStart:first.New])...)
	for _, h := range compare(old, now) {
		keepUntil(h.New)
		add(Removed, old[h.Old:h.OldEnd]...)
		add(Added, now[h.New:h.NewEnd]...)
		at = h.NewEnd
	}
	keepUntil(len(now))
	add(Kept, ofEach(after[last.NewEnd:min(len(after), last.NewEnd+context)])...)
	return patch
}

func compare(old, now []Print) []textdiff.Hunk {
	if len(old) == 0 || len(now) == 0 {
		return []textdiff.Hunk{{OldEnd: len(old), NewEnd: len(now)}}
	}
	keys := make([]string, 0, len(old)+len(now))
	for _, side := range [][]Print{old, now} {
		for _, p := range side {
			keys = append(keys, string(p.appendTo(nil)))
		}
	}
	return textdiff.Compare(keys[:len(old)], keys[len(old):])
}

// String returns the stored form: the start, then each line's op and print,
// with spaces between. A blank line is its op alone.
func (p Patch) String() string {
	text := strconv.AppendInt(make([]byte, 0, 8+len(p.Lines)*(encodedSize+2)), int64(p.Start), 10)
	for _, line := range p.Lines {
		text = line.Print.appendTo(append(text, ' ', byte(line.Op)))
	}
	return string(text)
}

// Parse replaces the patch with the one in a stored form, and reports whether
// that is well formed. It reuses the patch's memory.
func (p *Patch) Parse(text []byte) bool {
	start, text, _ := bytes.Cut(text, []byte(" "))
	number, err := strconv.Atoi(string(start))
	p.Start = number
	p.Lines = p.Lines[:0]
	for len(text) > 0 {
		op := Op(text[0])
		end := min(len(text), 1+encodedSize)
		if len(text) > 1 && text[1] == ' ' {
			end = 1
		}
		print, ok := decode(text[1:end])
		knownOp := op == Kept || op == Added || op == Removed || op == Reformatted
		separated := end == len(text) || text[end] == ' '
		if !ok || !knownOp || !separated {
			return false
		}
		p.Lines = append(p.Lines, Line{op, print})
		text = text[min(len(text), end+1):]
	}
	return err == nil && number > 0
}
