package blame

import (
	"slices"

	"remit/internal/provenance/fingerprint"
)

// boundary separates two files in one document. No real line has this fingerprint.
const boundary = fingerprint.Print(1<<63 | 1<<4)

// A cell is a line of a file, as it is now or as it once was.
type cell struct {
	print   fingerprint.Print
	file    *source // the file that it is in
	wrote   *Edit   // the change that added it
	touched *Edit   // the newest change that added or reformatted it
	removed *Edit   // the change that took it out
	was     *cell   // the earlier line, if the change only moved or rewrapped it
}

// author follows a line back through its moves.
func (c *cell) author() *Edit {
	for c.was != nil {
		c = c.was
	}
	if c.wrote != nil && c.wrote.reverts() {
		return nil
	}
	return c.wrote
}

// A source is a file as it is now, and the changes that led to it.
type source struct {
	prints  []fingerprint.Print
	changes []*Edit
	deleted bool
}

// A document holds the lines of some files while their changes are undone. Undoing a
// change takes out the lines that it added and puts back those that it removed. So
// each older change is matched against the text as that change left it, apart from
// what people have edited since.
type document struct {
	cells   []*cell
	prints  []fingerprint.Print // of the cells
	lines   []*cell             // those of the first file, as it is now
	current *source             // the file of the change that is being undone

	additions, removals [][]*cell // stretches that one change added, or removed
}

func newCells(file *source, prints ...fingerprint.Print) []*cell {
	all, cells := make([]cell, len(prints)), make([]*cell, len(prints))
	for i, print := range prints {
		all[i].print, all[i].file = print, file
		cells[i] = &all[i]
	}
	return cells
}

func printsOf(cells []*cell) []fingerprint.Print {
	prints := make([]fingerprint.Print, len(cells))
	for i, c := range cells {
		prints[i] = c.print
	}
	return prints
}

func (d *document) replace(from, to int, cells []*cell) {
	d.cells = slices.Replace(d.cells, from, to, cells...)
	d.prints = slices.Replace(d.prints, from, to, printsOf(cells)...)
}

// inOtherFile reports whether a line is outside the file whose change is being undone.
func (d *document) inOtherFile(i int) bool { return d.cells[i].file != d.current }

// undoAll joins files into one document, and undoes all their changes, newest first.
func undoAll(files ...*source) *document {
	d := &document{}
	var changes []*Edit
	fileOf := map[*Edit]*source{}
	for i, file := range files {
		cells := newCells(file, file.prints...)
		if i == 0 {
			d.lines = cells
		}
		d.cells = append(append(d.cells, cells...), newCells(file, boundary)...)
		for _, c := range file.changes {
			changes = append(changes, c)
			fileOf[c] = file
		}
	}
	d.prints = printsOf(d.cells)
	slices.SortStableFunc(changes, newestFirst)
	for _, c := range changes {
		d.current = fileOf[c]
		for _, patch := range slices.Backward(c.patches) { // Last first, so that the earlier patches' line numbers stay valid.
			d.undoPatch(c, patch)
		}
	}
	return d
}

// top returns the index of the first line of the file whose change is being undone.
func (d *document) top() int {
	return slices.IndexFunc(d.cells, func(c *cell) bool { return c.file == d.current })
}

// A hunk is the part of a patch between two unchanged lines.
type hunk struct {
	from, to int // The range of the lines that it added, as indexes into placement.want.
	removed  []fingerprint.Print
}

