package receipt

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"remit/internal/git"
	"remit/internal/text/textdiff"
)

// These limits bound the size of a receipt and the time to make it. A file that
// exceeds one is named as a whole.
const (
	maxRuns      = 2000 // in one receipt
	maxFileRuns  = 500
	maxFileBytes = 4 << 20
)

// Change names what an intent changed, so that the change can be recognised on another
// base. It holds only hashes.
type Change struct {
	Head  string `json:"head,omitempty"` // the commit that was checked out
	Fork  string `json:"fork,omitempty"` // the commit at which that left the default branch
	Files []File `json:"files"`
}

// File is the change to one file.
type File struct {
	Path   string   `json:"path"`
	Before string   `json:"before,omitempty"` // git's id of the content; empty for a new file
	After  string   `json:"after,omitempty"`  // empty for a deleted file
	Mode   git.Mode `json:"mode,omitempty"`   // if the change set it
	// Runs are the changed lines with their neighbours, in order, each as
	// "LINES:CRC-32 OF THE FIRST:SHA-256 OF ALL". With none, only After identifies the change.
	Runs []string `json:"runs,omitempty"`
}

// Tree is the files of a commit or a snapshot.
type Tree struct {
	Listing []byte // as for [Describe]
	Entries map[string]git.Entry
	objects *git.Objects
}

// NewTree returns the tree with a listing, whose files are read from objects.
func NewTree(listing []byte, objects *git.Objects) (*Tree, error) {
	entries, err := git.ParseListing(listing)
	t := &Tree{Listing: listing, Entries: make(map[string]git.Entry, len(entries)), objects: objects}
	for _, e := range entries {
		t.Entries[e.Path] = e.Entry
	}
	return t, err
}

// lines returns a file's lines between two empty strings, which stand for its start and
// its end. It returns nil for anything but a text file.
func (t *Tree) lines(path string) (lines []string, err error) {
	entry := t.Entries[path]
	if !entry.IsRegular() {
		return nil, nil
	}
	err = t.objects.Stream(entry.ID, func(content io.Reader, size int64) error {
		if size > maxFileBytes {
			return nil
		}
		data, err := io.ReadAll(content)
		if !textdiff.Binary(data) {
			lines = slices.Concat([]string{""}, textdiff.Lines(data), []string{""})
		}
		return err
	})
	return lines, err
}

