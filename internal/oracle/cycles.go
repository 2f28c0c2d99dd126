package oracle

import (
	"slices"
	"strings"

	"remit/internal/source"
	"remit/internal/spec/contract"
)

// cycles finds each import that lies on a cycle. The cycles in a strongly connected component are too many to list,
// and change with every edit. Its imports do not, so the baseline holds those.
func cycles(run *run, s *step, r *contract.Cycles) (found []finding) {
	excluded, applies := map[string]bool{}, map[string]bool{}
	for _, f := range run.files {
		if slices.Contains(run.rules.state(f.Path).steps, s) {
			applies[f.Path] = true
		} else if len(f.Edges) > 0 && s.check.Excludes(f.Path) {
			excluded[f.Path] = true
		}
	}
	for _, c := range run.graph.Cycles(func(e source.Edge) bool { return counts(r.EdgeFilter, e) && !excluded[e.From] }) {
		k := &component{Cycle: c}
		found = slices.Grow(found, len(c.Edges))
		file, seen := "", map[string]bool{}
		for i, e := range c.Edges {
			if e.From != file {
				file = e.From
				clear(seen)
			}
			if applies[e.From] && !seen[e.To] {
				seen[e.To] = true
				found = append(found, finding{
					check: s.check, file: e.From, line: e.Line, key: "cycle " + e.To, loop: cycleEdge{k, i},
					message: "the import of " + e.To + " is part of a cycle",
					fix:     "Move what both sides need into a file that imports neither, or drop one of the imports.",
				})
			}
		}
	}
	return found
}

// cycleEdge is one of a component's edges.
type cycleEdge struct {
	*component
	index int
}

// component is a strongly connected component: a set of nodes that all reach each other.
type component struct {
	source.Cycle
	arcOf []int    // for each edge, the index of its arc
	arcs  []arc    // one for each pair of nodes that edges join
	into  [][]int  // the arcs that lead to each node
	route []string // the last result of trace, whose memory is reused
	queue []int
	goal  int
	next  []int // for each node, the first arc of a shortest path to goal
}

type arc struct {
	from, to int
	shown    bool
}

// reportWithCycles reports the findings. It describes a shortest cycle for each import that lies on one, and drops the
// imports that an earlier cycle has already shown. Findings in the target files come first, so that a cycle is
// reported where it was introduced.
func reportWithCycles(found []finding, isTarget func(string) bool, report func(finding)) {
	for _, targets := range []bool{true, false} {
		for _, f := range found {
			if isTarget(f.file) != targets {
				continue
			}
			if f.loop.component != nil {
				nodes := f.loop.trace(f.loop.index)
				if nodes == nil {
					continue
				}
				f.message = "import cycle: " + strings.Join(nodes, " -> ")
			}
			report(f)
		}
	}
}

func (k *component) trace(edge int) []string {
	if k.arcs == nil {
		k.number()
	}
	a := &k.arcs[k.arcOf[edge]]
	if a.shown {
		return nil
	}
	if k.goal != a.from {
		k.search(a.from)
	}
	for k.route = append(k.route[:0], k.Nodes[a.from]); ; a = &k.arcs[k.next[a.to]] {
		k.route = append(k.route, k.Nodes[a.to])
		a.shown = true
		if a.to == k.goal {
			return k.route
		}
	}
}

func (k *component) number() {
	ids := make(map[string]int, len(k.Nodes))
	for i, name := range k.Nodes {
		ids[name] = i
	}
	k.arcOf, k.arcs = make([]int, len(k.Edges)), make([]arc, 0, len(k.Edges))
	k.into, k.next, k.goal = make([][]int, len(k.Nodes)), make([]int, len(k.Nodes)), -1
	for i, e := range k.Edges {
		// A node's edges are adjacent, so a duplicate can only be the last arc into its target.
		from, to := ids[source.Node(e.From)], ids[e.To]
		if into := k.into[to]; len(into) == 0 || k.arcs[into[len(into)-1]].from != from {
			k.into[to] = append(into, len(k.arcs))
			k.arcs = append(k.arcs, arc{from: from, to: to})
		}
		k.arcOf[i] = k.into[to][len(k.into[to])-1]
	}
}

// search finds shortest paths to goal by walking the arcs backwards. One search serves all of that node's imports.
func (k *component) search(goal int) {
	for i := range k.next {
		k.next[i] = -1
	}
	k.goal, k.next[goal] = goal, 0
	k.queue = append(k.queue[:0], goal)
	for i := 0; i < len(k.queue) && len(k.queue) < len(k.Nodes); i++ {
		for _, a := range k.into[k.queue[i]] {
			if from := k.arcs[a].from; k.next[from] < 0 {
				k.next[from] = a
				k.queue = append(k.queue, from)
			}
		}
	}
}
