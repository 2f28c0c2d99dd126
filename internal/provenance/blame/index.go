package blame

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"remit/internal/provenance/fingerprint"
	"remit/trace"
)

// Index gives access to the records under one tree's trace/. It knows where each
// path's records are, and parses only those that it is asked for.
type Index struct {
	// Altered counts the records that were needed, and no longer match their hash.
	Altered int

	tree  Tree
	names []string
	lookup
	mentions map[fingerprint.Print]map[mention]bool
	finder   *finder // nil once every record has been scanned

	records map[location]*trace.Record
	changes map[string][]*Edit
	open    Segment // The file of records that was read last. opened is its position in names.
	opened  int
}

type location struct {
	segment, size int
	offset        int64
}

// A mention says that a record added or removed a wanted line in another file.
type mention struct {
	path string
	op   fingerprint.Op
}

type lookup struct {
	byPath        map[string][]location
	verifications map[string][]location // by intent
	hits          []hit
}

// A hit is a record that added or removed some of the wanted lines.
type hit struct {
	prints   []fingerprint.Print // those lines, each once
	mentions []lineMention
}

type lineMention struct {
	print fingerprint.Print
	mention
}

// maxCommon is how many records may add or remove a line that is still evidence of a move.
// A record whose only wanted lines are more common is not followed.
const maxCommon = 32

func newLookup() lookup {
	return lookup{byPath: map[string][]location{}, verifications: map[string][]location{}}
}

// Open reads through a tree's records once. It follows moves between files only
// for the texts given here.
func Open(ctx context.Context, tree Tree, texts ...*Text) (*Index, error) {
	x := newIndex(tree)
	return x, x.scanAll(ctx, wantedIn(texts))
}

func newIndex(tree Tree) *Index {
	return &Index{
		tree: tree, lookup: newLookup(), mentions: map[fingerprint.Print]map[mention]bool{},
		records: map[location]*trace.Record{}, changes: map[string][]*Edit{},
	}
}

func (x *Index) scanAll(ctx context.Context, wanted *wanted) (err error) {
	if x.names, err = x.tree.Segments(); err != nil {
		return err
	}
	var merging sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), 1+len(x.names)/64)
	for worker := range workers {
		group.Go(func() error {
			s := newScanner(wanted)
			for segment := worker; segment < len(x.names) && ctx.Err() == nil; segment += workers {
				file, err := x.tree.Segment(x.names[segment])
				if err == nil {
					err = s.scan(file, segment)
					file.Close()
				}
				if err != nil {
					return fmt.Errorf("reading %s/%s: %w", trace.SharedDir, x.names[segment], err)
				}
			}
			merging.Lock()
			defer merging.Unlock()
			x.merge(s.lookup)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	records := map[fingerprint.Print]int{}
	for _, h := range x.hits {
		for _, print := range h.prints {
			records[print]++
		}
	}
	x.follow(slices.DeleteFunc(x.hits, func(h hit) bool {
		return !slices.ContainsFunc(h.prints, func(print fingerprint.Print) bool { return records[print] <= maxCommon })
	}))
	return nil
}

func (l *lookup) merge(other lookup) {
	for path, locations := range other.byPath {
		l.byPath[path] = append(l.byPath[path], locations...)
	}
	for intent, locations := range other.verifications {
		l.verifications[intent] = append(l.verifications[intent], locations...)
	}
	l.hits = append(l.hits, other.hits...)
}

// follow notes what some records say of the wanted lines in other files.
func (x *Index) follow(hits []hit) {
	for _, h := range hits {
		for _, m := range h.mentions {
			if x.mentions[m.print] == nil {
				x.mentions[m.print] = map[mention]bool{}
			}
			x.mentions[m.print][m.mention] = true
		}
	}
}

// Close releases the file that was read last.
func (x *Index) Close() {
	if x.open != nil {
		x.open.Close()
		x.open = nil
	}
}

func (x *Index) openSegment(segment int) (err error) {
	if x.open == nil || x.opened != segment {
		x.Close()
		x.open, err = x.tree.Segment(x.names[segment])
		x.opened = segment
	}
	return err
}

func (x *Index) bytesAt(at location) (raw []byte, err error) {
	if err := x.openSegment(at.segment); err != nil {
		return nil, err
	}
	raw = make([]byte, at.size)
	_, err = x.open.ReadAt(raw, at.offset)
	return raw, err
}

// wanted holds the lines of the texts being blamed, which may have come from other
// files.
type wanted struct {
	filters [16]bloomFilter
	in      map[fingerprint.Print]string // the path that has it, or "" if several do
}

func wantedIn(texts []*Text) *wanted {
	w := &wanted{in: map[fingerprint.Print]string{}}
	for _, text := range texts {
		w.add(text)
	}
	return w
}

func (w *wanted) add(text *Text) {
	for _, print := range text.prints {
		if path, known := w.in[print]; known && path != text.Path {
			w.in[print] = ""
		} else if print.HasWord() {
			w.in[print] = text.Path
			w.filters[print.Hash()>>28].add(print)
		}
	}
}

func (w *wanted) has(print fingerprint.Print) (path string, known bool) {
	if w.filters[print.Hash()>>28].has(print) {
		path, known = w.in[print]
	}
	return path, known
}

// outside reports whether a text other than the one at path has the line.
func (w *wanted) outside(path []byte, print fingerprint.Print) bool {
	in, known := w.has(print)
	return known && in != string(path)
}

// A scanner indexes records without parsing them, which would take ten times as long.
// Inside a JSON string every quote is escaped, so no value can be mistaken for a
// member's name. Nothing that it finds is used until the record has been parsed and
// its hash checked.
type scanner struct {
	lookup
	wanted *wanted
	buffer []byte
	patch  fingerprint.Patch
	hit    hit // of the record that is being read
}

func newScanner(wanted *wanted) *scanner {
	return &scanner{lookup: newLookup(), wanted: wanted, buffer: make([]byte, 64<<10)}
}

func (s *scanner) scan(file Segment, segment int) error {
	lines := bufio.NewScanner(io.NewSectionReader(file, 0, math.MaxInt64))
	lines.Buffer(s.buffer, math.MaxInt)
	var offset, next int64
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		offset, next = next, next+int64(advance)
		return advance, line, err
	})
	for lines.Scan() {
		s.record(lines.Bytes(), location{segment, len(lines.Bytes()), offset})
	}
	return lines.Err()
}

