package blame

import (
	"slices"

	"remit/internal/provenance/fingerprint"
)

// pairBrackets corrects the authors of lines that only close a bracket. Where two such
// lines are adjacent, neither a diff nor a fingerprint can tell which one was added,
// but the lines that opened the brackets can.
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
			opener[i] = open[len(open)-closed]
			open = open[:len(open)-closed]
			if !p.HasWord() {
				group = append(group, i)
			}
		}
	}
	finishGroup()
}

// reassign swaps the authors within a group of identical closing lines, so that each
// has the author of its opening line.
func reassign(lines []Line, prints []fingerprint.Print, group []int, opener map[int]int) {
	mismatched := func(i int) bool { return lines[i].Wrote != lines[opener[i]].Wrote }
	for _, i := range group {
		k := slices.IndexFunc(group, func(k int) bool { return mismatched(k) && lines[k].Wrote == lines[opener[i]].Wrote })
		if mismatched(i) && k >= 0 {
			lines[i], lines[group[k]] = lines[group[k]], lines[i]
		}
	}
	for _, i := range group {
		// A change that wrote nothing in a block did not close it. Its recorded diff mistook
		// this line for an identical one nearby.
		if by := lines[i].Wrote; mismatched(i) && by != nil && by.mayBeMisaligned() && !wroteAny(by, lines[opener[i]:i], prints[opener[i]:i]) {
			lines[i].Wrote = lines[opener[i]].Wrote
		}
	}
}

// mayBeMisaligned reports whether the edit's diff could have mistaken one line for
// another. An edit that adds only one line, such as a missing bracket, cannot have.
func (c *Edit) mayBeMisaligned() bool { return c.Added > 1 }

func wroteAny(by *Edit, lines []Line, prints []fingerprint.Print) bool {
	for i, line := range lines {
		if line.Wrote == by && prints[i].HasWord() {
			return true
		}
	}
	return false
}
