package blame

import (
	"slices"

	"remit/internal/provenance/fingerprint"
)

// These limits say how far from a matched line its neighbours are looked for.
const (
	maxMissing  = 24 // wanted lines that may have been deleted
	maxInserted = 80 // other lines that may have come between
)

// grow matches the lines that are not distinctive by themselves, by their position
// next to lines that are already matched. It goes forward first, because a closing
// bracket belongs with the lines above it.
func (p *placement) grow() {
	for _, acrossGaps := range []bool{false, true} {
		for j := 1; j < len(p.want); j++ {
			for p.found(j-1) && !p.found(j) && p.extend(j, p.placed[j-1].atEnd, forward, acrossGaps) {
			}
		}
		for j := len(p.want) - 1; j > 0; j-- {
			for p.found(j) && !p.found(j-1) && p.extend(j, p.placed[j].at, backward, acrossGaps) {
			}
		}
	}
}

// extend matches the best run that starts at a position, or near it if acrossGaps is
// set. It reports whether there was one.
func (p *placement) extend(j, i, direction int, acrossGaps bool) bool {
	pairs := p.walk(j, i, direction)
	if len(pairs) == 0 && (acrossGaps || direction == forward && !p.want[j].HasWord()) {
		pairs = p.nearest(j, i, direction, acrossGaps)
	}
	p.take(pairs...)
	return len(pairs) > 0
}

// A level tracks the nesting of brackets over a stretch of lines.
type level struct{ lines, depth, lowest int }

func (l *level) pass(p fingerprint.Print, direction int) {
	if p != fingerprint.Blank {
		l.lines++
		l.depth += direction * p.Depth()
		l.lowest = min(l.lowest, l.depth)
	}
}

// nearest returns the best run beyond some inserted lines or, with acrossGaps, beyond
// some deleted or rewritten ones. A run with little weight must be at the same depth
// of nesting as before, so that the closing bracket of a person's block is not
// attributed to the agent.
func (p *placement) nearest(fromJ, fromI, direction int, acrossGaps bool) (best []pair) {
	var bestScore float64
	var missing level
	for j := fromJ; p.open(ahead(j, direction)) && missing.lines <= maxMissing && (acrossGaps || missing.lines == 0); j += direction {
		wanted := p.want[ahead(j, direction)]
		var inserted level
		for i := fromI; wanted != fingerprint.Blank && p.free(ahead(i, direction)) && inserted.lines <= maxInserted; i += direction {
			present := p.prints[ahead(i, direction)]
			if present == boundary {
				break
			}
			if present == wanted {
				pairs := p.walk(j, i, direction)
				var gain float64
				for _, each := range pairs {
					gain += weight(p.want[each.want])
				}
				nested := missing.depth == inserted.depth && missing.lowest == inserted.lowest
				near := inserted.lines <= missing.lines+2 && slices.ContainsFunc(pairs, func(each pair) bool { return p.want[each.want].HasWord() })
				score := gain - float64(max(inserted.lines-missing.lines, missing.lines-inserted.lines))/2 - float64(inserted.lines)/8
				acceptable := nested || acrossGaps && (near || gain >= enoughAnywhere)
				if acceptable && (best == nil || score > bestScore) {
					best, bestScore = pairs, score
				}
			}
			inserted.pass(present, direction)
		}
		missing.pass(wanted, direction)
	}
	return best
}

// anchored reports whether a wanted line of only punctuation is still next to lines
// from the same patch: the line before it, the one before that, or the one that opened
// its bracket.
func (p *placement) anchored(j int) bool {
	missing := 0
	depth := p.want[j].Depth()
	for k := j - 1; k >= 0; k-- {
		if p.want[k] == fingerprint.Blank {
			continue
		}
		opens := depth < 0 && depth+p.want[k].Depth() >= 0
		depth += p.want[k].Depth()
		switch {
		case p.found(k) && (missing == 0 || opens || missing == 1 && (depth < 0 || p.want[j].Depth() >= 0)):
			return true
		case missing > 0 && depth >= 0:
			return false
		}
		missing++
	}
	return missing == 0 || missing == 1 && slices.ContainsFunc(p.placed[j+1:], func(each pair) bool { return each != pair{} })
}

// dropCoincidences discards matches in other files that cover only a small part of the
// lines missing from the changed file. That block went elsewhere or was deleted, and
// the matches are common lines that it happened to contain.
func (p *placement) dropCoincidences() {
	for from := 0; from < len(p.want); from++ {
		to := from
		for to < len(p.want) && (!p.found(to) || p.inOtherFile(p.placed[to].at)) {
			to++
		}
		_, lost := p.weigh(from, to)
		for first := from; first < to; first++ {
			if !p.found(first) {
				continue
			}
			end := p.blockEnd(first, to)
			if matched, holes := p.weigh(first, end); 2*matched < holes || matched < min(lost, enoughDespiteMissing) {
				clear(p.placed[first:end])
			}
			first = end - 1
		}
		from = to
	}
}

// blockEnd returns the end of the wanted lines that were found together with the first.
func (p *placement) blockEnd(first, limit int) int {
	last := first
	for j := first + 1; j < limit && j-last <= maxMissing; j++ {
		if !p.found(j) {
			continue
		}
		previous, next := p.placed[last].at, p.placed[j].at
		if next < previous || next-previous > maxInserted || p.cells[next].file != p.cells[previous].file {
			break
		}
		last = j
	}
	return last + 1
}

func (p *placement) weigh(from, to int) (found, missing float64) {
	for j := from; j < to; j++ {
		if p.found(j) {
			found += weight(p.want[j])
		} else {
			missing += weight(p.want[j])
		}
	}
	return found, missing
}
