package source

import (
	"cmp"
	"slices"

	"remit/internal/source/lang"
)

// network is the graph of the kept edges, with its nodes numbered.
type network struct {
	ids   map[string]int
	names []string
	out   [][]arc
}

type arc struct {
	node int
	edge *Edge
}

func (n *network) id(name string) int {
	id, ok := n.ids[name]
	if !ok {
		id = len(n.names)
		n.ids[name] = id
		n.names = append(n.names, name)
		n.out = append(n.out, nil)
	}
	return id
}

func (g *Graph) network(keep func(Edge) bool) *network {
	n := &network{ids: make(map[string]int, len(g.files))}
	for _, f := range g.files {
		if len(f.Edges) == 0 {
			continue
		}
		from := n.id(Node(f.Path))
		n.out[from] = slices.Grow(n.out[from], len(f.Edges))
		for i := range f.Edges {
			if e := &f.Edges[i]; targetsNode(e) && (keep == nil || keep(*e)) {
				to := n.id(e.To)
				n.out[from] = append(n.out[from], arc{to, e})
			}
		}
	}
	return n
}

func targetsNode(e *Edge) bool { return e.Kind == lang.ToFile || e.Kind == lang.ToPackage }

// Cycle is a strongly connected component: each of its nodes reaches all the others.
type Cycle struct {
	Nodes []string // sorted; see Node
	Edges []Edge   // all that join two of the nodes, by file and line
}

// Cycles returns the components of two or more nodes, sorted by their first.
// Only edges that keep accepts count; nil accepts all.
func (g *Graph) Cycles(keep func(Edge) bool) []Cycle {
	n := g.network(keep)
	component, sizes := n.components()
	at := map[int]int{}
	var cycles []Cycle
	for node, c := range component {
		if sizes[c] < 2 {
			continue
		}
		if _, ok := at[c]; !ok {
			at[c] = len(cycles)
			cycles = append(cycles, Cycle{})
		}
		cycle := &cycles[at[c]]
		cycle.Nodes = append(cycle.Nodes, n.names[node])
	}
	for _, cycle := range cycles {
		slices.Sort(cycle.Nodes)
	}
	var inner []*Edge
	for i := range cycles {
		inner = inner[:0]
		for _, name := range cycles[i].Nodes {
			node := n.ids[name]
			for _, a := range n.out[node] {
				if a.node != node && component[a.node] == component[node] {
					inner = append(inner, a.edge)
				}
			}
		}
		cycles[i].Edges = make([]Edge, len(inner))
		for j, e := range inner {
			cycles[i].Edges[j] = *e
		}
	}
	slices.SortFunc(cycles, func(a, b Cycle) int { return cmp.Compare(a.Nodes[0], b.Nodes[0]) })
	return cycles
}

// components is Tarjan's algorithm. It returns each node's component, and their sizes.
func (n *network) components() (component, sizes []int) {
	order, low := make([]int, len(n.names)), make([]int, len(n.names))
	component = slices.Repeat([]int{-1}, len(n.names))
	var stack []int
	var visited int
	var visit func(v int)
	visit = func(v int) {
		visited++
		order[v], low[v] = visited, visited
		base := len(stack)
		stack = append(stack, v)
		for _, a := range n.out[v] {
			if order[a.node] == 0 {
				visit(a.node)
			}
			if component[a.node] < 0 {
				low[v] = min(low[v], low[a.node])
			}
		}
		if low[v] == order[v] {
			for _, member := range stack[base:] {
				component[member] = len(sizes)
			}
			stack, sizes = stack[:base], append(sizes, len(stack)-base)
		}
	}
	for v := range n.names {
		if order[v] == 0 {
			visit(v)
		}
	}
	return component, sizes
}

// Chains holds, for every node, a shortest chain of imports to a goal.
type Chains struct {
	first map[string]Edge
	goal  func(Edge) bool
}

// Chains finds the shortest chains that end with an edge that goal accepts and
// use only edges that keep accepts (nil accepts all), for all nodes in one pass.
func (g *Graph) Chains(keep, goal func(Edge) bool) Chains {
	c := Chains{map[string]Edge{}, goal}
	var queue []string
	reach := func(e Edge) {
		node := Node(e.From)
		if _, ok := c.first[node]; !ok {
			c.first[node] = e
			queue = append(queue, node)
		}
	}
	into := map[string][]Edge{}
	for e := range g.Edges() {
		switch {
		case keep != nil && !keep(e):
		case goal(e):
			reach(e)
		case targetsNode(&e):
			into[e.To] = append(into[e.To], e)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, e := range into[queue[i]] {
			reach(e)
		}
	}
	return c
}

// From returns a shortest chain from a node (an edge's To, or Node of a file), or nil.
func (c Chains) From(node string) (chain []Edge) {
	for e, ok := c.first[node]; ok; e, ok = c.first[e.To] {
		chain = append(chain, e)
		if c.goal(e) {
			break
		}
	}
	return chain
}
