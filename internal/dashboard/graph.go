package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/source/lang"
)

const (
	idealNodes    = 24 // the most that a person takes in at a glance
	maxNodes      = 60
	maxViolations = 200
)

// diagram is the imports within a folder, gathered into a few nodes.
type diagram struct {
	Nodes      []*node            `json:"nodes"`
	Links      []*link            `json:"links"`
	Omitted    int                `json:"omitted"` // how many nodes were left out to save space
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
	d := draw(graph.Files(), result.Violations, req.URL.Query().Get("under"))
	d.Baselined, d.Checks, d.Proposed = result.Baselined, len(result.Ran), proposed
	d.Skipped = result.Skipped[:min(len(result.Skipped), maxViolations)]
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

func draw(all []*source.File, violations []oracle.Violation, under string) *diagram {
	if under = strings.Trim(path.Clean("/"+under), "/"); under != "" {
		under += "/"
	}
	files := slices.DeleteFunc(slices.Clone(all), func(f *source.File) bool { return f.Language == "" || !strings.HasPrefix(f.Path, under) })
	g := group(files, under)
	nodes, d := g.nodes(files), &diagram{}

	type place struct {
		file string
		line int
	}
	faulty := map[place]bool{}
	for _, v := range violations {
		if !strings.HasPrefix(v.File, under) {
			continue
		}
		d.Total++
		if d.Total <= maxViolations {
			d.Violations = append(d.Violations, v)
		}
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
			case e.Inside() && strings.HasPrefix(target, under) && nodes[g.of(target)] != nil:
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

// keep stores the most important nodes, and the links between them, in a stable order.
func (d *diagram) keep(nodes map[string]*node, links map[[2]string]*link) {
	ranked := slices.SortedFunc(maps.Values(nodes), func(a, b *node) int {
		return cmp.Or(b.Violations-a.Violations, b.Files-a.Files, strings.Compare(a.ID, b.ID))
	})
	d.Nodes = ranked[:min(len(ranked), maxNodes)]
	d.Omitted = len(ranked) - len(d.Nodes)
	slices.SortFunc(d.Nodes, func(a, b *node) int { return strings.Compare(a.ID, b.ID) })
	for _, from := range d.Nodes {
		for _, to := range d.Nodes {
			if l := links[[2]string{from.ID, to.ID}]; l != nil {
				d.Links = append(d.Links, l)
			}
		}
	}
}
