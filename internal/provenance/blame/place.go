package blame

import (
	"cmp"
	"slices"

	"remit/internal/provenance/fingerprint"
)

// These thresholds say how much evidence is needed before lines of the document count
// as the lines in a record. Evidence is the lines' [weight], each divided by the
// number of places where the line occurs.
const (
	enoughAnywhere       = 40  // anywhere in the file that was changed
	enoughIfNotReplaced  = 14  // in that file, if no other lines have taken their place
	enoughInOtherFile    = 27  // in another file
	enoughDespiteMissing = 100 // in another file, even if most of the patch is missing

	maxRare    = 4   // places in which a line may occur and still be rare
	maxSeeds   = 256 // pairings of one repeated line that are worth trying
	maxWrapped = 48  // lines into which a formatter may break one
)

// weight says how distinctive a line is. Longer lines weigh more, and punctuation very
// little.
func weight(p fingerprint.Print) float64 {
	switch {
	case p.HasWord():
		return float64(4 + min(p.Len(), 36))
	case p == fingerprint.Blank:
		return 0
	}
	return 1
}

// A pair matches a range of wanted lines with a range of the document's lines. Each
// range is one line, unless the text was rewrapped.
type pair struct{ want, wantEnd, at, atEnd int }

// A run is pairs that follow each other on both sides.
type run struct {
	pairs    []pair
	rank     float64
	distance int // its distance from where the record says it was
}

// occurrences says how often a line is wanted, and where the document has it.
type occurrences struct {
	wanted int
	at     []int
}

// placement finds where the lines that a patch left behind are now.
type placement struct {
	*document
	want   []fingerprint.Print
	start  int // the index at which they were
	occurs map[fingerprint.Print]*occurrences
	placed []pair // for each wanted line; the zero pair if it is gone
	taken  map[int]bool
}

func (d *document) place(want []fingerprint.Print, start int) *placement {
	p := &placement{document: d, want: want, start: start, placed: make([]pair, len(want)), taken: make(map[int]bool, len(want))}
	p.findOccurrences()
	runs := p.runs()
	for _, least := range []float64{enoughAnywhere, enoughIfNotReplaced} {
		before := len(p.taken)
		for _, r := range runs {
			if pairs := p.core(r.pairs); len(pairs) > 0 && p.hasEnoughEvidence(pairs, least) {
				p.take(pairs...)
			}
		}
		if len(p.taken) > before {
			p.grow()
		}
	}
	if len(p.taken) == 0 && len(runs) > 0 && p.coversMost(runs[0].pairs) {
		p.take(runs[0].pairs...)
		p.grow()
	}
	p.dropCoincidences()
	return p
}

func (p *placement) findOccurrences() {
	p.occurs = make(map[fingerprint.Print]*occurrences, len(p.want))
	var filter bloomFilter
	for _, print := range p.want {
		if p.occurs[print] == nil {
			p.occurs[print] = &occurrences{}
		}
		p.occurs[print].wanted++
		if print != fingerprint.Blank {
			filter.add(print)
		}
	}
	for i, print := range p.prints {
		if filter.has(print) && print != fingerprint.Blank {
			if o := p.occurs[print]; o != nil {
				o.at = append(o.at, i)
			}
		}
	}
}

// runs returns the stretches that match, the likeliest first.
func (p *placement) runs() []run {
	explained := make([]bool, len(p.want))
	var runs []run
	seen := map[[2]int]bool{}
	try := func(j, i int) {
		if seen[[2]int{j, i}] {
			return
		}
		pairs := p.walk(j, i, backward)
		slices.Reverse(pairs)
		if pairs = append(pairs, p.walk(j, i, forward)...); len(pairs) == 0 {
			return
		}
		for _, each := range pairs {
			seen[[2]int{each.want, each.at}] = true
		}
		r := run{pairs: pairs, rank: p.evidence(pairs), distance: max(i-j-p.start, j+p.start-i)}
		if p.inOtherFile(i) { // Prefer the changed file: lines that are still there were copied, not moved.
			r.rank *= 0.6
		}
		for _, each := range pairs {
			explained[each.want] = explained[each.want] || r.rank >= enoughAnywhere
		}
		runs = append(runs, r)
	}
	// Try rare lines first. A common line that their runs explain need not be tried at
	// each place where it occurs.
	for _, rare := range []bool{true, false} {
		for j, print := range p.want {
			o := p.occurs[print]
			isRare := len(o.at) <= maxRare
			switch {
			case len(o.at) == 0, isRare != rare, !rare && explained[j]:
			case print.HasWord() && len(o.at)*o.wanted <= maxSeeds:
				for _, i := range o.at {
					try(j, i)
				}
			case p.start+j < len(p.prints) && p.prints[p.start+j] == print:
				try(j, p.start+j)
			}
		}
	}
	if len(runs) == 0 { // No line is as it was, but all may have been rewrapped in their place.
		try(0, p.start)
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.distance, b.distance)) })
	return runs
}

// These are the directions of a walk, which starts at a position between two lines.
const (
	forward  = 1
	backward = -1
)

// ahead returns the index of the line that a walk from a position meets first.
func ahead(position, direction int) int { return position + min(direction, 0) }

