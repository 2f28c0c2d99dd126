package history

import (
	"bytes"
	"slices"
	"strings"

	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// same reports whether two contents are equal. In text it ignores the difference
// between CRLF and LF, because git may convert one to the other.
func same(a, b *workspace.Content) bool {
	if a.Same(b) || a == nil || b == nil || a.IsLink() != b.IsLink() || textdiff.Binary(a.Data) {
		return a.Same(b)
	}
	return bytes.Equal(bytes.ReplaceAll(a.Data, []byte("\r\n"), []byte("\n")), bytes.ReplaceAll(b.Data, []byte("\r\n"), []byte("\n")))
}

func executable(c *workspace.Content) bool { return c != nil && c.Mode&0o100 != 0 }

// couldBeMerge reports whether result can have come from merging ours and theirs, with
// or without conflict markers: it adds no line of its own, drops none that both
// sides kept, and keeps their order. Merging again and comparing would be
// stricter, but the outcome depends on git's version and settings.
func couldBeMerge(result, base, ours, theirs *workspace.Content) bool {
	if same(result, theirs) || same(result, ours) {
		return true
	}
	// Where only one side changed the file, there is nothing to merge.
	if result == nil || ours == nil || theirs == nil || same(ours, base) || same(theirs, base) ||
		result.IsLink() || textdiff.Binary(result.Data) {
		return false
	}
	sides := [4][]string{lines(result), lines(base), lines(ours), lines(theirs)}
	// For each line, count how often it occurs in result, base, ours and theirs.
	counts := map[string][4]int{}
	for side, all := range sides {
		for _, line := range all {
			n := counts[line]
			n[side]++
			counts[line] = n
		}
	}
	conflicted := slices.ContainsFunc(sides[0], func(line string) bool { return strings.HasPrefix(line, "<<<<<<<") })
	for line, n := range counts {
		r, b, o, t := n[0], n[1], n[2], n[3]
		fewest, most := min(o, t, o+t-b), max(o, t, o+t-b)
		if conflicted {
			most = o + t + b
		}
		conflictMarker := conflicted && isMarker(line)
		if r < fewest || r > most && !conflictMarker {
			return false
		}
	}
	// The lines that occur exactly once on every side show whether the order was kept.
	anchors := func(side int) []string {
		return slices.DeleteFunc(slices.Clone(sides[side]), func(line string) bool { return counts[line] != [4]int{1, 1, 1, 1} })
	}
	// Where the sides order their lines differently, a merge may mix the orders.
	return !slices.Equal(anchors(2), anchors(3)) || slices.Equal(anchors(0), anchors(2))
}

func lines(c *workspace.Content) []string {
	all := textdiff.Lines(c.Bytes())
	for i, line := range all {
		all[i] = strings.TrimRight(line, "\r\n")
	}
	return all
}

func isMarker(line string) bool {
	return slices.ContainsFunc([]string{"<<<<<<<", "|||||||", "=======", ">>>>>>>"}, func(mark string) bool {
		return strings.HasPrefix(line, mark)
	})
}
