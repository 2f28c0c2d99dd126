package source

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"remit/internal/source/lang"
)

// Index caches the scanned files under one root. It is safe for concurrent use.
type Index struct {
	disk disk

	mu   sync.Mutex
	last *Graph

	neighbours sync.Map // by path, the *File that Edges last scanned for its offers
	reached    sync.Map // by path, the *File that Reach last scanned
}

// NewIndex returns an empty index. It reads nothing yet.
func NewIndex(root string) *Index { return &Index{disk: disk(root)} }

// Overlay gives files other contents than they have on disk. A nil content
// deletes the file; an empty one does not.
type Overlay map[string][]byte

// Update returns the graph of the listed files as they are on disk now. Paths
// at which there is no file are left out.
func (x *Index) Update(ctx context.Context, paths []string) (*Graph, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !slices.IsSorted(paths) {
		paths = slices.Sorted(slices.Values(paths))
	}
	now, files := time.Now(), make([]*File, len(paths))
	err := each(ctx, len(paths), func(i int, buf *[]byte) {
		if i == 0 || paths[i] != paths[i-1] {
			files[i] = x.refresh(paths[i], x.last.File(paths[i]), now, buf)
		}
	})
	if err != nil {
		return nil, err
	}
	g := &Graph{disk: x.disk, files: slices.DeleteFunc(files, func(f *File) bool { return f == nil })}
	reusable := x.last != nil && x.last.resolvers.manifests.unchanged(now)
	if err := g.resolve(ctx, x.last, reusable); err != nil {
		return nil, err
	}
	x.last = g
	return g, nil
}

// refresh stats before it reads, so a write between the two is seen next time.
func (x *Index) refresh(path string, old *File, now time.Time, buf *[]byte) *File {
	s, err := x.disk.stat(path, now)
	switch {
	case err == nil && (s == stamp{} || s.mode.IsDir()):
		return nil
	case err == nil && old != nil && old.stamp.provesUnchanged(s):
		return old
	}
	file := &File{Path: path, Language: Language(path), Size: s.size, Version: s.version(), stamp: s}
	if file.Language == "" {
		return file
	}
	if s.size > MaxSize {
		file.own = []Problem{huge(path, s.size)}
		return file
	}
	message := "its folder cannot be read"
	if err == nil {
		if *buf, err = x.disk.read(path, s, *buf); err != nil {
			message = err.Error()
		}
	}
	switch {
	case err != nil:
		file.own = []Problem{{Kind: lang.Unreadable, File: path, Message: message, Incomplete: true}}
		file.stamp.racy = now.UnixNano() // try again next time
		return file
	case old != nil && old.Version == xxhash.Sum64(*buf):
		*file = *old
	default:
		file = scanFile(path, *buf)
	}
	file.stamp = s
	return file
}

// Edges scans and resolves one file as if it had the given content, with the overlay's files (which may be nil) in
// place as well. It checks the disk only for the paths that the imports name, so a file that git ignores can be a
// target here. It calls list and updates the index only for C#, where any file may declare any type.
func (x *Index) Edges(ctx context.Context, path string, content []byte, overlay Overlay, list func() ([]string, error)) (*File, error) {
	file := scanFile(path, content)
	whole := sync.OnceValues(func() (*Graph, error) {
		paths, err := list()
		if err != nil {
			return nil, err
		}
		return x.Update(ctx, paths)
	})
	if _, own := overlay[path]; file.Language == "csharp" && len(file.scan.Offers) > 0 && (len(overlay) == 0 || len(overlay) == 1 && own) {
		g, err := whole()
		if err != nil {
			return nil, err
		}
		if known := g.File(path); known != nil && slices.Equal(known.scan.Offers, file.scan.Offers) {
			return g.resolvers.resolve(file), nil
		}
	}
	var err error
	view := &diskTree{manifests: &manifests{disk: x.disk, overlay: overlay}, path: path}
	resolved := newResolvers(view, view.manifests, func(language int) map[string][]lang.Ref {
		var g *Graph
		var files []*File
		if g, err = whole(); err == nil {
			files, err = overlaid(ctx, g.files, overlay)
		}
		return offers(append(slices.DeleteFunc(files, func(f *File) bool { return f.Path == path }), file), language)
	}, x.offersAround(file, view.manifests)).resolve(file)
	return resolved, err
}

// Each calls do for 0 to n-1 on all cores, until the context ends. A panic
// becomes an error, since no caller could recover it from another goroutine.
func Each(ctx context.Context, n int, do func(i int)) error {
	return each(ctx, n, func(i int, _ *[]byte) { do(i) })
}

// each is [Each], with a buffer for each goroutine.
func each(ctx context.Context, n int, do func(i int, buf *[]byte)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var next atomic.Int64
	var wg sync.WaitGroup
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				stop(fmt.Errorf("reading the sources failed: %v\n%s", cause, debug.Stack()))
			}
		}()
		var buf []byte
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			do(i, &buf)
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
	return context.Cause(ctx)
}
