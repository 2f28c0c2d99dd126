package discover

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
)

// part is a folder directly in an area, or the files directly in it.
type part struct {
	name   string
	dir    string
	loose  bool
	files  []*source.File
	uses   map[*part]*usage
	height int // the length of its longest chain of imports within the area
}

// usage is the imports of one part by another.
type usage struct {
	imports int
	files   map[string]bool
}

func (p *part) imports(other *part) int {
	if u := p.uses[other]; u != nil {
		return u.imports
	}
	return 0
}

func (p *part) globs() (globs contract.Globs) {
	if !p.loose {
		return contract.Globs{literal(p.dir) + "/**"}
	}
	for _, f := range p.files {
		if glob := path.Join(literal(p.dir), "*"+path.Ext(f.Path)); !slices.Contains(globs, glob) {
			globs = append(globs, glob)
		}
	}
	return globs
}

// isGoPackage reports whether the part is a single Go package.
func (p *part) isGoPackage() bool {
	return !slices.ContainsFunc(p.files, func(f *source.File) bool { return f.Language != "go" || path.Dir(f.Path) != p.dir })
}

// area is a folder, seen as parts that import each other.
type area struct {
	dir    string
	parts  []*part
	strays map[string]bool // files with a few imports against the usual direction
}

func newArea(dir string, files []*source.File) *area {
	byName, byNode := map[string]*part{}, map[string]*part{}
	for _, f := range files {
		name, _, nested := strings.Cut(strings.TrimPrefix(f.Path, dir+"/"), "/")
		if !nested {
			name = ""
		}
		p := byName[name]
		if p == nil {
			p = &part{name: name, dir: path.Join(dir, name), loose: !nested, uses: map[*part]*usage{}}
			if p.loose {
				p.name = path.Base(dir) + "/*"
			}
			byName[name] = p
		}
		p.files = append(p.files, f)
		byNode[source.Node(f.Path)] = p
	}
	a := &area{dir: dir, strays: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p := byName[name]
		a.parts = append(a.parts, p)
		for _, f := range p.files {
			for _, e := range f.Edges {
				other := byNode[e.To]
				if other == nil || other == p || e.Kind != lang.ToFile && e.Kind != lang.ToPackage {
					continue
				}
				if p.uses[other] == nil {
					p.uses[other] = &usage{files: map[string]bool{}}
				}
				p.uses[other].imports++
				p.uses[other].files[f.Path] = true
			}
		}
	}
	a.dropStrays()
	a.measureHeights()
	return a
}

// dropStrays ignores the imports of one or two files if ten times as many go the other way. They are exceptions to a
// clear rule.
func (a *area) dropStrays() {
	for _, p := range a.parts {
		for _, other := range a.parts {
			u := p.uses[other]
			if u != nil && len(u.files) <= 2 && 10*u.imports <= other.imports(p) && len(a.strays)+len(u.files) <= maxExempted {
				maps.Copy(a.strays, u.files)
				delete(p.uses, other)
			}
		}
	}
}

// reach returns the parts that a part imports, directly or not.
func (p *part) reach() map[*part]bool {
	seen := map[*part]bool{}
	for queue := []*part{p}; len(queue) > 0; queue = queue[1:] {
		for next := range queue[0].uses {
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return seen
}

// measureHeights puts each part one above the highest that it reaches and that
// does not reach it back, so parts that need each other share a height.
func (a *area) measureHeights() {
	reach := map[*part]map[*part]bool{}
	for _, p := range a.parts {
		reach[p] = p.reach()
		reach[p][p] = true
	}
	lowFirst := slices.SortedStableFunc(slices.Values(a.parts), func(p, q *part) int { return cmp.Compare(len(reach[p]), len(reach[q])) })
	for _, p := range lowFirst {
		for below := range reach[p] {
			if !reach[below][p] {
				p.height = max(p.height, below.height+1)
			}
		}
	}
}

// levels returns the parts by height, top first, without those that neither
// import nor are imported.
func (a *area) levels() (levels [][]*part) {
	for _, p := range a.parts {
		if len(p.uses) > 0 || slices.ContainsFunc(a.parts, func(q *part) bool { return q.uses[p] != nil }) {
			for len(levels) <= p.height {
				levels = append(levels, nil)
			}
			levels[p.height] = append(levels[p.height], p)
		}
	}
	slices.Reverse(levels)
	return levels
}

// areas returns the folders whose inner structure is worth a rule: the root,
// and within it each folder that holds a fair share of the code.
func (c *code) areas(dir string, files []*source.File) []*area {
	const fairShare = 6 // a sixth
	a := newArea(dir, files)
	found := []*area{a}
	for _, p := range a.parts {
		if !p.loose && len(p.files) > 1 && fairShare*len(p.files) >= len(c.files) {
			found = append(found, c.areas(p.dir, p.files)...)
		}
	}
	return found
}
