package gate

import (
	"bytes"
	"path"
	"slices"

	"remit/internal/workspace"
)

// maxPairs bounds the comparisons made to find files that were moved and edited.
const maxPairs = 10_000

// WithMoves returns the files with From set on each new one that continues a
// deleted one, so that its lines keep their history and the deletion needs no
// approval. As in git, that takes the same content, or else half of it.
func WithMoves(files []File) []File {
	var gone, made []int
	marked := Origins(files)
	for i, f := range files {
		_, isOrigin := marked[f.Path]
		switch {
		case f.Before != nil && f.After == nil && !isOrigin:
			gone = append(gone, i)
		case f.Before == nil && f.After != nil && f.From == "":
			made = append(made, i)
		}
	}
	if len(gone) == 0 || len(made) == 0 {
		return files
	}
	files = slices.Clone(files)
	gone, made = pairEqual(files, gone, made)
	if len(gone)*len(made) <= maxPairs {
		pairSimilar(files, gone, made)
	}
	return files
}

// pairEqual marks the moves that kept a file's content, and returns the indexes
// of the files that are left.
func pairEqual(files []File, gone, made []int) (goneLeft, madeLeft []int) {
	key := func(file string, c *workspace.Content) string {
		if len(c.Data) == 0 { // all empty files are equal, so only the name can tell
			return path.Base(file)
		}
		return c.Hash() + c.Mode.Type().String()
	}
	byContent := map[string][]int{}
	for _, i := range gone {
		k := key(files[i].Path, files[i].Before)
		byContent[k] = append(byContent[k], i)
	}
	paired := map[int]bool{}
	for _, i := range made {
		k := key(files[i].Path, files[i].After)
		origins := byContent[k]
		if len(origins) == 0 {
			madeLeft = append(madeLeft, i)
			continue
		}
		files[i].From = files[origins[0]].Path
		paired[origins[0]] = true
		byContent[k] = origins[1:]
	}
	return slices.DeleteFunc(gone, func(i int) bool { return paired[i] }), madeLeft
}

// pairSimilar gives each new file the deleted one with which it shares most.
func pairSimilar(files []File, gone, made []int) {
	if len(gone) == 0 {
		return
	}
	old := map[int]lineBytes{}
	for _, i := range gone {
		old[i] = countLines(files[i].Before)
	}
	for _, i := range made {
		lines := countLines(files[i].After)
		best, bestShare := -1, 0.0
		for _, j := range gone {
			size := max(len(files[i].After.Data), len(files[j].Before.Data), 1)
			if share := float64(lines.shared(old[j])) / float64(size); share >= 0.5 && share > bestShare {
				best, bestShare = j, share
			}
		}
		if best >= 0 {
			files[i].From = files[best].Path
			delete(old, best)
		}
	}
}

// lineBytes holds how many of a file's bytes each distinct line accounts for.
type lineBytes map[string]int

func countLines(c *workspace.Content) lineBytes {
	counts := lineBytes{}
	if !c.IsLink() {
		for line := range bytes.Lines(c.Data) {
			counts[string(line)] += len(line)
		}
	}
	return counts
}

func (a lineBytes) shared(b lineBytes) (n int) {
	if len(b) < len(a) {
		a, b = b, a
	}
	for line, size := range a {
		n += min(size, b[line])
	}
	return n
}

// Origins returns, for each moved file's old path, the content that it had.
func Origins(files []File) map[string]*workspace.Content {
	moved := map[string]*workspace.Content{}
	for _, f := range files {
		if f.From != "" {
			moved[f.From] = nil
		}
	}
	for _, f := range files {
		if _, ok := moved[f.Path]; ok {
			moved[f.Path] = f.Before
		}
	}
	return moved
}

// Deleted returns the files that a change deletes for good, with what they held.
// It leaves out those that were moved, to a new name or over another file.
func Deleted(files []File) map[string]*workspace.Content {
	deleted := map[string]*workspace.Content{}
	for _, f := range files {
		if f.Before != nil && f.After == nil {
			deleted[f.Path] = f.Before
		}
	}
	if len(deleted) == 0 {
		return nil
	}
	overwritten := map[string]bool{}
	for _, f := range files {
		delete(deleted, f.From)
		if f.Before != nil && len(f.After.Bytes()) > 0 {
			overwritten[f.After.Hash()] = true
		}
	}
	for file, content := range deleted {
		if len(overwritten) > 0 && overwritten[content.Hash()] {
			delete(deleted, file)
		}
	}
	return deleted
}

// withoutHalfMoves makes a plain new file of each one whose origin is not among the files.
func withoutHalfMoves(files []File) []File {
	origins := Origins(files)
	for i, f := range files {
		if origins[f.From] == nil {
			files[i].From = ""
		}
	}
	return files
}
