package source

import (
	"context"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"remit/internal/source/lang"
)

// Reach follows some imports of one file, then the imports of what they lead to, and so
// on, taking only the edges that follow accepts. It reads no other file, so its cost does
// not grow with the workspace. As in [Index.Edges], files that git ignores count too.
//
// It returns the files that it reached. It stops with mayLoop set if an import leads back to
// the first file's [Node], or cannot be resolved without the whole graph.
func (x *Index) Reach(ctx context.Context, edges []Edge, overlay Overlay, follow func(Edge) bool) (reached []string, mayLoop bool, err error) {
	if len(edges) == 0 {
		return nil, false, nil
	}
	first := scanFile(edges[0].From, overlay[edges[0].From])
	m := &manifests{disk: x.disk, overlay: overlay}
	view := &rememberedFolders{folders: &diskTree{manifests: m, path: first.Path}}
	var needsAll atomic.Bool
	resolvers := newResolvers(view, m, func(int) map[string][]lang.Ref {
		needsAll.Store(true)
		return nil
	}, x.offersAround(first, m))

	now, seen := time.Now(), map[string]bool{}
	for len(edges) > 0 {
		var level []string
		for _, e := range edges {
			switch {
			case !targetsNode(&e) || !follow(e) || seen[e.To]:
			case e.To == Node(first.Path):
				return nil, true, nil
			default:
				seen[e.To] = true
				level = append(level, filesOf(e, view)...)
			}
		}
		next := make([][]Edge, len(level))
		err := each(ctx, len(level), func(i int, buf *[]byte) {
			if file := x.scanned(level[i], overlay, now, buf); file != nil {
				next[i] = resolvers.resolve(file).Edges
			}
		})
		if err != nil || needsAll.Load() {
			return nil, true, err
		}
		reached, edges = append(reached, level...), slices.Concat(next...)
	}
	return reached, false, nil
}

// filesOf returns the files of the node that an edge leads to.
func filesOf(e Edge, view folders) (files []string) {
	if e.Kind == lang.ToFile {
		return []string{e.To}
	}
	for _, name := range view.List(e.To) {
		if file := path.Join(e.To, name); Node(file) == e.To {
			files = append(files, file)
		}
	}
	return files
}

// scanned returns one file, or nil if there is none. It reads it only if it has changed since the last call.
func (x *Index) scanned(path string, overlay Overlay, now time.Time, buf *[]byte) *File {
	if content, ok := overlay[path]; ok {
		return scanFile(path, content)
	}
	known, _ := x.reached.Load(path)
	old, _ := known.(*File)
	file := x.refresh(path, old, now, buf)
	if file != old {
		x.reached.Store(path, file)
	}
	return file
}

// rememberedFolders asks the disk each question once.
type rememberedFolders struct {
	folders
	files, dirs lang.Memo[string, bool]
	lists       lang.Memo[string, []string]
}

func (r *rememberedFolders) IsFile(path string) bool  { return r.files.Get(path, r.folders.IsFile) }
func (r *rememberedFolders) IsDir(path string) bool   { return r.dirs.Get(path, r.folders.IsDir) }
func (r *rememberedFolders) List(dir string) []string { return r.lists.Get(dir, r.folders.List) }
