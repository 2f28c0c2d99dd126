package blame

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"remit/internal/provenance/fingerprint"
	"remit/trace"
)

// Book is the records under one tree's trace/. It knows where each path's
// records are, and parses only those that it is asked for.
type Book struct {
	// Altered counts the records that were needed, and no longer match their hash.
	Altered int

	tree  Tree
	names []string
	index

	records map[location]*trace.Record
	changes map[string][]*Edit
	open    Segment // the one read last
	opened  int
}

type location struct {
	segment, size int
	offset        int64
}

// A lead is a file in which a line of interest was added or removed.
type lead struct {
	path string
	op   fingerprint.Op
}

type index struct {
	byPath        map[string][]location
	verifications map[string][]location // by intent
	leads         map[fingerprint.Print]map[lead]bool
}

func newIndex() index {
	return index{map[string][]location{}, map[string][]location{}, map[fingerprint.Print]map[lead]bool{}}
}

// Open reads through a tree's records once. It follows moves between files only
// for the texts given here.
func Open(ctx context.Context, tree Tree, texts ...*Text) (*Book, error) {
	names, err := tree.Segments()
	if err != nil {
		return nil, err
	}
	b := &Book{tree: tree, names: names, index: newIndex(), records: map[location]*trace.Record{}, changes: map[string][]*Edit{}}
	wanted := &wanted{in: map[fingerprint.Print]string{}}
	for _, text := range texts {
		wanted.add(text)
	}
	var merging sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), 1+len(names)/64)
	for worker := range workers {
		group.Go(func() error {
			s := scanner{index: newIndex(), wanted: wanted, buffer: make([]byte, 64<<10)}
			for segment := worker; segment < len(names) && ctx.Err() == nil; segment += workers {
				if err := s.scan(tree, names[segment], segment); err != nil {
					return fmt.Errorf("reading %s/%s: %w", trace.SharedDir, names[segment], err)
				}
			}
			merging.Lock()
			defer merging.Unlock()
			b.merge(s.index)
			return ctx.Err()
		})
	}
	return b, group.Wait()
}

func (x index) merge(other index) {
	for path, locations := range other.byPath {
		x.byPath[path] = append(x.byPath[path], locations...)
	}
	for intent, locations := range other.verifications {
		x.verifications[intent] = append(x.verifications[intent], locations...)
	}
	for print, leads := range other.leads {
		maps.Copy(leads, x.leads[print])
		x.leads[print] = leads
	}
}

// Close releases the file that was read last.
func (b *Book) Close() {
	if b.open != nil {
		b.open.Close()
		b.open = nil
	}
}

func (b *Book) bytesAt(at location) (raw []byte, err error) {
	if b.open == nil || b.opened != at.segment {
		b.Close()
		if b.open, err = b.tree.Segment(b.names[at.segment]); err != nil {
			return nil, err
		}
		b.opened = at.segment
	}
	raw = make([]byte, at.size)
	_, err = b.open.ReadAt(raw, at.offset)
	return raw, err
}

// wanted is the lines that may have come from other files.
type wanted struct {
	sieves [16]sieve
	in     map[fingerprint.Print]string // the path that has it, or "" if several do
}

func (w *wanted) add(text *Text) {
	for _, print := range text.prints {
		if path, known := w.in[print]; known && path != text.Path {
			w.in[print] = ""
		} else if print.Wordy() {
			w.in[print] = text.Path
			w.sieves[print.Hash()>>28].add(print)
		}
	}
}

func (w *wanted) outside(path []byte, print fingerprint.Print) bool {
	if !w.sieves[print.Hash()>>28].has(print) {
		return false
	}
	in, known := w.in[print]
	return known && in != string(path)
}

// scanner indexes records without parsing them, which would take ten times as
// long. Inside a JSON string every quote is escaped, so the members that it
// looks for cannot be mistaken; and nothing that it finds is believed until the
// record has been parsed and checked.
type scanner struct {
	index
	wanted *wanted
	buffer []byte
	patch  fingerprint.Patch
}

func (s *scanner) scan(tree Tree, name string, segment int) error {
	file, err := tree.Segment(name)
	if err != nil {
		return err
	}
	defer file.Close()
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
	for found := true; found; { // the last, since a payload comes before it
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
				s.noteLeads(path)
			}
		}
	}
}

// member returns the string that follows a prefix, and what comes after it.
func member(line []byte, prefix string) (value, rest []byte) {
	_, rest, _ = bytes.Cut(line, []byte(prefix))
	escaped := false
	for i := 0; i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i, escaped = i+1, true
		case rest[i] == '"' && escaped:
			var text string
			_ = json.Unmarshal(slices.Concat([]byte(`"`), rest[:i+1]), &text) // a malformed name names nothing
			return []byte(text), rest[i:]
		case rest[i] == '"':
			return rest[:i], rest[i:]
		}
	}
	return nil, nil
}

// noteLeads notes the stretches of the patch that a wanted text may hold.
func (s *scanner) noteLeads(path []byte) {
	lines := s.patch.Lines
	for from := 0; from < len(lines); from++ {
		to, sum := from, 0.0
		for ; to < len(lines); to++ {
			if line := lines[to]; s.wanted.outside(path, line.Print) {
				sum += weight(line.Print)
			} else if line.Print.Wordy() && line.Op != fingerprint.Removed {
				break
			}
		}
		if sum >= transferred || to-from == len(lines) {
			for _, line := range lines[from:to] {
				if (line.Op == fingerprint.Added || line.Op == fingerprint.Removed) && s.wanted.outside(path, line.Print) {
					if s.leads[line.Print] == nil {
						s.leads[line.Print] = map[lead]bool{}
					}
					s.leads[line.Print][lead{string(path), line.Op}] = true
				}
			}
		}
		from = to
	}
}
