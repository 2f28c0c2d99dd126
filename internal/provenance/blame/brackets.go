package blame

import (
	"slices"

	"remit/internal/provenance/fingerprint"
)

// pairBrackets settles the lines that only close a bracket. Where two stand
// together, neither a diff nor a fingerprint can tell which was added, but the
// lines that opened them can.
func pairBrackets(lines []Line, prints []fingerprint.Print) {
	var open, group []int
	opener := map[int]int{}
	finishGroup := func() {
		reassign(lines, prints, group, opener)
		group = group[:0]
	}
	for i, p := range prints {
		if p != fingerprint.Blank && len(group) > 0 && prints[group[0]] != p {
			finishGroup()
		}
		for range p.Depth() {
			open = append(open, i)
		}
		if closed := -p.Depth(); closed > len(open) {
			open = open[:0]
		} else if closed > 0 {
			if opener[i], open = open[len(open)-closed], open[:len(open)-closed]; !p.HasWord() {
				group = append(group, i)
			}
		}
	}
	finishGroup()
}

// reassign deals out the authors of some like closing lines to match their openers.
func reassign(lines []Line, prints []fingerprint.Print, group []int, opener map[int]int) {
	mismatched := func(i int) bool { return lines[i].Wrote != lines[opener[i]].Wrote }
	for _, i := range group {
		k := slices.IndexFunc(group, func(k int) bool { return mismatched(k) && lines[k].Wrote == lines[opener[i]].Wrote })
		if mismatched(i) && k >= 0 {
			lines[i], lines[group[k]] = lines[group[k]], lines[i]
		}
	}
	for _, i := range group {
		// A change that wrote nothing in a block did not close it: the diff that was
		// recorded took this line for a like one nearby.
		if by := lines[i].Wrote; mismatched(i) && by != nil && by.mayBeMisaligned() && !wroteAny(by, lines[opener[i]:i], prints[opener[i]:i]) {
			lines[i].Wrote = lines[opener[i]].Wrote
		}
	}
}

// mayBeMisaligned reports whether the change's diff could have mistaken one line for
// another, which one that only supplies a missing bracket cannot.
func (c *Edit) mayBeMisaligned() bool { return c.Added > 1 }

func wroteAny(by *Edit, lines []Line, prints []fingerprint.Print) bool {
	for i, line := range lines {
		if line.Wrote == by && prints[i].HasWord() {
			return true
		}
	}
	return false
}
