package trace

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// segment is the file under trace/ to which this checkout appends its shared
// records. A new one starts once git may have staged or committed it.
type segment struct {
	Name  string `json:"name"`
	Size  int64  `json:"size"`
	Start int64  `json:"start"` // the ledger offset of its first record
	Moves string `json:"moves"` // the state of HEAD and its reflog when it was started
}

// segmentListFile lists the name and final size of each earlier segment.
const segmentListFile = "ledger.shared"

// SharedFiles returns the absolute paths of the files under trace/, oldest first.
func (l *Ledger) SharedFiles() ([]string, error) {
	entries, err := os.ReadDir(l.ws.Path(SharedDir))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasSuffix(entry.Name(), ".jsonl") {
			paths = append(paths, l.sharedPath(entry.Name()))
		}
	}
	return paths, err
}

func (l *Ledger) sharedPath(name string) string { return filepath.Join(l.ws.Path(SharedDir), name) }

// publish copies the shared record at a ledger offset to trace/.
func (w *Writer) publish(line []byte, at int64) error {
	s := &w.head.Segment
	moves := ""
	if w.ws.Git != nil {
		moves = w.ws.Git.Moves(w.gitHead())
	}
	if s.Name == "" || s.Moves != moves || w.staged() {
		return w.startSegment(line, at, moves)
	}
	var size int64
	if info, err := os.Stat(w.sharedPath(s.Name)); err == nil {
		size = info.Size()
	}
	if size < s.Size { // `git clean` or a power cut lost records, so they are copied again.
		w.head.Published = s.Start
		*s = segment{}
		return w.publishPending()
	}
	if size > s.Size { // a crash came between the copy and the head
		if err := os.Truncate(w.sharedPath(s.Name), s.Size); err != nil {
			return err
		}
	}
	return w.extend(line)
}

// startSegment names the new file by the time and by its first record's hash.
// No other clone has that name, and it reveals a removal of that record.
func (w *Writer) startSegment(line []byte, at int64, moves string) error {
	if old := w.head.Segment; old.Size > 0 {
		if err := appendTo(w.statePath(segmentListFile), fmt.Appendf(nil, "%s %d\n", old.Name, old.Size)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(w.ws.Path(SharedDir), 0o755); err != nil {
		return err
	}
	name := time.Now().UTC().Format(segmentTime) + segmentSuffix(claimedHash(bytes.TrimSpace(line)))
	w.head.Segment = segment{Name: name, Start: at, Moves: moves}
	if err := w.saveHead(); err != nil {
		return err
	}
	return w.extend(line)
}

func segmentSuffix(firstHash string) string {
	return "-" + strings.TrimPrefix(firstHash, "sha256:")[:12] + ".jsonl"
}

func (w *Writer) extend(line []byte) error {
	s := &w.head.Segment
	if err := appendTo(w.sharedPath(s.Name), line); err != nil {
		return err
	}
	s.Size += int64(len(line))
	return nil
}

// staged reports whether git's index names the segment. If it grew after
// `git add`, the commit would hold a file that goes on to change.
func (w *Writer) staged() bool {
	if w.ws.Git == nil {
		return false
	}
	path := filepath.Join(w.ws.Git.Dir, "index")
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	unchanged := os.SameFile(info, w.checkedIndex) && info.ModTime().Equal(w.checkedIndex.ModTime())
	if unchanged {
		return false
	}
	index, _ := os.ReadFile(path)
	name := w.head.Segment.Name
	if bytes.Contains(index, []byte(name[strings.LastIndexByte(name, '-'):])) {
		return true
	}
	w.checkedIndex = info
	return false
}

// publishPending publishes the shared records that trace/ still lacks.
func (w *Writer) publishPending() error {
	for entry, err := range ScanFile(w.Path(), w.head.Published) {
		if err != nil {
			return err
		}
		// publish moves Published past this entry when it has to copy lost records again.
		if entry.Offset < w.head.Published || !entry.Intact() || !entry.Record().Metadata.Shared {
			continue
		}
		if err := w.publish(append(slices.Clip(entry.Raw), '\n'), entry.Offset); err != nil {
			return err
		}
		w.head.Published = max(w.head.Published, entry.End)
	}
	w.head.Published = w.head.Size
	return nil
}
