// Package journal changes a set of files as one, and keeps what they held.
//
// A change is first written whole to the journal, with each file's content
// before and after. Then its temporary files are written, and renamed into
// place. Whenever a process dies, the journal's last entry tells the next one
// what to finish or to roll back. The same entries let a change be undone.
//
// The caller holds the checkout's lock.
package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strconv"

	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/internal/workspace/state"
)

const (
	version = 1
	// The journal keeps between maxFiles-1 and maxFiles times fileBytes of history.
	fileBytes = 64 << 20
	maxFiles  = 16
)

// An entry is a line of JSON, the file contents whose sizes it lists, and a footer: the
// entry's length in 16 hex digits, its outcome, and a line end. The footer lets
// the last entry be found, and its outcome be set, without reading any other.
const footerBytes = 18

const (
	pending byte = 'P'
	placing byte = 'R' // still pending, but every temporary file was written
	done    byte = 'D'
	aborted byte = 'A'
)

// File is one path's change. A nil content is a file that does not exist.
type File struct {
	Path          string // from the workspace root, with no symbolic link on the way
	From          string // set on the new name of a moved file
	Before, After *workspace.Content
}

// Entry is one change.
type Entry struct {
	ID    string
	Note  json.RawMessage // what the caller needs to record the change after a crash
	Files []File
}

// Journal is one checkout's journal.
type Journal struct {
	ws  *workspace.Workspace
	dir string

	newestNumber int // the number of the newest file, as of the last listing
}

// Open returns a workspace's journal. It touches no file.
func Open(ws *workspace.Workspace) *Journal {
	return &Journal{ws: ws, dir: filepath.Join(ws.StateDir, "journal")}
}

type header struct {
	Version int             `json:"version"`
	ID      string          `json:"id"`
	Note    json.RawMessage `json:"note"`
	Files   []fileHeader    `json:"files"`
}

type fileHeader struct {
	Path   string `json:"path"`
	From   string `json:"from,omitempty"`
	Temp   string `json:"temp,omitempty"`
	Before *blob  `json:"before,omitempty"`
	After  *blob  `json:"after,omitempty"`
}

type blob struct {
	Size int64       `json:"size"`
	Mode fs.FileMode `json:"mode"`
}

func blobOf(c *workspace.Content) *blob {
	if c == nil {
		return nil
	}
	return &blob{int64(len(c.Data)), c.Mode}
}

// write appends a pending entry at an offset, and returns the offset of its end.
func write(log *os.File, at int64, e Entry, temps []string) (int64, error) {
	h := header{Version: version, ID: e.ID, Note: e.Note}
	var contents [][]byte
	encode := workspace.EncodePath
	for i, f := range e.Files {
		h.Files = append(h.Files, fileHeader{encode(f.Path), encode(f.From), encode(temps[i]), blobOf(f.Before), blobOf(f.After)})
		contents = append(contents, f.Before.Bytes(), f.After.Bytes())
	}
	line, err := json.Marshal(h)
	if err != nil {
		return 0, err
	}
	size := len(line) + 1 + footerBytes
	for _, content := range contents {
		size += len(content)
	}
	out := bufio.NewWriterSize(io.NewOffsetWriter(log, at), min(size, 256<<10))
	for _, part := range append([][]byte{line, {'\n'}}, contents...) {
		_, _ = out.Write(part) // Flush reports it
	}
	fmt.Fprintf(out, "%016x%c\n", size, pending)
	return at + int64(size), out.Flush()
}

// stored is an entry as it was read back.
type stored struct {
	Entry
	temps   []string
	outcome byte
	end     int64
}

var errTorn = errors.New("the journal entry is incomplete")

