package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/governance"
	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/source/lang"
)

const (
	idealNodes    = 24 // the most that a person takes in at a glance
	maxNodes      = 60
	maxViolations = 200 // in one answer
)

// diagram is the imports within a folder, gathered into a few nodes.
type diagram struct {
	Nodes      []*node            `json:"nodes"`
	Links      []*link            `json:"links"`
	Omitted    int                `json:"omitted"` // how many nodes were left out to save space
	Rest       []*node            `json:"rest"`    // those nodes
	Skip       int                `json:"skip"`    // how many violations come before those that are listed
	Violations []oracle.Violation `json:"violations"`
	Total      int                `json:"total"` // how many contract violations there are in all
	Baselined  int                `json:"baselined"`
	Skipped    []oracle.Skip      `json:"skipped"`
	Checks     int                `json:"checks"`
	Proposed   bool               `json:"proposed"`
}

type node struct {
	ID         string `json:"id"`
	Kind       string `json:"kind"` // folder, file, or outside: a target beyond the view that a contract violation imports
	Files      int    `json:"files"`
	Violations int    `json:"violations"`
}

type link struct {
	From       string `json:"from"`
	To         string `json:"to"`
	Imports    int    `json:"imports"`
	Violations int    `json:"violations"`
}

// architecture returns the diagram for a folder. It runs no command check, because viewing a page must not run a
// repository's code.
func architecture(req *http.Request, r *governance.Repo) (*diagram, error) {
	ctx := req.Context()
	rules, proposed, err := r.Contracts(ctx)
	if err != nil {
		return nil, err
	}
	result, err := r.Oracle().Check(ctx, rules, oracle.Request{})
	if err != nil {
		return nil, err
	}
	graph, err := r.Oracle().Graph(ctx)
	if err != nil {
		return nil, err
	}
	query := req.URL.Query()
	d := draw(graph.Files(), result.Violations, query.Get("under"), query.Get("only") == "files")
	skip, _ := strconv.Atoi(query.Get("skip")) // anything else means none
	d.Skip = max(0, min(skip, (d.Total-1)/maxViolations*maxViolations))
	d.Violations = d.Violations[d.Skip:min(d.Total, d.Skip+maxViolations)]
	d.Baselined, d.Checks, d.Proposed = result.Baselined, len(result.Ran), proposed
	for _, skipped := range result.Skipped {
		if !slices.ContainsFunc(d.Skipped, func(known oracle.Skip) bool { return known.Check == skipped.Check }) {
			d.Skipped = append(d.Skipped, skipped)
		}
	}
	return d, nil
}

// grouping says which node a file falls in.
type grouping struct {
	under string // the folder in view, with its slash; "" for the root
	depth int    // how many folder levels below it are distinguished; 0 makes each file a node
}

func (g grouping) of(file string) string {
	if g.depth == 0 {
		return file
	}
	names := strings.Split(strings.TrimPrefix(file, g.under), "/")
	return path.Join(".", g.under, path.Join(names[:min(g.depth, len(names)-1)]...))
}

func (g grouping) nodes(files []*source.File) map[string]*node {
	nodes := map[string]*node{}
	for _, f := range files {
		id := g.of(f.Path)
		if nodes[id] == nil {
			nodes[id] = &node{ID: id, Kind: "folder"}
		}
		nodes[id].Files++
		if id == f.Path {
			nodes[id].Kind = "file"
		}
	}
	return nodes
}

// group picks the deepest grouping that stays readable. If that gives a single folder, it shows the files.
func group(files []*source.File, under string) grouping {
	const deepest = 8
	g := grouping{under, 1}
	for g.depth < deepest && len(grouping{under, g.depth + 1}.nodes(files)) <= idealNodes {
		g.depth++
	}
	if len(g.nodes(files)) == 1 {
		g.depth = 0
	}
	return g
}

// draw draws a folder or, with ownFiles, only the files that are directly in it.
func draw(all []*source.File, violations []oracle.Violation, under string, ownFiles bool) *diagram {
	if under = strings.Trim(path.Clean("/"+under), "/"); under != "" {
		under += "/"
	}
	inView := func(file string) bool {
		rest, within := strings.CutPrefix(file, under)
		return within && (!ownFiles || !strings.Contains(rest, "/"))
	}
	files := slices.DeleteFunc(slices.Clone(all), func(f *source.File) bool { return f.Language == "" || !inView(f.Path) })
	g := group(files, under)
	nodes, d := g.nodes(files), &diagram{}

	type place struct {
		file string
		line int
	}
	faulty := map[place]bool{}
	for _, v := range violations {
		if !inView(v.File) {
			continue
		}
		d.Total++
		d.Violations = append(d.Violations, v)
		faulty[place{v.File, v.Line}] = true
		if nodes[g.of(v.File)] != nil {
			nodes[g.of(v.File)].Violations++
		}
	}

	links := map[[2]string]*link{}
	for _, f := range files {
		for _, e := range f.Edges {
			from, to, bad := g.of(f.Path), e.To, faulty[place{f.Path, e.Line}]
			target := e.To
			if e.Kind == lang.ToPackage {
				target = path.Join(e.To, "any.go")
			}
			switch {
			case e.Inside() && inView(target) && nodes[g.of(target)] != nil:
				to = g.of(target)
			case !bad:
				continue
			case nodes[to] == nil:
				nodes[to] = &node{ID: to, Kind: "outside"}
			}
			if from == to {
				continue
			}
			l := cmp.Or(links[[2]string{from, to}], &link{From: from, To: to})
			links[[2]string{from, to}] = l
			l.Imports++
			if bad {
				l.Violations++
			}
		}
	}
	d.keep(nodes, links)
	return d
}

// keep stores the most important nodes, and the links between them, in a stable order. Both ends of each link
// that breaks a rule come first.
func (d *diagram) keep(nodes map[string]*node, links map[[2]string]*link) {
	faulty := map[string]int{}
	for _, l := range slices.SortedFunc(maps.Values(links), func(a, b *link) int {
		return cmp.Or(b.Violations-a.Violations, strings.Compare(a.From, b.From), strings.Compare(a.To, b.To))
	}) {
		if l.Violations > 0 && len(faulty) <= maxNodes-2 {
			faulty[l.From], faulty[l.To] = 1, 1
		}
	}
	ranked := slices.SortedFunc(maps.Values(nodes), func(a, b *node) int {
		return cmp.Or(faulty[b.ID]-faulty[a.ID], b.Violations-a.Violations, b.Files-a.Files, strings.Compare(a.ID, b.ID))
	})
	d.Nodes = ranked[:min(len(ranked), maxNodes)]
	d.Rest = ranked[len(d.Nodes):]
	d.Omitted = len(d.Rest)
	slices.SortFunc(d.Nodes, func(a, b *node) int { return strings.Compare(a.ID, b.ID) })
	for _, from := range d.Nodes {
		for _, to := range d.Nodes {
			if l := links[[2]string{from.ID, to.ID}]; l != nil {
				d.Links = append(d.Links, l)
			}
		}
	}
}
