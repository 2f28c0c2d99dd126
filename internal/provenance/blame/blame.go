// Package blame says which record wrote each line of a file, from the files
// under trace/ alone. It never looks at git's history, so a rebase, a squash or
// a shallow clone changes nothing.
//
// A record holds each change as a patch of line fingerprints. A file's patches are
// undone one by one, newest first (unwind.go). Each is located by its lines and their
// neighbours (place.go, grow.go). A line that no patch added was written by a person.
// If other files have lost lines that this one has, their patches are undone along
// with its own, so that a moved line keeps its author.
package blame

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"remit/internal/provenance/fingerprint"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// maxOrigins bounds the other files that are searched for one file's lines.
const maxOrigins = 64

// Text is a file to be blamed.
type Text struct {
	Path   string
	data   []byte
	prints []fingerprint.Print
}

// NewText prepares a file's content. A binary one has no lines.
func NewText(path string, data []byte) *Text {
	t := &Text{Path: path, data: data}
	if !textdiff.Binary(data) {
		t.prints = fingerprint.OfText(data)
	}
	return t
}

// Line is where one line came from. Both are nil for a line with no record.
type Line struct {
	Wrote   *Edit // It is also nil for a person's line that an agent only moved or reformatted.
	Touched *Edit // The last edit that wrote, moved or reformatted the line.
}

// Blame returns the origin of each of a text's lines.
func (x *Index) Blame(text *Text) ([]Line, error) {
	history, err := x.History(text.Path)
	if err != nil {
		return nil, err
	}
	own := &source{prints: text.prints, changes: history}
	d := undoAll(own)
	others, err := x.sources(d, history)
	if err != nil {
		return nil, err
	} else if len(others) > 0 {
		d = undoAll(append([]*source{own}, others...)...)
	}
	d.linkMoves()
	cells := d.lines
	lines := make([]Line, len(cells))
	for i, c := range cells {
		lines[i] = Line{c.author(), c.touched}
	}
	pairBrackets(lines, text.prints)
	blameByRanges(lines, text.data, history)
	return lines, nil
}

// sources returns the other files that have lost lines which the text has.
func (x *Index) sources(d *document, history []*Edit) ([]*source, error) {
	undone := map[*Edit]bool{}
	for _, c := range history {
		undone[c] = true
	}
	var sources []*source
	for _, o := range x.origins(d) {
		data, err := x.tree.Text(o.path)
		if err != nil {
			return nil, err
		}
		there := NewText(o.path, data).prints
		if !o.lostAny(there) {
			continue
		}
		changes, err := x.History(o.path)
		if err != nil {
			return nil, err
		}
		changes = slices.DeleteFunc(changes, func(c *Edit) bool { return undone[c] })
		if len(changes) == 0 {
			continue
		}
		for _, c := range changes {
			undone[c] = true
		}
		sources = append(sources, &source{prints: there, changes: changes, deleted: data == nil})
		if len(sources) == maxOrigins {
			break
		}
	}
	return sources, nil
}

// An origin is another file whose records name some of the text's lines.
type origin struct {
	path   string
	weight float64
	prints map[fingerprint.Print]bool
}

// origins returns the files that the text's lines may have come from, the likeliest
// first. For a line that the text's own records explain, another file counts only if
// the line was removed there, since an agent may then have moved it.
func (x *Index) origins(d *document) []*origin {
	moved := map[fingerprint.Print]bool{}
	for _, removed := range d.removals {
		for _, c := range removed {
			moved[c.print] = moved[c.print] || c.wrote == nil
		}
	}
	byPath := map[string]*origin{}
	seen := map[fingerprint.Print]bool{}
	for _, c := range d.lines {
		mentions := x.mentions[c.print]
		if len(mentions) == 0 || seen[c.print] {
			continue
		}
		follow := c.wrote == nil || c.was != nil || moved[c.print]
		for l := range mentions {
			follow = follow || l.op == fingerprint.Removed
		}
		if !follow {
			continue
		}
		seen[c.print] = true
		for l := range mentions {
			if byPath[l.path] == nil {
				byPath[l.path] = &origin{path: l.path, prints: map[fingerprint.Print]bool{}}
			}
			byPath[l.path].prints[c.print] = true
			byPath[l.path].weight += weight(c.print) / float64(len(mentions))
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b *origin) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.path, b.path))
	})
}

// lostAny reports whether the file no longer has one of the lines that its records
// share with the text.
func (o *origin) lostAny(there []fingerprint.Print) bool {
	for _, print := range there {
		delete(o.prints, print)
	}
	return len(o.prints) > 0
}

// blameByRanges blames a secrets file or a very large change, whose record has line numbers
// and no fingerprints. The numbers are valid only while the file is as the record left it.
func blameByRanges(lines []Line, data []byte, history []*Edit) {
	i := slices.IndexFunc(history, func(c *Edit) bool { return c.Added+c.Removed > 0 })
	if i < 0 || len(history[i].patches) > 0 || !HasHash(data, history[i].AfterHash) {
		return
	}
	for _, r := range history[i].Conversation.Ranges {
		for n := max(1, r.StartLine); n <= min(r.EndLine, len(lines)); n++ {
			lines[n-1] = Line{(&cell{wrote: history[i]}).author(), history[i]}
		}
	}
}

// HasHash reports whether content has a recorded hash, with either kind of line
// end, since git may have converted them.
func HasHash(data []byte, hash string) bool {
	if workspace.Hash(data) == hash {
		return true
	}
	lf := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return !textdiff.Binary(data) && (workspace.Hash(lf) == hash || workspace.Hash(bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n"))) == hash)
}
