package trace

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

// An archive holds the oldest lines of the ledger, unchanged and compressed. Its name is a
// serial number and a hash of its first record. Its gzip header holds its latest time.
const (
	archiveDir    = "archive"
	archiveSuffix = ".jsonl.gz"
)

// Archive is what [Writer.Archive] moved. It is also the payload of the record that says so,
// which explains the start of the chain if the file is deleted.
type Archive struct {
	File     string `json:"file"` // its name; see [Ledger.ArchiveDir]
	Records  int    `json:"records"`
	Bytes    int64  `json:"bytes"` // that the ledger lost
	LastHash string `json:"last_hash,omitempty"`
}

// ArchiveDir returns the absolute path of the folder of archives.
func (l *Ledger) ArchiveDir() string { return l.statePath(archiveDir) }

// Archive moves the ledger's first records into an archive, up to the first that is not older
// than a time. If there are none, it changes nothing. A crash at any point loses no record.
func (w *Writer) Archive(before time.Time) (a Archive, err error) {
	if w.tracked() {
		return a, fault.New(fault.Validation, "git tracks %s, so it cannot be archived", LedgerFile).
			Then("Run `git rm --cached %s` first; the files under %s/ are what a team shares.", LedgerFile, SharedDir)
	}
	var newest time.Time
	for entry, err := range ScanFile(w.Path(), 0) {
		if err != nil {
			return a, err
		}
		t := entry.time()
		if !t.Before(before) && entry.Offset >= a.Bytes {
			break
		}
		if a.Records, a.Bytes = a.Records+1, entry.End; entry.Linked() {
			a.LastHash = claimedHash(entry.Raw)
		}
		if t.After(newest) {
			newest = t
		}
	}
	if a.Records == 0 {
		return a, nil
	}
	serial := 0
	if earlier := w.archives(); len(earlier) > 0 {
		number, _, _ := strings.Cut(earlier[len(earlier)-1], "-")
		serial, _ = strconv.Atoi(number)
	}
	a.File = fmt.Sprintf("%04d%s", serial+1, w.nextArchiveSuffix())
	if err := w.compress(a, newest); err != nil {
		return a, workspace.Explain("the archive", err)
	}
	payload, _ := json.Marshal(a) // it has only texts and numbers
	if err := w.Append(&Record{Event: Archived, Payload: payload}); err != nil {
		return a, err
	}
	return a, workspace.Explain(LedgerFile, w.dropFirst(a.Bytes))
}

func (e Entry) time() time.Time {
	if t, known := e.linkedTime(); known {
		return t
	}
	return e.Record().Timestamp
}

func (w *Writer) compress(a Archive, newest time.Time) error {
	if err := os.MkdirAll(w.ArchiveDir(), 0o700); err != nil {
		return err
	}
	return writeThenRename(w.statePath("archive.next"), filepath.Join(w.ArchiveDir(), a.File), func(out io.Writer) error {
		packer := gzip.NewWriter(out)
		packer.ModTime = newest.Add(time.Second) // the header drops fractions
		_, err := io.Copy(packer, io.NewSectionReader(w.file, 0, a.Bytes))
		return errors.Join(err, packer.Close())
	})
}

// dropFirst replaces the ledger with one that lacks its first bytes.
func (w *Writer) dropFirst(size int64) (err error) {
	err = writeThenRename(w.Path()+".tmp", w.Path(), func(out io.Writer) error {
		_, err := io.Copy(out, io.NewSectionReader(w.file, size, 1<<62))
		return errors.Join(err, w.file.Close()) // Windows cannot replace a file that is open.
	})
	if err != nil {
		return err
	}
	h := &w.head
	h.Size, h.Published, h.Segment.Start = h.Size-size, max(0, h.Published-size), max(0, h.Segment.Start-size)
	if err := errors.Join(w.saveHead(), ignoreMissing(os.Remove(w.statePath(backupFile)))); err != nil {
		return err
	}
	if _, _, err = w.ensureLedger(); err == nil {
		w.file, err = os.OpenFile(w.Path(), os.O_RDWR|os.O_APPEND, 0)
	}
	return err
}