func read(log *os.File, at int64) (stored, error) {
	in := bufio.NewReader(io.NewSectionReader(log, at, 1<<62))
	line, err := in.ReadBytes('\n')
	var h header
	if err != nil || json.Unmarshal(line, &h) != nil {
		return stored{}, errTorn
	}
	if h.Version > version {
		return stored{}, state.Newer(log.Name(), h.Version)
	}
	s := stored{Entry: Entry{ID: h.ID, Note: h.Note}, end: at + int64(len(line)) + footerBytes}
	content := func(b *blob) *workspace.Content {
		if b == nil || err != nil {
			return nil
		}
		var data bytes.Buffer
		_, err = io.CopyN(&data, in, b.Size)
		s.end += b.Size
		return &workspace.Content{Data: data.Bytes(), Mode: b.Mode}
	}
	decode := workspace.DecodePath
	for _, f := range h.Files {
		s.Files = append(s.Files, File{Path: decode(f.Path), From: decode(f.From), Before: content(f.Before), After: content(f.After)})
		s.temps = append(s.temps, decode(f.Temp))
	}
	size, outcome := footer(log, s.end)
	if err != nil || size != s.end-at {
		return stored{}, errTorn
	}
	s.outcome = outcome
	return s, nil
}

// footer reads the footer that ends at an offset. The size is 0 if none does.
func footer(log *os.File, end int64) (size int64, outcome byte) {
	var text [footerBytes]byte
	if _, err := log.ReadAt(text[:], end-footerBytes); err != nil || text[footerBytes-1] != '\n' {
		return 0, 0
	}
	size, err := strconv.ParseInt(string(text[:16]), 16, 64)
	if err != nil || size > end {
		return 0, 0
	}
	return size, text[16]
}

// names returns the journal's files, oldest first.
func (j *Journal) names() ([]string, error) {
	entries, err := os.ReadDir(j.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err == nil {
			names = append(names, filepath.Join(j.dir, entry.Name()))
		}
	}
	return names, nil
}

func (j *Journal) name(number int) string { return filepath.Join(j.dir, fmt.Sprintf("%08d", number)) }

// newest opens the last file, if there is one, and returns its size. The folder
// is listed only when the file that was newest last time is gone or full.
func (j *Journal) newest() (*os.File, int64, error) {
	if log, size, err := openSized(j.name(j.newestNumber)); err == nil && size < fileBytes {
		return log, size, nil
	} else if err == nil {
		log.Close()
	}
	names, err := j.names()
	if len(names) == 0 {
		return nil, 0, err
	}
	j.newestNumber, _ = strconv.Atoi(filepath.Base(names[len(names)-1]))
	return openSized(j.name(j.newestNumber))
}

// next opens the file that takes the next entry, and returns its size. When it
// starts a new file it drops the oldest.
func (j *Journal) next() (*os.File, int64, error) {
	log, size, err := j.newest()
	if err != nil || log != nil && size < fileBytes {
		return log, size, err
	}
	if log == nil {
		j.newestNumber = 0
	} else if err := errors.Join(log.Sync(), log.Close()); err != nil {
		return nil, 0, err
	}
	j.newestNumber++
	os.Remove(j.name(j.newestNumber - maxFiles))
	name := j.name(j.newestNumber)
	if err := errors.Join(os.MkdirAll(j.dir, 0o700), os.WriteFile(name, nil, 0o600), atomicfile.SyncDir(j.dir)); err != nil {
		return nil, 0, err
	}
	return openSized(name)
}

func openSized(name string) (*os.File, int64, error) {
	log, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil, 0, err
	}
	size, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, 0, errors.Join(err, log.Close())
	}
	return log, size, nil
}

// Entries yields the changes that were made and are still kept, oldest first.
func (j *Journal) Entries() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		names, err := j.names()
		for _, name := range names {
			var more bool
			if more, err = entriesOf(name, yield); err != nil {
				break
			} else if !more {
				return
			}
		}
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

func entriesOf(name string, yield func(Entry, error) bool) (more bool, err error) {
	log, size, err := openSized(name)
	if err != nil {
		return false, err
	}
	defer log.Close()
	for at := int64(0); at < size; {
		s, err := read(log, at)
		if errors.Is(err, errTorn) {
			break
		} else if err != nil {
			return false, err
		}
		at = s.end
		if s.outcome == done && !yield(s.Entry, nil) {
			return false, nil
		}
	}
	return true, nil
}
