package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"remit/internal/spec/yamlfile"
)

// order sorts the items, and refuses dependencies that could never be met.
func (p *Plan) order() error {
	byID := map[string]*Item{}
	for i := range p.Items {
		it := &p.Items[i]
		if first := byID[it.ID]; first != nil {
			return it.Fault("id", "", "the item at line %d has the same id", first.node.Line)
		}
		byID[it.ID] = it
	}
	var sorted []Item
	var path []string
	placed := map[string]bool{}
	var place func(it *Item) error
	place = func(it *Item) error {
		if placed[it.ID] {
			return nil
		}
		path = append(path, it.ID)
		for _, id := range it.DependsOn {
			if byID[id] == nil {
				return it.Fault("depends_on", id, "it depends on %.100q, which is no item; did you mean %q?", id, yamlfile.Nearest(id, slices.Sorted(maps.Keys(byID))))
			}
			if i := slices.Index(path, id); i >= 0 {
				return it.Fault("depends_on", id, "its dependencies form a cycle: %s -> %s", strings.Join(path[i:], " -> "), id)
			}
			if err := place(byID[id]); err != nil {
				return err
			}
		}
		path = path[:len(path)-1]
		placed[it.ID] = true
		sorted = append(sorted, *it)
		return nil
	}
	byPriority := slices.Clone(p.Items)
	slices.SortStableFunc(byPriority, func(a, b Item) int { return cmp.Compare(b.Priority, a.Priority) })
	for i := range byPriority {
		if err := place(&byPriority[i]); err != nil {
			return err
		}
	}
	p.Items = sorted
	return nil
}
