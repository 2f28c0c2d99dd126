package trace

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// maxProblems bounds a report on a ledger that is damaged throughout.
const maxProblems = 200

// Report is the outcome of checking the ledger and the files under trace/.
type Report struct {
	Records       int       `json:"records"`
	Unlinked      int       `json:"unlinked"`           // written by other tools, so they cannot be verified
	Archived      int       `json:"archived,omitempty"` // records in the archives, which Records leaves out
	SharedFiles   int       `json:"shared_files"`
	SharedRecords int       `json:"shared_records"`
	TornLines     int       `json:"torn_lines"` // moved aside after crashes; never acknowledged
	Problems      []Problem `json:"problems"`
}

// Problem is one piece of damage.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Kind    string `json:"kind"` // altered, removed, cut_off or unreadable
	Record  string `json:"record,omitempty"`
	Message string `json:"message"`
}

// Verify checks every record against its hash and its predecessor, and each
// file's end against what local state remembers. It takes no lock.
func (l *Ledger) Verify() (Report, error) {
	remembered := l.savedHead() // without a head, only the links can be checked
	report := Report{Problems: []Problem{}}
	whole := chain{report: &report, file: LedgerFile, link: "prev_hash", newest: remembered.Hash}
	if l.tracked() { // checkouts and merges then shorten and interleave it
		whole.earlier, whole.newest = map[string]bool{}, ""
	}
	if err := l.checkWithArchives(&whole); err != nil {
		return report, err
	}
	report.Records, report.Unlinked = whole.records-report.Archived, whole.unlinked
	if whole.newest != "" {
		report.add(Problem{File: LedgerFile, Line: whole.line + 1, Kind: "cut_off",
			Message: fmt.Sprintf("the ledger was cut off: its newest record, %.19s, is missing", whole.newest)})
	}
	torn, _ := os.ReadFile(l.statePath(tornFile))
	report.TornLines = bytes.Count(torn, []byte("\n"))
	return report, l.verifyShared(&report, remembered.Segment)
}

func (l *Ledger) verifyShared(report *Report, current segment) error {
	sizes := l.segmentSizes(current)
	paths, err := l.SharedFiles()
	for _, each := range paths {
		name := filepath.Base(each)
		shared := chain{report: report, file: path.Join(SharedDir, name), link: "prev_shared_hash", shared: true}
		if err := shared.check(ScanFile(each, 0)); err != nil {
			return err
		}
		report.SharedFiles++
		report.SharedRecords += shared.records
		if info, err := os.Stat(each); err == nil && info.Size() < sizes[name] {
			report.add(Problem{File: shared.file, Kind: "cut_off",
				Message: fmt.Sprintf("the file was cut short: it has %d of the %d bytes written", info.Size(), sizes[name])})
		}
	}
	return err
}

// VerifyShared checks the content of one file from trace/, given by its path
// from the workspace root.
func VerifyShared(file string, content []byte) []Problem {
	var report Report
	shared := chain{report: &report, file: file, link: "prev_shared_hash", shared: true}
	_ = shared.check(Scan(bytes.NewReader(content))) // reading memory cannot fail
	return report.Problems
}

func (r *Report) add(p Problem) {
	if len(r.Problems) < maxProblems {
		r.Problems = append(r.Problems, p)
	}
}

// chain follows the links through one file.
type chain struct {
	report  *Report
	file    string
	link    string          // the member that names the predecessor
	shared  bool            // the file is under trace/, where only remit writes
	earlier map[string]bool // if set, any earlier record may be the predecessor
	newest  string          // a hash that must occur; cleared when it does

	records, unlinked, line int
	last                    string

	archived map[string]string // the last hash of each archive, as the records of archiving give it
	first    bool              // the next record is the first of its file
	gaps     []gap             // at the starts of files; an archive that was deleted may explain one
}

func (c *chain) check(entries iter.Seq2[Entry, error]) error {
	for entry, err := range entries {
		if err != nil {
			return err
		}
		c.line = entry.Line
		switch {
		case entry.Linked():
			c.checkRecord(entry)
		case c.shared:
			c.fail(entry, "unreadable", "this line is not a record that remit wrote")
		default:
			c.unlinked++
		}
	}
	return nil
}

func (c *chain) checkRecord(entry Entry) {
	hash, previous := claimedHash(entry.Raw), readLink(entry.Raw, c.link)
	switch {
	case !entry.Intact():
		c.fail(entry, "altered", "this record was altered: it no longer matches its hash")
	case c.shared && c.records == 0:
		if !strings.HasSuffix(c.file, segmentSuffix(hash)) {
			c.fail(entry, "removed", "the record that this file started with, and is named after, was removed")
		}
	case !c.mayFollow(previous):
		p := c.problem(entry, "removed", fmt.Sprintf("the record before this one, %.19s, was removed, moved or rewritten", previous))
		if c.first {
			c.gaps = append(c.gaps, gap{previous, p})
		} else {
			c.report.add(p)
		}
	}
	c.noteArchiving(entry)
	c.first = false
	c.records++
	c.last = hash
	if c.earlier != nil {
		c.earlier[hash] = true
	}
	if hash == c.newest {
		c.newest = ""
	}
}

// mayFollow reports whether the next record may name this hash as its predecessor.
func (c *chain) mayFollow(previous string) bool {
	startsChain := c.earlier != nil && previous == "" // Each clone starts its own in a tracked ledger.
	return previous == c.last || c.earlier[previous] || startsChain
}

func (c *chain) fail(entry Entry, kind, message string) {
	c.report.add(c.problem(entry, kind, message))
}

func (c *chain) problem(entry Entry, kind, message string) Problem {
	return Problem{File: c.file, Line: entry.Line, Kind: kind, Record: entry.Record().ID, Message: message}
}

// readLink reads a link without parsing the line: the links come just before the final hash.
func readLink(line []byte, member string) string {
	const links = 2 * (len(`,"prev_shared_hash":""`) + hashLength)
	tail := line[max(0, len(line)-sealLength-links):]
	_, value, found := bytes.Cut(tail, []byte(`,"`+member+`":"`))
	if !found || len(value) < hashLength {
		return ""
	}
	return string(value[:hashLength])
}
