package trace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"

	"remit/internal/workspace/state"
)

// recover updates the head when the ledger has changed since the head was saved.
//
// Records that link to the head's record were written just before a crash, and
// are adopted. If the head's record is gone, the next record still links to
// it, so that [Ledger.Verify] always reports the gap.
func (w *Writer) recover(size int64, replaced bool) error {
	size, err := w.repairLastLine(size)
	if err != nil {
		return err
	}
	changedByGit := (replaced || size < w.head.Size) && w.tracked()
	switch {
	case w.head.Version == 0 || changedByGit:
		err = w.startFromEnd(size)
	case replaced || size < w.head.Size:
		w.head.Published, w.head.Segment.Start = size, size
	default:
		err = w.adoptRecords()
	}
	if err != nil {
		return err
	}
	w.head.Size = size
	if err := w.publishPending(); err != nil {
		return err
	}
	return w.saveHead()
}

func (l *Ledger) tracked() bool {
	return l.ws.Git != nil && l.ws.Git.Tracks(context.Background(), LedgerFile)
}

// adoptRecords moves the head past the records that were appended after it was saved.
func (w *Writer) adoptRecords() error {
	for entry, err := range ScanFile(w.Path(), w.head.Size) {
		if err != nil {
			return err
		}
		if readLink(entry.Raw, "prev_hash") == w.head.Hash && entry.Intact() {
			w.advanceHead(entry.Record())
		} else if w.head.Published == entry.Offset { // An old record that a person restored is not shared again.
			w.head.Published = entry.End
		}
	}
	return nil
}

// startFromEnd makes a new head from the ledger's newest record.
func (w *Writer) startFromEnd(size int64) error {
	w.head = head{Published: size}
	newest, err := w.Newest(1, func(e Entry) bool { return e.Linked() })
	if err != nil || len(newest) == 0 {
		return err
	}
	r := newest[0].Record()
	if r.Metadata.Format > format {
		return state.Newer(LedgerFile, r.Metadata.Format)
	}
	w.advanceHead(r)
	return nil
}

func (w *Writer) advanceHead(r *Record) {
	w.head.Hash = r.Hash
	if r.Metadata.Shared {
		w.head.SharedHash = r.Hash
	}
}

// repairLastLine makes the ledger end in a line end, and returns its new size. A
// record that a crash left incomplete is moved to ledger.torn. Any other line
// only gets its line end.
func (w *Writer) repairLastLine(size int64) (int64, error) {
	line, err := lastLine(w.file, size)
	if err != nil || len(line) == 0 {
		return size, err
	}
	const opening = `{"version":"` + specVersion + `","id":"`
	// A crash can also leave less than the opening, or a run of zeros.
	fragment := w.head.Hash != "" && (line[0] == '{' || line[0] == 0)
	ours := bytes.HasPrefix(line, []byte(opening)) || fragment
	if !ours || json.Valid(line) {
		_, err := w.file.WriteString("\n")
		return size + 1, err
	}
	if err := appendTo(w.statePath(tornFile), append(line, '\n')); err != nil {
		return size, err
	}
	size -= int64(len(line))
	return size, os.Truncate(w.Path(), size)
}

const tornFile = "ledger.torn"

// lastLine returns what follows the file's last line end.
func lastLine(f *os.File, size int64) ([]byte, error) {
	for window := int64(4 << 10); ; window *= 8 {
		tail := make([]byte, min(window, size))
		if _, err := f.ReadAt(tail, size-int64(len(tail))); err != nil {
			return nil, err
		}
		if i := bytes.LastIndexByte(tail, '\n'); i >= 0 || window >= size {
			return tail[i+1:], nil
		}
	}
}

func appendTo(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