func (d *document) undoPatch(c *Edit, patch fingerprint.Patch) {
	var want []fingerprint.Print
	var reformatted []int
	var hunks []hunk
	for _, line := range patch.Lines {
		if line.Changed() && (hunks == nil || hunks[len(hunks)-1].to != len(want)) {
			hunks = append(hunks, hunk{from: len(want), to: len(want)})
		}
		switch line.Op {
		case fingerprint.Removed:
			last := &hunks[len(hunks)-1]
			last.removed = append(last.removed, line.Print)
			continue
		case fingerprint.Added:
			hunks[len(hunks)-1].to++
		case fingerprint.Reformatted:
			reformatted = append(reformatted, len(want))
		case fingerprint.Kept:
		}
		want = append(want, line.Print)
	}
	p := d.place(want, d.top()+patch.Start-1)
	for _, j := range reformatted {
		for _, each := range d.cells[p.placed[j].at:p.placed[j].atEnd] {
			each.touch(c)
		}
	}
	var splices []splice
	for _, e := range hunks {
		splices = append(splices, p.reverse(c, e)...)
	}
	// Apply the splices from the end, so that the indexes stay valid. At one index, remove
	// lines before inserting others.
	slices.SortStableFunc(splices, func(a, b splice) int {
		if a.from != b.from {
			return b.from - a.from
		}
		return b.to - a.to
	})
	for _, s := range splices {
		d.replace(s.from, s.to, s.cells)
	}
}

func (c *cell) touch(by *Edit) {
	if c.touched == nil {
		c.touched = by
	}
}

type splice struct {
	from, to int
	cells    []*cell
}

// reverse attributes a hunk's added lines to its change, and returns the splices that
// undo the hunk.
func (p *placement) reverse(c *Edit, e hunk) (splices []splice) {
	var added []*cell
	for j := e.from; j < e.to; j++ {
		at := p.placed[j]
		if !p.found(j) || at.want != j || at.wantEnd > e.to {
			continue // The line is gone, or has been joined with another.
		}
		onlyPunctuation := at.wantEnd == j+1 && !p.want[j].HasWord()
		if onlyPunctuation && !p.anchored(j) {
			continue
		}
		added = append(added, p.cells[at.at:at.atEnd]...)
		if n := len(splices) - 1; n >= 0 && splices[n].to == at.at {
			splices[n].to = at.atEnd
		} else {
			splices = append(splices, splice{from: at.at, to: at.atEnd})
		}
	}
	for _, each := range added {
		each.wrote = c
		each.touch(c)
	}
	p.additions = append(p.additions, added)
	if len(e.removed) == 0 {
		return splices
	}
	at, located := p.gap(e, splices)
	if len(added) == 0 && p.restored(e.removed, at, located) {
		return splices
	}
	file := p.current
	if located {
		file = p.cells[at].file
	}
	removed := newCells(file, e.removed...)
	for _, each := range removed {
		each.removed = c
	}
	p.removals = append(p.removals, removed)
	if fingerprint.SameText(e.removed, printsOf(added)) {
		linkWrapped(added, removed)
	}
	if !located {
		removed = append(removed, newCells(file, boundary)...)
	}
	return append(splices, splice{at, at, removed})
}

// gap returns where a hunk's removed lines were, or the end of the document if none of
// its neighbours was found.
func (p *placement) gap(e hunk, added []splice) (at int, located bool) {
	if len(added) > 0 {
		return added[0].from, true
	}
	for n := 0; n < len(p.want); n++ {
		if j := e.from - 1 - n; j >= 0 && p.found(j) && p.placed[j].wantEnd <= e.from {
			return p.placed[j].atEnd, true
		} else if j := e.to + n; j < len(p.want) && p.found(j) && p.placed[j].want >= e.to {
			return p.placed[j].at, true
		}
	}
	return len(p.cells), false
}

// restored reports whether removed lines are back, as when a person has
// discarded the change and kept its record.
func (p *placement) restored(removed []fingerprint.Print, at int, located bool) bool {
	if !located {
		at = slices.Index(p.prints, removed[0])
	}
	for _, from := range []int{at, at - len(removed)} {
		to := from + len(removed)
		matches := from >= 0 && to <= len(p.prints) && slices.Equal(p.prints[from:to], removed)
		if matches && !p.taken[from] && !p.taken[to-1] && !p.inOtherFile(from) {
			return true
		}
	}
	return false
}
