// Package textdiff compares, edits and merges text by lines, keeping every byte
// that it was not asked to change.
package textdiff

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Hunk says that lines [Old, OldEnd) became lines [New, NewEnd), counted from 0.
type Hunk struct{ Old, OldEnd, New, NewEnd int }

// Lines splits text after each line feed.
func Lines(text []byte) []string {
	return slices.AppendSeq(make([]string, 0, bytes.Count(text, []byte("\n"))+1), strings.Lines(string(text)))
}

// Binary reports whether content is binary, by the same test as git.
func Binary(data []byte) bool { return bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 }

// Compare returns the hunks, in order, that turn one list of lines into another.
//
// The lcs package stops being exact after about fifty edits, which would attribute untouched lines to an agent. So
// lines that occur once on each side are paired first, and lcs sees only the gaps between them.
func Compare(before, after []string) []Hunk {
	all := trim(before, after, Hunk{0, len(before), 0, len(after)})
	ids := make(map[string]rune, all.NewEnd-all.New)
	intern := func(lines []string) []rune {
		out := make([]rune, len(lines))
		for i, line := range lines {
			id, known := ids[line]
			if !known {
				id = rune(len(ids))
				ids[line] = id
			}
			out[i] = id
		}
		return out
	}
	a, b := intern(before[all.Old:all.OldEnd]), intern(after[all.New:all.NewEnd])
	var hunks []Hunk
	var from pair
	for _, to := range append(anchors(a, b, len(ids)), pair{len(a), len(b)}) {
		gap := trim(a, b, Hunk{from.a, to.a, from.b, to.b})
		from = pair{to.a + 1, to.b + 1}
		for _, d := range differences(a[gap.Old:gap.OldEnd], b[gap.New:gap.NewEnd]) {
			old, now := all.Old+gap.Old, all.New+gap.New
			hunks = append(hunks, Hunk{old + d.Start, old + d.End, now + d.ReplStart, now + d.ReplEnd})
		}
	}
	return hunks
}

// differences compares a gap, skipping the search for the most common, trivial ones.
func differences(a, b []rune) []lcs.Diff {
	switch {
	case len(a)+len(b) == 0:
		return nil
	case len(a)*len(b) <= 1:
		return []lcs.Diff{{End: len(a), ReplEnd: len(b)}}
	}
	return lcs.DiffRunes(a, b)
}

// trim shrinks a hunk by the common prefix and suffix of its two sides.
func trim[T comparable](a, b []T, h Hunk) Hunk {
	for h.Old < h.OldEnd && h.New < h.NewEnd && a[h.Old] == b[h.New] {
		h.Old, h.New = h.Old+1, h.New+1
	}
	for h.Old < h.OldEnd && h.New < h.NewEnd && a[h.OldEnd-1] == b[h.NewEnd-1] {
		h.OldEnd, h.NewEnd = h.OldEnd-1, h.NewEnd-1
	}
	return h
}

type pair struct{ a, b int }

// anchors returns the longest run, in order on both sides, of the lines that
// occur exactly once on each.
func anchors(a, b []rune, distinct int) []pair {
	seen := make([]struct{ inA, inB, at int }, distinct)
	for _, id := range a {
		seen[id].inA++
	}
	for i, id := range b {
		seen[id].inB++
		seen[id].at = i
	}
	type link struct {
		pair
		previous *link
	}
	links := make([]link, len(a))
	var ends []*link // ends[n] ends the best run of n+1 lines
	for i, id := range a {
		if seen[id].inA != 1 || seen[id].inB != 1 {
			continue
		}
		next := &links[i]
		next.pair = pair{i, seen[id].at}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].b > next.b })
		if n > 0 {
			next.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = next
	}
	run := make([]pair, len(ends))
	if n := len(ends) - 1; n >= 0 {
		for l := ends[n]; l != nil; l, n = l.previous, n-1 {
			run[n] = l.pair
		}
	}
	return run
}

// Unified renders a change as a unified diff without file headers. Past limit
// bytes it stops, and says so.
func Unified(before, after []byte, limit int) string {
	const context, longestLine = 2, 400
	if Binary(before) || Binary(after) {
		return fmt.Sprintf("binary content: %d bytes became %d\n", len(before), len(after))
	}
	a, b := Lines(before), Lines(after)
	var out strings.Builder
	omitted := 0
	write := func(mark string, lines ...string) {
		for _, line := range lines {
			if out.Len() > limit {
				omitted++
				continue
			}
			line = strings.TrimRight(line, "\r\n")
			if len(line) > longestLine && len(line) > limit-out.Len() {
				line = strings.ToValidUTF8(line[:longestLine], "") + fmt.Sprintf("… (%d more bytes)", len(line)-longestLine)
			}
			out.WriteString(mark + line + "\n")
		}
	}
	for hunks := Compare(a, b); len(hunks) > 0; {
		n := 1
		for n < len(hunks) && hunks[n].Old-hunks[n-1].OldEnd <= 2*context {
			n++
		}
		first, last := hunks[0], hunks[n-1]
		lead, tail := min(context, first.Old), min(context, len(a)-last.OldEnd)
		write("", fmt.Sprintf("@@ -%s +%s @@", span(first.Old-lead, last.OldEnd+tail), span(first.New-lead, last.NewEnd+tail)))
		at := first.Old - lead
		for _, h := range hunks[:n] {
			write(" ", a[at:h.Old]...)
			write("-", a[h.Old:h.OldEnd]...)
			write("+", b[h.New:h.NewEnd]...)
			at = h.OldEnd
		}
		write(" ", a[at:at+tail]...)
		hunks = hunks[n:]
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "… %d more lines of diff\n", omitted)
	}
	return out.String()
}

func span(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