// writeThenRename makes a file durably, without holding its content in memory.
func writeThenRename(temp, path string, write func(io.Writer) error) error {
	f, err := os.Create(temp)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

// nextArchiveSuffix returns the end of the name that an archive of the present ledger gets.
func (l *Ledger) nextArchiveSuffix() string {
	for entry := range ScanFile(l.Path(), 0) {
		return "-" + strings.TrimPrefix(workspace.Hash(entry.Raw), "sha256:")[:12] + archiveSuffix
	}
	return "-none" + archiveSuffix
}

// archives returns the names of the archives, oldest first. It leaves out one whose
// records are still in the ledger, as after a crash.
func (l *Ledger) archives() (names []string) {
	entries, _ := os.ReadDir(l.ArchiveDir())
	if len(entries) == 0 {
		return nil
	}
	unfinished := l.nextArchiveSuffix()
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), archiveSuffix) && !strings.HasSuffix(e.Name(), unfinished) {
			names = append(names, e.Name())
		}
	}
	return names
}

// scanArchive is [ScanFile] for an archive. It yields nothing if all its records are older than since.
func (l *Ledger) scanArchive(name string, since time.Time) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		path := filepath.Join(l.ArchiveDir(), name)
		f, err := os.Open(path)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		defer f.Close()
		unpacked, err := gzip.NewReader(f)
		if err == nil && !unpacked.ModTime.Before(since) {
			for entry, failure := range Scan(unpacked) {
				if err = failure; err != nil || !yield(entry, nil) {
					break
				}
			}
		}
		if err != nil {
			yield(Entry{}, fault.New(fault.Internal, "the archive %s is damaged: %w", path, err).Then("Restore it from a backup, or move it out of that folder."))
		}
	}
}

// All yields the records of the archives, and then those of the ledger.
func (l *Ledger) All() iter.Seq2[Entry, error] { return l.Since(time.Time{}, 0) }

// Since is [Ledger.All] without the archives that end before a time, and without the ledger
// before an offset. It may still yield older records.
func (l *Ledger) Since(t time.Time, offset int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for _, name := range l.archives() {
			for entry, err := range l.scanArchive(name, t) {
				if !yield(entry, err) {
					return
				}
			}
		}
		for entry, err := range ScanFile(l.Path(), offset) {
			// Lines are counted from the offset, so there is no saying where an unreadable one is.
			if (offset == 0 || !entry.Unreadable) && !yield(entry, err) {
				return
			}
		}
	}
}

// Relocate takes what [Ledger.End] was at some time, and returns where that place is now.
// It has moved only if records have been archived since.
func (l *Ledger) Relocate(end int64, at time.Time) int64 {
	const coarsestClock = 2 * time.Second
	if info, err := os.Stat(l.ArchiveDir()); err != nil || info.ModTime().Before(at.Add(-coarsestClock)) {
		return end
	}
	at = at.Truncate(time.Millisecond)
	older, _ := l.Newest(1, func(e Entry) bool { return e.time().Before(at) })
	if len(older) == 0 {
		return 0
	}
	return min(end, older[0].End)
}

// A gap is a file's first record, which does not follow the last of the file before.
type gap struct {
	previous string
	problem  Problem
}

// checkWithArchives follows the chain through the archives and the ledger. An archive may have
// been deleted, but not changed.
func (l *Ledger) checkWithArchives(c *chain) error {
	c.archived = map[string]string{}
	ends := map[string]string{}
	names := l.archives()
	for _, name := range names {
		c.file, c.first = filepath.Join(l.ArchiveDir(), name), true
		if err := c.check(l.scanArchive(name, time.Time{})); err != nil {
			c.report.add(Problem{File: c.file, Kind: "unreadable", Message: fault.From(err).Message})
		} else {
			ends[name] = c.last
		}
	}
	c.report.Archived = c.records
	c.file, c.first, c.line = LedgerFile, true, 0
	if err := c.check(ScanFile(l.Path(), 0)); err != nil {
		return err
	}
	for _, name := range names {
		if end, read := ends[name]; read && c.archived[name] != "" && c.archived[name] != end {
			c.report.add(Problem{File: filepath.Join(l.ArchiveDir(), name), Kind: "cut_off",
				Message: fmt.Sprintf("the archive was cut off: its newest record, %.19s, is missing", c.archived[name])})
		}
	}
	lastHashes := slices.Collect(maps.Values(c.archived))
	for _, g := range slices.Backward(c.gaps) {
		if !slices.Contains(lastHashes, g.previous) {
			c.report.Problems = slices.Insert(c.report.Problems, 0, g.problem)
		}
	}
	return nil
}

func (c *chain) noteArchiving(entry Entry) {
	if c.archived == nil || !bytes.Contains(entry.Raw, []byte(`"event_type":"`+Archived+`"`)) || !entry.Intact() {
		return
	}
	var a Archive
	if r := entry.Record(); r.Event == Archived && json.Unmarshal(r.Payload, &a) == nil {
		c.archived[a.File] = a.LastHash
	}
}
