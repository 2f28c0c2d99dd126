// Package diagram draws import edges as a Mermaid flowchart.
package diagram

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/internal/source"
	"remit/internal/source/lang"
)

// MaxArrows is how many arrows Mermaid draws unless it is configured otherwise.
const MaxArrows = 500

type node struct {
	name    string
	outside bool
}

type arrow struct {
	imports  int
	typeOnly bool
}

// Mermaid returns the chart and its number of arrows. With a depth, files are grouped into the folders that many
// levels below the root, and each arrow is labelled with its number of imports. A dotted arrow means that only types
// are imported.
func Mermaid(edges []source.Edge, depth int) (chart string, arrows int) {
	var nodes []node
	ids := map[node]int{}
	id := func(n node) int {
		if _, ok := ids[n]; !ok {
			ids[n] = len(nodes)
			nodes = append(nodes, n)
		}
		return ids[n]
	}
	joined := map[[2]int]arrow{}
	for _, e := range edges {
		from, to := node{name: source.Node(e.From)}, node{e.To, !e.Inside()}
		if depth > 0 {
			from.name = folder(path.Dir(e.From), depth)
		}
		if depth > 0 && e.Inside() {
			if e.Kind != lang.ToPackage {
				to.name = path.Dir(e.To)
			}
			to.name = folder(to.name, depth)
		}
		if from != to {
			key := [2]int{id(from), id(to)}
			a := joined[key]
			joined[key] = arrow{a.imports + 1, e.TypeOnly && (a.typeOnly || a.imports == 0)}
		}
	}
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for i, n := range nodes {
		if n.outside {
			fmt.Fprintf(&b, "  n%d([\"%s\"])\n", i, escape(n.name))
		} else {
			fmt.Fprintf(&b, "  n%d[\"%s\"]\n", i, escape(n.name))
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(joined), func(x, y [2]int) int { return slices.Compare(x[:], y[:]) }) {
		line := "-->"
		if joined[key].typeOnly {
			line = "-.->"
		}
		if depth > 0 {
			line += fmt.Sprintf("|%d|", joined[key].imports)
		}
		fmt.Fprintf(&b, "  n%d %s n%d\n", key[0], line, key[1])
	}
	return b.String(), len(joined)
}

func folder(dir string, depth int) string {
	parts := strings.Split(dir, "/")
	return strings.Join(parts[:min(depth, len(parts))], "/")
}

// escape writes as an entity whatever Mermaid would read as markup, such as the
// underscores of __init__.py.
func escape(label string) string {
	var b strings.Builder
	for _, r := range label {
		if r < ' ' || r >= 0x7F && r < 0xA0 || strings.ContainsRune("\"#&<>`*_\\%", r) {
			fmt.Fprintf(&b, "#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
