package transact

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
)

// Written is a path that the command itself changed, as far as it is known without
// holding its content.
type Written struct {
	Path   string
	Size   int64 // of the old and the new content together
	Edited bool  // it was a regular file, and still is
	// Reformatted is set for an edit of a guarded file that changes only white space,
	// quotes and commas.
	Reformatted bool
}

// Written lists the command's own changes to the working tree. It reads them only if it
// must, to tell them from what git took out of existing commits.
func (t *Tx) Written(ctx context.Context) ([]Written, error) {
	fromCommits := map[string]bool{}
	if t.usedHistory() {
		if err := t.skim(ctx); err != nil {
			return nil, err
		}
		for _, f := range t.FromCommits {
			fromCommits[f.Path] = true
		}
	}
	var all []Written
	for _, c := range t.changes {
		name := t.name(c)
		if !t.isJudged(name, c) || fromCommits[name] || c.IsDir() && (c.Old == nil || c.New == nil) {
			continue
		}
		w := Written{Path: strings.TrimSuffix(name, "/"), Edited: true}
		for _, info := range []os.FileInfo{c.Old, c.New} {
			w.Edited = w.Edited && info != nil && info.Mode().IsRegular()
			if info != nil {
				w.Size += info.Size()
			}
		}
		w.Reformatted = w.Edited && w.Size < 1<<20 && t.site.guarded(name) && c.Old.Mode() == c.New.Mode() && sameWords(c.Path, c.Source)
		all = append(all, w)
	}
	return all, nil
}

// skim is [Tx.Read] in bounded memory. Of a large change it takes only the hashes of the
// larger files, and leaves the change to be read again.
func (t *Tx) skim(ctx context.Context) error {
	const budget, smallest = 32 << 20, 16 << 10
	var total, contents int64
	for _, c := range t.changes {
		for _, info := range []os.FileInfo{c.Old, c.New} {
			if info != nil && t.isJudged(t.name(c), c) {
				total += info.Size()
				contents++
			}
		}
	}
	if total > budget {
		t.site.readLimit = max(budget/contents, smallest)
		defer func() { t.site.readLimit, t.read = 0, false }()
	}
	return t.Read(ctx)
}

func sameWords(a, b string) bool {
	words := func(file string) []byte {
		data, _ := os.ReadFile(file)
		return slices.DeleteFunc(data, func(b byte) bool { return strings.IndexByte(" \t\r\n'\",", b) >= 0 })
	}
	return bytes.Equal(words(a), words(b))
}

// Drop takes some of the [Written] paths out of the change. If one of them is where a
// file was moved to, the file stays where it was, so that its content is not lost. Drop
// returns every path that it took out.
func (t *Tx) Drop(paths []string) []string {
	dropped := map[string]bool{}
	for _, p := range paths {
		dropped[t.site.Workspace.Path(p)] = true
	}
	sourcesBySize := map[int64][]string{}
	needless := map[string]bool{} // new folders, which a file that does land makes for itself
	for _, c := range t.changes {
		if dropped[c.Path] && c.New != nil && !c.IsDir() {
			sourcesBySize[c.New.Size()] = append(sourcesBySize[c.New.Size()], c.Source)
			for dir := filepath.Dir(c.Path); len(dir) > len(t.site.Workspace.Root); dir = filepath.Dir(dir) {
				needless[dir] = true
			}
		}
	}
	var names []string
	t.changes = slices.DeleteFunc(t.changes, func(c sandbox.Entry) bool {
		if c.IsDir() && c.Old == nil {
			return needless[c.Path] || dropped[c.Path]
		}
		moved := c.New == nil && !c.IsDir() && slices.ContainsFunc(sourcesBySize[c.Old.Size()], func(source string) bool {
			return sandbox.SameContent(sandbox.Entry{Path: c.Path, Source: source, New: c.Old})
		})
		if moved || dropped[c.Path] {
			t.partial = t.partial || c.Old != nil && !t.site.guarded(t.name(c))
			names = append(names, strings.TrimSuffix(t.name(c), "/"))
		}
		return moved || dropped[c.Path]
	})
	t.IgnoredUserFiles = slices.DeleteFunc(t.IgnoredUserFiles, func(name string) bool { return slices.Contains(names, name) })
	t.read = false
	slices.Sort(names)
	return slices.Compact(names)
}
