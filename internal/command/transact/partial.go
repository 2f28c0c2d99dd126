package transact

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
	"remit/internal/workspace"
)

// Written is a path that the command itself changed, as far as it is known without
// holding its content.
type Written struct {
	Path    string
	Size    int64 // of the old and the new content together
	Edited  bool  // it was a regular file, and still is
	Deleted bool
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
		w := Written{Path: strings.TrimSuffix(name, "/"), Edited: true, Deleted: c.New == nil}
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

// A first look at a change reads about skimBudget bytes in all, and always reads a file of up to skimSmallest.
const skimBudget, skimSmallest = 32 << 20, 16 << 10

// skim is [Tx.Read] in bounded memory. Of a large change it takes only the hashes of the
// larger files, and leaves the change to be read again.
func (t *Tx) skim(ctx context.Context) error {
	var total, contents int64
	for _, c := range t.changes {
		for _, info := range []os.FileInfo{c.Old, c.New} {
			if info != nil && t.isJudged(t.name(c), c) {
				total += info.Size()
				contents++
			}
		}
	}
	if total > skimBudget {
		t.site.readLimit = max(skimBudget/contents, skimSmallest)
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

// MoveEnds returns the files that the command deleted, and as new files those of some
// [Written] paths that they may have been moved to. Large contents are only hashes.
func (t *Tx) MoveEnds(paths []string) ([]File, error) {
	wanted := map[string]bool{}
	for _, p := range paths {
		wanted[p] = true
	}
	var gone, made []sandbox.Entry
	for _, c := range t.changes {
		switch name := t.name(c); {
		case c.IsDir():
		case c.New == nil && t.isJudged(name, c), c.New == nil && t.userFiles[name]:
			gone = append(gone, c)
		case c.New != nil && wanted[name]:
			c.Old = nil
			made = append(made, c)
		}
	}
	if len(gone) == 0 || len(made) == 0 {
		return nil, nil
	}
	limit := max(skimBudget/int64(len(gone)+len(made)), skimSmallest)
	var files []File
	for _, c := range slices.Concat(gone, made) {
		before, beforeErr := readUpTo(limit, c.Path, c.Old)
		after, afterErr := readUpTo(limit, c.Source, c.New)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return nil, workspace.Explain(t.name(c), err)
		}
		files = append(files, File{Path: t.name(c), Before: before, After: after})
	}
	return files, nil
}

// Drop takes some paths out of the change, and returns those that it took out.
func (t *Tx) Drop(paths []string) []string {
	dropped := map[string]bool{}
	for _, p := range paths {
		dropped[t.site.Workspace.Path(p)] = true
	}
	needless := map[string]bool{} // new folders, which a file that does land makes for itself
	needed := map[string]bool{}   // deleted folders in which a file stays
	for _, c := range t.changes {
		if dropped[c.Path] && !c.IsDir() {
			for dir := filepath.Dir(c.Path); len(dir) > len(t.site.Workspace.Root); dir = filepath.Dir(dir) {
				needless[dir] = needless[dir] || c.New != nil
				needed[dir] = needed[dir] || c.New == nil
			}
		}
	}
	var names []string
	t.changes = slices.DeleteFunc(t.changes, func(c sandbox.Entry) bool {
		if c.IsDir() && c.Old == nil {
			return needless[c.Path] || dropped[c.Path]
		} else if c.IsDir() && c.New == nil && needed[c.Path] {
			return true
		}
		if dropped[c.Path] {
			t.partial = t.partial || c.Old != nil && !t.site.guarded(t.name(c))
			names = append(names, strings.TrimSuffix(t.name(c), "/"))
		}
		return dropped[c.Path]
	})
	t.IgnoredUserFiles = slices.DeleteFunc(t.IgnoredUserFiles, func(name string) bool { return slices.Contains(names, name) })
	t.read = false
	slices.Sort(names)
	return slices.Compact(names)
}