func (s *scanner) record(line []byte, at location) {
	event, rest := member(line, `"event_type":"`)
	if string(event) == string(trace.Verification) {
		intent, _ := member(rest, `"intent_id":"`)
		s.verifications[string(intent)] = append(s.verifications[string(intent)], at)
	}
	if string(event) != string(trace.WriteEnd) {
		return
	}
	for found := true; found; { // Find the last "metadata", since the payload before it may have one too.
		line = rest
		_, rest, found = bytes.Cut(line, []byte(`metadata":{"format":`))
	}
	for path, rest := member(line, `{"path":"`); path != nil; path, rest = member(rest, `{"path":"`) {
		s.byPath[string(path)] = append(s.byPath[string(path)], at)
		detail, _, _ := bytes.Cut(rest, []byte(`{"path":"`))
		_, patches, _ := bytes.Cut(detail, []byte(`fingerprints":[`))
		patches, _, _ = bytes.Cut(patches, []byte(`]`))
		for text := range bytes.SplitSeq(patches, []byte(`,`)) {
			if len(text) > 2 && s.patch.Parse(text[1:len(text)-1]) {
				s.noteMentions(path)
			}
		}
	}
	if len(s.hit.prints) > 0 {
		slices.Sort(s.hit.prints)
		s.hits = append(s.hits, hit{slices.Compact(s.hit.prints), s.hit.mentions})
		s.hit = hit{}
	}
}

// member returns the string that follows a prefix, and what comes after it.
func member(line []byte, prefix string) (value, rest []byte) {
	_, rest, _ = bytes.Cut(line, []byte(prefix))
	escaped := false
	for i := 0; i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
			escaped = true
		case rest[i] == '"' && escaped:
			var text string
			_ = json.Unmarshal(slices.Concat([]byte(`"`), rest[:i+1]), &text) // A malformed string is read as empty.
			return []byte(text), rest[i:]
		case rest[i] == '"':
			return rest[:i], rest[i:]
		}
	}
	return nil, nil
}

// noteMentions records each stretch of the patch that matches enough wanted lines to
// have been moved from this file.
func (s *scanner) noteMentions(path []byte) {
	lines := s.patch.Lines
	for _, line := range lines {
		if _, wanted := s.wanted.has(line.Print); wanted && line.Changed() {
			s.hit.prints = append(s.hit.prints, line.Print)
		}
	}
	for from := 0; from < len(lines); from++ {
		to := from
		var sum float64
		for ; to < len(lines); to++ {
			if line := lines[to]; s.wanted.outside(path, line.Print) {
				sum += weight(line.Print)
			} else if line.Print.HasWord() && line.Op != fingerprint.Removed {
				break
			}
		}
		if sum >= enoughInOtherFile || to-from == len(lines) {
			for _, line := range lines[from:to] {
				if line.Changed() && s.wanted.outside(path, line.Print) {
					s.hit.mentions = append(s.hit.mentions, lineMention{line.Print, mention{string(path), line.Op}})
				}
			}
		}
		from = to
	}
}
