package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// Mode is the kind of a tree's entry, as git prints it.
type Mode string

// The modes of everything but a folder.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeLink       Mode = "120000"
	ModeSubmodule  Mode = "160000"

	modeAbsent Mode = "000000"
)

// FileMode returns the mode that a checkout gives the file.
func (m Mode) FileMode() fs.FileMode {
	switch m {
	case ModeExecutable:
		return 0o755
	case ModeLink:
		return fs.ModeSymlink | fs.ModePerm
	}
	return 0o644
}

// Entry is what a tree holds at a path. The zero Entry means that it holds nothing.
type Entry struct {
	Mode Mode
	ID   string
}

// Exists reports whether the tree has the path.
func (e Entry) Exists() bool { return e.ID != "" }

// IsRegular reports whether the entry is a file, executable or not.
func (e Entry) IsRegular() bool { return e.Mode == ModeFile || e.Mode == ModeExecutable }

// IsBlob reports whether the entry has content to read: it is a file or a link.
func (e Entry) IsBlob() bool { return e.IsRegular() || e.Mode == ModeLink }

// EmptyTree returns the id of the tree with no files, in the same hash format as
// the full id that it is given. Git knows this tree without storing it.
func EmptyTree(like string) string {
	object := []byte("tree 0\x00")
	if len(like) == 2*sha256.Size {
		return fmt.Sprintf("%x", sha256.Sum256(object))
	}
	return fmt.Sprintf("%x", sha1.Sum(object))
}

// TreeEntry is one line of a tree's listing.
type TreeEntry struct {
	Entry
	Path string
	Size int64 // Only [Runner.ListWithSizes] sets it.
}

// Listing returns all of a tree's files in the format of `git ls-tree -r -z`, of
// which receipts store a digest.
func (r Runner) Listing(ctx context.Context, tree string) ([]byte, error) {
	return r.lsTree(ctx, "-r", "--end-of-options", tree)
}

// List returns all of a tree's files, links and submodules.
func (r Runner) List(ctx context.Context, tree string) ([]TreeEntry, error) {
	return parseTree(r.Listing(ctx, tree))
}

// ParseListing returns the entries of a [Runner.Listing].
func ParseListing(listing []byte) ([]TreeEntry, error) { return parseTree(listing, nil) }

// ListWithSizes is [Runner.List] with each file's size, which takes longer.
func (r Runner) ListWithSizes(ctx context.Context, tree string) ([]TreeEntry, error) {
	return parseTree(r.lsTree(ctx, "-r", "--long", "--end-of-options", tree))
}

// ListFolder returns what is directly inside one of a tree's folders.
func (r Runner) ListFolder(ctx context.Context, tree, dir string) ([]TreeEntry, error) {
	return parseTree(r.lsTree(ctx, "--", tree, "./"+dir+"/"))
}

func (r Runner) lookUp(ctx context.Context, tree, path string) (Entry, error) {
	entries, err := parseTree(r.lsTree(ctx, "--", tree, "./"+path))
	if len(entries) != 1 || entries[0].Path != path {
		return Entry{}, err
	}
	return entries[0].Entry, nil
}

// lsTree runs git ls-tree, which takes a path literally if it starts with "./".
func (r Runner) lsTree(ctx context.Context, args ...string) ([]byte, error) {
	return r.Run(ctx, append([]string{"ls-tree", "-z", "--full-tree"}, args...)...)
}

// parseTree reads lines of the form "MODE TYPE ID [SIZE]\tPATH".
func parseTree(out []byte, err error) ([]TreeEntry, error) {
	if err != nil {
		return nil, err
	}
	lines := Fields(out)
	entries := make([]TreeEntry, 0, len(lines))
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(about)
		if len(fields) < 3 || path == "" {
			return nil, fmt.Errorf("git ls-tree printed %q", line)
		}
		entry := TreeEntry{Entry: Entry{Mode(fields[0]), fields[2]}, Path: path}
		if len(fields) > 3 {
			entry.Size, _ = strconv.ParseInt(fields[3], 10, 64) // A submodule has "-".
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Difference is a path at which two trees differ.
type Difference struct {
	Path          string
	From          string // The earlier path. It equals Path unless the file was renamed.
	Before, After Entry
}

// HasSubmodule reports whether either side is a submodule.
func (d Difference) HasSubmodule() bool {
	return d.Before.Mode == ModeSubmodule || d.After.Mode == ModeSubmodule
}

// Diff compares two commits or trees. A renamed file is a removal and an addition.
func (r Runner) Diff(ctx context.Context, from, to string) ([]Difference, error) {
	return r.diffTree(ctx, "--no-renames", from, to)
}

// DiffWithRenames is [Runner.Diff] with one difference for each file that git takes
// to have been renamed.
func (r Runner) DiffWithRenames(ctx context.Context, from, to string) ([]Difference, error) {
	return r.diffTree(ctx, "--find-renames", from, to)
}

// DiffIndex compares a commit, or no files if it is "", with the index. It leaves out
// unresolved conflicts and files that are only marked with `git add -N`.
func (r Runner) DiffIndex(ctx context.Context, commit string) (_ []Difference, err error) {
	if commit == "" {
		if commit, err = Trimmed(r.Pipe(ctx, nil, "hash-object", "-t", "tree", "--stdin")); err != nil {
			return nil, err
		}
	}
	return parseDiff(r.Run(ctx, "diff-index", "--cached", "-z", "--raw", "--ignore-submodules=none", "--no-renames",
		"--diff-filter=ADMT", "--ita-invisible-in-index", "--end-of-options", commit, "--"))
}

func (r Runner) diffTree(ctx context.Context, renames, from, to string) ([]Difference, error) {
	// Without --ignore-submodules=none, a line in .gitmodules could hide a change.
	return parseDiff(r.Run(ctx, "diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", renames, "--end-of-options", from, to, "--"))
}

// Replaced lists each time that a commit changed or removed a file under dir. The
// commits are chosen by revisions, as in git log.
func (r Runner) Replaced(ctx context.Context, revisions []string, dir string) ([]Difference, error) {
	log := []string{"log", "--format=", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature", "--full-history", "--diff-filter=DMT"}
	return parseDiff(r.Run(ctx, slices.Concat(log, revisions, []string{"--", dir})...))
}

// parseDiff reads the format of --raw -z: ":MODE MODE ID ID STATUS", then one path,
// or two for a rename.
func parseDiff(out []byte, err error) ([]Difference, error) {
	if err != nil {
		return nil, err
	}
	side := func(mode, id string) Entry {
		if Mode(mode) == modeAbsent {
			return Entry{}
		}
		return Entry{Mode(mode), id}
	}
	var all []Difference
	for fields := Fields(out); len(fields) > 0; {
		about := strings.Fields(strings.TrimLeft(fields[0], "\n:"))
		paths := 1
		if len(about) == 5 && about[4][0] == 'R' {
			paths = 2
		}
		if len(about) != 5 || len(fields) <= paths {
			return nil, fmt.Errorf("git printed %q in a list of changes", fields[0])
		}
		all = append(all, Difference{From: fields[1], Path: fields[paths], Before: side(about[0], about[2]), After: side(about[1], about[3])})
		fields = fields[1+paths:]
	}
	return all, nil
}
