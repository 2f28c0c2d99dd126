package source

import (
	"context"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/source/lang"
)

// Graph is the files of a workspace and their imports at one moment.
type Graph struct {
	disk      disk
	overlay   Overlay
	files     []*File // by path
	listing   *listing
	resolvers *resolvers
}

// Files returns every listed file, in any language or none, sorted by path.
func (g *Graph) Files() []*File { return g.files }

// File returns a listed file, or nil.
func (g *Graph) File(path string) *File {
	if g != nil {
		if i, ok := g.listing.index[path]; ok {
			return g.files[i]
		}
	}
	return nil
}

// Edges yields every edge, by file and line.
func (g *Graph) Edges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, f := range g.files {
			for _, e := range f.Edges {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Read returns a file's content from the overlay, or else as it is on disk now.
// It refuses a file over MaxSize, and a link that leaves the workspace.
func (g *Graph) Read(path string) ([]byte, error) {
	if content, ok := g.overlay[path]; ok && content != nil {
		return content, nil
	} else if ok || lang.Escapes(path) {
		return nil, fs.ErrNotExist
	}
	s, err := g.disk.stat(path, time.Now())
	if err != nil {
		return nil, err
	}
	return g.disk.read(path, s, nil)
}

// With returns the graph as it would be with the overlay's files in place. If
// they are all source files that are listed already, only they are resolved.
func (g *Graph) With(ctx context.Context, overlay Overlay) (*Graph, error) {
	if len(overlay) == 0 {
		return g, nil
	}
	files, err := overlaid(ctx, g.files, overlay)
	if err != nil {
		return nil, err
	}
	next := &Graph{disk: g.disk, overlay: Overlay{}, files: files}
	maps.Copy(next.overlay, g.overlay)
	maps.Copy(next.overlay, overlay)
	reusable := true
	for path := range overlay {
		reusable = reusable && Language(path) != ""
	}
	if err := next.resolve(ctx, g, reusable); err != nil {
		return nil, err
	}
	return next, nil
}

// overlaid returns a new sorted list in which the overlay's files are scanned.
func overlaid(ctx context.Context, files []*File, overlay Overlay) ([]*File, error) {
	var paths []string
	for path, content := range overlay {
		if content != nil {
			paths = append(paths, path)
		}
	}
	result := make([]*File, len(paths), len(paths)+len(files))
	if err := Each(ctx, len(paths), func(i int) { result[i] = scanFile(paths[i], overlay[paths[i]]) }); err != nil {
		return nil, err
	}
	for _, f := range files {
		if _, ok := overlay[f.Path]; !ok {
			result = append(result, f)
		}
	}
	slices.SortFunc(result, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return result, nil
}

// resolve gives every file its edges. It reuses those of the previous graph if no manifest, no path and no file's
// Scan.Offers has changed.
func (g *Graph) resolve(ctx context.Context, previous *Graph, sameManifests bool) error {
	if previous != nil && slices.EqualFunc(g.files, previous.files, func(a, b *File) bool { return a.Path == b.Path }) {
		g.listing = previous.listing
		sameOffers := func(a, b *File) bool { return a == b || slices.Equal(a.scan.Offers, b.scan.Offers) }
		if sameManifests && slices.EqualFunc(g.files, previous.files, sameOffers) {
			g.resolvers = previous.resolvers
		}
	} else {
		g.listing = newListing(g.files)
	}
	if g.resolvers == nil {
		scanned := slices.Clone(g.files)
		g.resolvers = newResolvers(g.listing, &manifests{disk: g.disk, overlay: g.overlay},
			func(language int) map[string][]lang.Ref { return offers(scanned, language) }, offersAmong(scanned))
	}
	var stale []int
	for i, f := range g.files {
		if f.Language != "" && f.resolvedBy != g.resolvers.id {
			stale = append(stale, i)
		}
	}
	return Each(ctx, len(stale), func(i int) { g.files[stale[i]] = g.resolvers.resolve(g.files[stale[i]]) })
}

func offers(files []*File, language int) map[string][]lang.Ref {
	all := map[string][]lang.Ref{}
	for _, f := range files {
		if len(f.scan.Offers) > 0 && languages[language].Name(f.Path) != "" {
			all[f.Path] = f.scan.Offers
		}
	}
	return all
}

// resolvers holds a resolver for each language, made on first use.
type resolvers struct {
	id        *byte // identifies these resolvers without keeping them alive
	manifests *manifests
	of        [len(languages)]func() lang.Resolver
}

func newResolvers(folders folders, m *manifests, offers func(language int) map[string][]lang.Ref, of offersOf) *resolvers {
	r := &resolvers{id: new(byte), manifests: m}
	for i, l := range languages {
		r.of[i] = sync.OnceValue(func() lang.Resolver {
			return l.Resolver(tree{folders, m, func() map[string][]lang.Ref { return offers(i) }, of})
		})
	}
	return r
}

// resolve returns a copy of the file with its edges.
func (r *resolvers) resolve(scanned *File) *File {
	f := *scanned
	if i, _ := languageOf(f.Path); i >= 0 {
		edges, problems := r.of[i]().Resolve(f.Path, f.scan)
		f.Edges, f.Problems, f.resolvedBy = edges, slices.Concat(f.own, problems), r.id
	}
	return &f
}
