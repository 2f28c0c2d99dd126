package snapshot

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// stamp differs after any write to a file, even one that puts the old content back.
// It is zero if there is no file.
type stamp struct {
	changed, size int64
	inode         uint64
}

// Watch notices writes to a snapshot's files in the working tree. Comparing two
// snapshots cannot, when a change was undone between them.
type Watch struct {
	store          *Store
	files, folders map[string]stamp
	index          stamp
	newest         int64 // the latest change to any folder before the watch began
}

// Watch starts to watch the files of a snapshot, and their folders.
func (s *Store) Watch(ctx context.Context, tree Tree) (*Watch, error) {
	entries, err := s.runner().List(ctx, string(tree))
	w := &Watch{store: s, files: map[string]stamp{}, folders: map[string]stamp{}, index: s.index()}
	for _, e := range entries {
		if e.IsBlob() {
			w.files[e.Path] = s.stamp(e.Path)
		}
		for dir := path.Dir(e.Path); w.folders[dir] == (stamp{}); dir = path.Dir(dir) {
			w.folders[dir] = s.stamp(dir)
			w.newest = max(w.newest, w.folders[dir].changed)
			if dir == "." {
				break
			}
		}
	}
	return w, err
}

// Written returns the files that have been written or removed since the watch began.
// It also returns each folder in which a file may have come and gone, with a slash at
// its end. Programs make temporary files all the time, so unless strict is set, folders
// count only if git has been at work meanwhile.
func (w *Watch) Written(strict bool) []string {
	var written []string
	explained := map[string]bool{}
	for file, before := range w.files {
		if w.store.stamp(file) != before {
			written = append(written, file)
			explained[path.Dir(file)] = true
		}
	}
	gitWrote := w.store.index() != w.index
	for dir, before := range w.folders {
		if !gitWrote && !strict || explained[dir] || w.store.stamp(dir) == before {
			continue
		}
		if gitWrote || !w.hasNewEntry(dir) {
			written = append(written, dir+"/")
		}
	}
	slices.Sort(written)
	return written
}

// hasNewEntry reports whether a folder holds something new, such as a build's output.
func (w *Watch) hasNewEntry(dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(w.store.repo.Root, dir))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		name := path.Join(dir, e.Name())
		_, isFile := w.files[name]
		_, isFolder := w.folders[name]
		return !isFile && !isFolder && !strings.EqualFold(name, ".git") && w.store.stamp(name).changed >= w.newest
	})
}

func (s *Store) stamp(name string) stamp { return stampOf(filepath.Join(s.repo.Root, name)) }

// index stamps git's index, which a checkout, a reset and a stash all write.
func (s *Store) index() stamp {
	if s.withoutGit {
		return stamp{}
	}
	return stampOf(filepath.Join(s.repo.Dir, "index"))
}

func stampOf(file string) stamp {
	info, err := os.Lstat(file)
	if err != nil {
		return stamp{}
	}
	changed, inode := identity(info)
	return stamp{changed, info.Size(), inode}
}