// Differing returns the paths at which two trees differ, in order.
func (t *Tree) Differing(other *Tree) (paths []string) {
	for path, entry := range t.Entries {
		if other.Entries[path] != entry {
			paths = append(paths, path)
		}
	}
	for path := range other.Entries {
		if !t.Entries[path].Exists() {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Compare returns the hunks that turn a file into its version in another tree.
func (t *Tree) Compare(path string, other *Tree) ([]textdiff.Hunk, error) {
	var sides [2][]string
	for i, tree := range []*Tree{t, other} {
		lines, err := tree.lines(path)
		if err != nil {
			return nil, err
		} else if lines != nil {
			sides[i] = lines[1 : len(lines)-1]
		}
	}
	return textdiff.Compare(sides[0], sides[1]), nil
}

// Add adds the change to a file between two trees, if there is one.
func (c *Change) Add(path string, before, after *Tree) error {
	was, is := before.Entries[path], after.Entries[path]
	if was == is {
		return nil
	}
	f := File{Path: path, Before: was.ID, After: is.ID}
	if was.Mode != is.Mode {
		f.Mode = is.Mode
	}
	old, oldErr := before.lines(path)
	now, err := after.lines(path)
	if err = cmp.Or(oldErr, err); err != nil {
		return err
	}
	if old != nil && now != nil {
		room := maxRuns
		for _, other := range c.Files {
			room -= len(other.Runs)
		}
		if hunks := textdiff.Compare(old, now); len(hunks) <= min(room, maxFileRuns) {
			for _, s := range runsAround(hunks, old, now) {
				f.Runs = append(f.Runs, nameOf(now[s.Start:s.End]))
			}
		}
	}
	c.Files = append(c.Files, f)
	return nil
}

// IsExactly reports whether a tree holds exactly what was checked. A scope such as lib/** does not own the submodule lib
// itself, so only the change names its commit.
func (r *Receipt) IsExactly(t *Tree) bool {
	moved := func(f File) bool { return !r.Content.Scope.Owns(f.Path) && t.Entries[f.Path].ID != f.After }
	return r.Content.Names(t.Listing) && (r.Change == nil || !slices.ContainsFunc(r.Change.Files, moved))
}

// File returns the change to a file, or nil. The change itself may be nil, as it is in
// a receipt of the first release.
func (c *Change) File(path string) *File {
	if c != nil {
		for i := range c.Files {
			if c.Files[i].Path == path {
				return &c.Files[i]
			}
		}
	}
	return nil
}

// Span is the lines [Start, End) of a file, counted from 1.
type Span struct{ Start, End int }

// runsAround widens each hunk by a line on each side, which is what git keeps as it is
// when it merges without a conflict. It widens a run further until it occurs once in the
// new text and never in the old, so that like lines elsewhere cannot hide an edit.
func runsAround(hunks []textdiff.Hunk, old, lines []string) (runs []Span) {
	for _, h := range hunks {
		var run Span
		for margin := 1; ; margin *= 2 {
			run = Span{max(0, h.New-margin), min(len(lines), h.NewEnd+margin)}
			if want := lines[run.Start:run.End]; count(want, lines) == 1 && count(want, old) == 0 {
				break
			}
		}
		for len(runs) > 0 && runs[len(runs)-1].End > run.Start {
			last := runs[len(runs)-1]
			run = Span{min(last.Start, run.Start), max(last.End, run.End)}
			runs = runs[:len(runs)-1]
		}
		runs = append(runs, run)
	}
	return runs
}

// count returns how often a run occurs in some lines, up to 2.
func count(run, lines []string) (n int) {
	for at := 0; at+len(run) <= len(lines) && n < 2; at++ {
		if slices.Equal(lines[at:at+len(run)], run) {
			n++
		}
	}
	return n
}

func checksum(line string) uint32 { return crc32.ChecksumIEEE([]byte(line)) }

func nameOf(run []string) string {
	digest := sha256.New()
	for _, line := range run {
		fmt.Fprintf(digest, "%d %s", len(line), line)
	}
	return fmt.Sprintf("%d:%08x:%x", len(run), checksum(run[0]), digest.Sum(nil)[:16])
}

// Find reports whether a tree has the change as it was made. If the file differs in
// other places, it also returns the lines at which the change now lies.
func (f *File) Find(t *Tree) (at []Span, found bool, err error) {
	entry := t.Entries[f.Path]
	if f.Mode != "" && entry.Mode != f.Mode {
		return nil, false, nil
	}
	onlyMode := f.Before == f.After
	if entry.ID == f.After || onlyMode {
		return nil, true, nil
	}
	if len(f.Runs) == 0 {
		return nil, false, nil
	}
	lines, err := t.lines(f.Path)
	if err != nil {
		return nil, false, err
	}
	start := 0
	for _, run := range f.Runs {
		var length int
		var first uint32
		if _, err := fmt.Sscanf(run, "%d:%x:", &length, &first); err != nil || length < 1 {
			return nil, false, nil
		}
		for ; ; start++ {
			if length > len(lines)-start {
				return nil, false, nil
			}
			if checksum(lines[start]) == first && nameOf(lines[start:start+length]) == run {
				break
			}
		}
		at = append(at, Span{start, start + length})
		start += length
	}
	return at, true, nil
}

// Outside reports whether any hunk of a diff that leads to a file lies apart from all the
// spans that [File.Find] returned for it. A hunk that touches a span counts as the same
// change, since two diffs can place it differently among like lines.
func Outside(at []Span, hunks []textdiff.Hunk) bool {
	return at != nil && slices.ContainsFunc(hunks, func(h textdiff.Hunk) bool {
		return !slices.ContainsFunc(at, func(s Span) bool { return s.Start <= h.NewEnd && h.New+1 < s.End })
	})
}