// open reports whether j is a wanted line that has not been found yet.
func (p *placement) open(j int) bool { return j >= 0 && j < len(p.want) && !p.found(j) }

// free reports whether i is a line of the document that has not been matched yet.
func (p *placement) free(i int) bool { return i >= 0 && i < len(p.prints) && !p.taken[i] }

func (p *placement) found(j int) bool { return p.placed[j] != pair{} }

// walk pairs lines for as long as they match. Blank lines may come and go.
func (p *placement) walk(j, i, direction int) []pair {
	var pairs []pair
	for p.open(ahead(j, direction)) && p.free(ahead(i, direction)) {
		wanted, present := p.want[ahead(j, direction)], p.prints[ahead(i, direction)]
		nextJ, nextI := j+direction, i+direction
		switch {
		case wanted == present:
		case wanted == fingerprint.Blank:
			j = nextJ
			continue
		case present == fingerprint.Blank:
			i = nextI
			continue
		default:
			var ok bool
			if nextJ, nextI, ok = p.rewrapped(j, i, direction); !ok {
				return pairs
			}
		}
		pairs = append(pairs, pair{min(j, nextJ), max(j, nextJ), min(i, nextI), max(i, nextI)})
		j, i = nextJ, nextI
	}
	return pairs
}

// rewrapped looks for the next place where both sides end a line after the same text.
func (p *placement) rewrapped(fromJ, fromI, direction int) (j, i int, ok bool) {
	j, i = fromJ, fromI
	for excess, steps := 0, 0; steps == 0 || excess != 0; steps++ {
		switch {
		case steps > maxWrapped:
			return 0, 0, false
		case excess <= 0 && p.open(ahead(j, direction)):
			excess += p.want[ahead(j, direction)].Len()
			j += direction
		case excess > 0 && p.free(ahead(i, direction)):
			excess -= p.prints[ahead(i, direction)].Len()
			i += direction
		default:
			return 0, 0, false
		}
	}
	return j, i, i != fromI && fingerprint.SameText(p.want[min(j, fromJ):max(j, fromJ)], p.prints[min(i, fromI):max(i, fromI)])
}

func (p *placement) evidence(pairs []pair) (sum float64) {
	for _, each := range pairs {
		for _, print := range p.want[each.want:each.wantEnd] {
			sum += weight(print) / float64(max(1, len(p.occurs[print].at)))
		}
	}
	return sum
}

// core returns the pairs of a run that no better run has taken, without the brackets
// and blank lines at its ends. Those could equally belong to a neighbour, so grow
// decides them.
func (p *placement) core(pairs []pair) []pair {
	var left []pair
	end := 0
	for _, each := range pairs {
		hasWord := slices.ContainsFunc(p.want[each.want:each.wantEnd], fingerprint.Print.HasWord)
		unclaimed := !p.found(each.want) && !p.found(each.wantEnd-1) && !p.taken[each.at] && !p.taken[each.atEnd-1]
		if unclaimed && (hasWord || end > 0) {
			left = append(left, each)
			if hasWord {
				end = len(left)
			}
		}
	}
	return left[:end]
}

func (p *placement) hasEnoughEvidence(pairs []pair, least float64) bool {
	evidence := p.evidence(pairs)
	if p.inOtherFile(pairs[0].at) && evidence < enoughInOtherFile {
		return false
	}
	return evidence >= enoughAnywhere || evidence >= least && !p.replaced(pairs[0].want, pairs[len(pairs)-1].wantEnd)
}

// replaced reports whether the neighbours of some wanted lines have been found, with
// about as many other lines between them. That means the lines were rewritten.
func (p *placement) replaced(from, to int) bool {
	if from == 0 || to == len(p.want) || !p.found(from-1) || !p.found(to) {
		return false
	}
	between := p.placed[to].at - p.placed[from-1].atEnd
	return between > 0 && between <= to-from+1
}

// coversMost reports whether a run matches at least half of the wanted lines, by
// weight. A very short or very repetitive text can offer no better evidence. In
// another file the run must match them all, and the changed file must be gone.
func (p *placement) coversMost(pairs []pair) bool {
	var all, matched float64
	for _, print := range p.want {
		all += weight(print)
	}
	for _, each := range pairs {
		for _, print := range p.want[each.want:each.wantEnd] {
			matched += weight(print)
		}
	}
	if p.inOtherFile(pairs[0].at) {
		return matched == all && p.current.deleted
	}
	return 2*matched >= all
}

func (p *placement) take(pairs ...pair) {
	for _, each := range pairs {
		for j := each.want; j < each.wantEnd; j++ {
			p.placed[j] = each
		}
		for i := each.at; i < each.atEnd; i++ {
			p.taken[i] = true
		}
	}
}

// A bloomFilter rules out most fingerprints faster than a map can.
type bloomFilter [64]uint64

func (s *bloomFilter) add(p fingerprint.Print)      { s[p.Hash()>>6&63] |= 1 << (p.Hash() & 63) }
func (s *bloomFilter) has(p fingerprint.Print) bool { return s[p.Hash()>>6&63]&(1<<(p.Hash()&63)) != 0 }
