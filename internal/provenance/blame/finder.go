package blame

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"sync"

	"remit/trace"
)

// A finder reads only the records that the checkout's index leads to.
type finder struct {
	index   *trace.Index
	scanner *scanner
	numbers map[string]int    // of the segments, in Index.names
	scanned map[location]bool // single records
	whole   map[int]bool      // the segments that have been scanned whole, or that the tree lacks
	scanAll func() error
}

// OpenIndexed is [Open] at a cost that does not grow with the records. The index, which may be
// nil, is of the working tree. It only says where to look: records are read from the tree, and
// the segments named in unindexed are read whole. While the index is being built, so are all.
func OpenIndexed(ctx context.Context, tree Tree, index *trace.Index, unindexed []string, texts ...*Text) (*Index, error) {
	if index == nil {
		return Open(ctx, tree, texts...)
	}
	briefly, cancel := context.WithTimeout(ctx, trace.IndexPatience)
	defer cancel()
	if err := index.UpdateLookup(briefly); err != nil {
		var building sync.WaitGroup
		defer building.Wait()
		meanwhile, stop := context.WithCancel(ctx)
		defer stop()
		if errors.Is(err, context.DeadlineExceeded) {
			building.Go(func() { _ = index.UpdateLookup(meanwhile) }) // the next call goes on from where it gets to
		}
		return Open(ctx, tree, texts...)
	}
	x, wanted := newIndex(tree), wantedIn(texts)
	f := &finder{index: index, scanner: newScanner(wanted), numbers: map[string]int{}, scanned: map[location]bool{}, whole: map[int]bool{}}
	f.scanAll = func() error {
		x.Close()
		x.finder, x.lookup = nil, newLookup()
		clear(x.records) // their locations are about to be numbered anew
		return x.scanAll(ctx, wanted)
	}
	x.finder, x.lookup = f, f.scanner.lookup
	var keys []trace.Key
	for print := range wanted.in {
		keys = append(keys, trace.LineKey(print))
	}
	places, err := index.Find(keys, maxCommon)
	if err != nil {
		return x, f.scanAll()
	}
	for _, name := range unindexed {
		if err := x.scanPlace(trace.Place{File: name, FileSize: -1}); err != nil {
			return x, err
		}
	}
	for _, p := range places {
		if err := x.scanPlace(p); err != nil {
			return x, err
		}
	}
	x.follow(f.scanner.hits)
	return x, ctx.Err()
}

// need makes sure that the records with a key have been scanned.
func (x *Index) need(key trace.Key) error {
	if x.finder == nil {
		return nil
	}
	places, err := x.finder.index.Find([]trace.Key{key}, 0)
	if err != nil {
		return x.finder.scanAll()
	}
	for _, p := range places {
		if err := x.scanPlace(p); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) scanPlace(p trace.Place) error {
	f := x.finder
	segment, known := f.numbers[p.File]
	if !known {
		segment = len(x.names)
		f.numbers[p.File], x.names = segment, append(x.names, p.File)
	}
	at := location{segment, int(p.Size), p.Offset}
	if f.whole[segment] || f.scanned[at] {
		return nil
	}
	f.scanned[at] = true
	switch err := x.openSegment(segment); {
	case errors.Is(err, fs.ErrNotExist):
		f.whole[segment] = true
		return nil
	case err != nil:
		return err
	case x.open.Size() != p.FileSize: // The tree has another version, as with other line ends.
		f.whole[segment] = true
		return f.scanner.scan(x.open, segment)
	}
	line, err := x.bytesAt(at)
	line = bytes.TrimRight(line, "\r\n")
	f.scanner.record(line, location{segment, len(line), p.Offset})
	return err
}
