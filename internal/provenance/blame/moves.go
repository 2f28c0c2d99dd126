package blame

import (
	"slices"

	"remit/internal/provenance/fingerprint"
)

// linkWrapped links each line of a rewrapped text to the earlier line in which its
// first character was.
func linkWrapped(added, removed []*cell) {
	offset := 0
	for _, each := range added {
		for len(removed) > 1 && offset >= removed[0].print.Len() {
			offset -= removed[0].print.Len()
			removed = removed[1:]
		}
		each.was = removed[0]
		offset += each.print.Len()
	}
}

// movedBlock is the least [weight] at which a block counts as moved by an agent,
// rather than written again.
const movedBlock = 60

// linkMoves links each block that a change added to an identical block that was
// removed by the same change, or by another in the same piece of work.
func (d *document) linkMoves() {
	sources := map[fingerprint.Print][][]*cell{}
	for _, removed := range d.removals {
		removed = withoutBlanks(removed)
		for i, each := range removed {
			if each.print.HasWord() && len(sources[each.print]) < maxSeeds {
				sources[each.print] = append(sources[each.print], removed[i:])
			}
		}
	}
	used := map[*cell]bool{}
	for _, added := range d.additions {
		for added = withoutBlanks(added); len(added) > 0; {
			var best []*cell
			for _, source := range sources[added[0].print] {
				if n := movedLines(added, source, used); n > len(best) {
					best = source[:n]
				}
			}
			for i, source := range best {
				added[i].was = source
				used[source] = true
			}
			added = added[max(1, len(best)):]
		}
	}
}

// movedLines returns how many lines at the start of added came from source.
func movedLines(added, source []*cell, used map[*cell]bool) (n int) {
	by := added[0].wrote
	if !by.sameWork(source[0].removed) {
		return 0
	}
	var sum float64
	for ; n < min(len(added), len(source)) && added[n].print == source[n].print && added[n].was == nil && !used[source[n]]; n++ {
		if older := source[n].wrote; older != nil && oldestFirst(older, by) >= 0 {
			break
		}
		sum += weight(added[n].print)
	}
	if sum < movedBlock && !by.reverts() {
		return 0
	}
	return n
}

func withoutBlanks(cells []*cell) []*cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c *cell) bool { return c.print == fingerprint.Blank })
}
