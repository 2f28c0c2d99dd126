package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
	"sync"

	"remit/internal/workspace"
)

// maxForeignBytes bounds the memory that one record of another tool may take.
const maxForeignBytes = 8 << 20

// Entry is one record as it appears in a file.
type Entry struct {
	Raw         []byte // one JSON object, unless Unreadable
	Line        int    // counted from where the scan started
	Offset, End int64  // of its lines, in the file
	Unreadable  bool
}

// Linked reports whether remit wrote the entry.
func (e Entry) Linked() bool { return !e.Unreadable && claimedHash(e.Raw) != "" }

// Intact reports whether remit wrote the entry, and it is still as written.
func (e Entry) Intact() bool {
	return e.Linked() && claimedHash(e.Raw) == workspace.Hash(append(slices.Clip(e.Raw[:len(e.Raw)-sealLength]), '}'))
}

// Record parses the entry. For another tool's record it returns the fields that it recognises.
func (e Entry) Record() *Record {
	var r Record
	if e.Linked() && json.Unmarshal(e.Raw, &r) == nil {
		return &r
	}
	return readForeign(e.Raw)
}

// Scan yields the records of a ledger. Besides a record a line, it reads what
// other tools leave: comments, several records on a line, or one on several.
func Scan(r io.Reader) iter.Seq2[Entry, error] { return scan(r, 0) }

// ScanFile is [Scan] on a file, from an offset. A missing file has no records.
func ScanFile(path string, from int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			if !errors.Is(err, os.ErrNotExist) {
				yield(Entry{}, err)
			}
			return
		}
		defer f.Close()
		scan(io.NewSectionReader(f, from, 1<<62), from)(yield)
	}
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

func scan(r io.Reader, offset int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var foreign Entry // the lines of another tool's record, so far
		flush := func() bool {
			gathered := foreign
			foreign = Entry{}
			return splitForeign(gathered, yield)
		}
		reader := readers.Get().(*bufio.Reader)
		defer readers.Put(reader)
		reader.Reset(r)
		for number := 1; ; number++ {
			line, err := reader.ReadBytes('\n')
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Entry{}, err)
				return
			}
			entry := Entry{Line: number, Offset: offset, End: offset + int64(len(line))}
			entry.Raw = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
			offset = entry.End
			switch {
			case len(entry.Raw) == 0 || entry.Raw[0] == '#':
			case entry.Linked():
				if !flush() || !yield(entry, nil) {
					return
				}
			case foreign.Raw == nil || line[0] == '{' || len(foreign.Raw) > maxForeignBytes:
				if !flush() {
					return
				}
				foreign = entry
			default:
				foreign.Raw = append(foreign.Raw, entry.Raw...)
				foreign.End = entry.End
			}
			if err != nil {
				flush()
				return
			}
		}
	}
}

// splitForeign yields each JSON object in another tool's lines, and whatever
// remains as one unreadable entry. It reports whether the scan should go on.
func splitForeign(lines Entry, yield func(Entry, error) bool) bool {
	for rest := lines.Raw; len(rest) > 0; {
		entry := lines
		decoder := json.NewDecoder(bytes.NewReader(rest))
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil || raw[0] != '{' {
			entry.Raw, entry.Unreadable = rest, true
			return yield(entry, nil)
		}
		entry.Raw = raw
		rest = bytes.TrimSpace(rest[decoder.InputOffset():])
		if !yield(entry, nil) {
			return false
		}
	}
	return true
}

// Newest returns the last n readable records that keep accepts, oldest first. A
// nil keep accepts all. It reads back from the end only as far as it must.
func (l *Ledger) Newest(n int, keep func(Entry) bool) ([]Entry, error) {
	info, err := os.Stat(l.Path())
	if err != nil {
		return nil, ignoreMissing(err)
	}
	return l.Before(info.Size(), n, keep)
}

// Before is [Ledger.Newest] among the records that start before an offset.
func (l *Ledger) Before(end int64, n int, keep func(Entry) bool) ([]Entry, error) {
	var found []Entry
	position := end
	for window := int64(64 << 10); position > 0 && len(found) < n; window = min(window*4, 8<<20) {
		position = max(0, position-window)
		from, err := l.recordStart(position)
		if err != nil {
			return nil, err
		}
		var batch []Entry
		for entry, err := range ScanFile(l.Path(), from) {
			if err != nil {
				return nil, err
			}
			if entry.Offset >= end {
				break
			}
			if !entry.Unreadable && (keep == nil || keep(entry)) {
				batch = append(batch, entry)
			}
		}
		found = append(batch, found...)
		end = min(end, from) // The next pass reads up to where this one started.
	}
	if len(found) > max(n, 0) {
		found = found[len(found)-n:]
	}
	return found, nil
}

// recordStart returns the offset of the first line at or after from that opens a
// record, or the ledger's size.
func (l *Ledger) recordStart(from int64) (int64, error) {
	if from == 0 {
		return 0, nil
	}
	f, err := os.Open(l.Path())
	if err != nil {
		return 0, err
	}
	defer f.Close()
	at := from - 1
	for reader := bufio.NewReader(io.NewSectionReader(f, at, 1<<62)); ; {
		skipped, err := reader.ReadSlice('\n')
		at += int64(len(skipped))
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if next, err := reader.Peek(1); err != nil || next[0] == '{' {
			return at, nil
		}
	}
}

func ignoreMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
