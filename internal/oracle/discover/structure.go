package discover

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
	"remit/internal/text/words"
)

const (
	// More layers than this usually reflect accidental imports, and would refuse changes that the maintainers want.
	maxLayers = 6
	// Only this many one-way rules are kept for an area: those with the most evidence.
	maxOneWay = 8
	// A direction counts as deliberate from this many imports on.
	minImports = 3
)

// structure proposes the checks on who imports whom.
func (c *code) structure() (found []*candidate) {
	for _, a := range c.areas(".", c.files) {
		levels := a.levels()
		layered := len(levels) >= 2 && len(levels) <= maxLayers
		if layered {
			found = append(found, a.layers(levels))
		}
		found = append(found, a.oneWay(layered)...)
	}
	return slices.Concat(found, c.acyclic(), c.confined())
}

func (a *area) layers(levels [][]*part) *candidate {
	rule := &contract.Layers{}
	var names []string
	down := 0
	for _, level := range levels {
		slices.SortStableFunc(level, func(p, q *part) int { return len(q.files) - len(p.files) })
		var layer contract.Layer
		var members []string
		for _, p := range level {
			members = append(members, p.name)
			layer.Paths = append(layer.Paths, p.globs()...)
			for other, u := range p.uses {
				if other.height < p.height {
					down += u.imports
				}
			}
		}
		layer.Name = oracle.Some(members, 3)
		names = append(names, layer.Name)
		rule.Layers = append(rule.Layers, layer)
	}
	id, where := "layers", "the repository"
	if a.dir != "." {
		id, where = slug(a.dir)+"-layers", a.dir
	}
	return &candidate{
		contract: architecture, rule: rule, tolerance: len(a.strays),
		entry: contract.Entry{ID: id, Type: "layers", Description: "In " + where + ", imports point down."},
		finding: Finding{
			Name: where + ": " + strings.Join(names, " > "), Evidence: words.Count(down, "import") + " pointing down",
			Confidence: confidence(down, down+len(a.strays)),
		},
	}
}

// oneWay proposes that a part must not import the parts that depend on it, or those whose names mark them as outer
// layers, unless a layers rule already says so.
func (a *area) oneWay(layered bool) (found []*candidate) {
	weight := map[*candidate]int{}
	for _, p := range a.parts {
		rule := &contract.Imports{}
		var users []string
		imports, byName := 0, false
		for _, q := range a.parts {
			// Between two Go packages, the compiler refuses the reverse import.
			deliberate := q.imports(p) >= minImports && (!p.isGoPackage() || !q.isGoPackage())
			named := role(p) == inner && role(q) == outer
			if q == p || p.uses[q] != nil || layered && q.height > p.height || !deliberate && !named {
				continue
			}
			users = append(users, q.name)
			rule.Forbid = append(rule.Forbid, q.globs()...)
			imports, byName = imports+q.imports(p), byName || named
		}
		if users == nil {
			continue
		}
		evidence := fmt.Sprintf("%s the other way", words.Count(imports, "import"))
		if byName {
			evidence += ", and the folders' names"
		}
		where := p.dir
		if p.loose {
			where = path.Join(p.dir, "*")
		}
		c := &candidate{
			contract: architecture, rule: rule, tolerance: len(a.strays),
			entry: contract.Entry{
				ID: cmp.Or(slug(p.dir), "root") + "-imports", Type: "imports", AppliesTo: contract.Selector{Paths: p.globs()},
				Description: where + " does not know of what is built on it.",
				Fix:         "Have the caller pass in what is needed, or move it to where both can import it.",
			},
			finding: Finding{Name: where + " does not import " + oracle.Some(users, 6), Evidence: evidence, Confidence: confidence(imports+1, imports+1)},
		}
		found = append(found, c)
		weight[c] = imports
	}
	slices.SortStableFunc(found, func(x, y *candidate) int { return weight[y] - weight[x] })
	return found[:min(len(found), maxOneWay)]
}

// The roles that layered designs give to folders of well-known names.
const (
	inner = "inner"
	outer = "outer"
)

func role(p *part) string {
	// A C# project is named as in Shop.Domain.
	switch strings.ToLower(p.name[strings.LastIndexByte(p.name, '.')+1:]) {
	case "domain", "entities", "model", "models":
		return inner
	case "infra", "infrastructure", "adapters", "persistence", "api", "web", "ui", "views", "controllers", "handlers", "routes", "presentation", "cli":
		return outer
	}
	return ""
}

// acyclic proposes a rule against import cycles at run time. It skips Go, whose compiler already refuses them, and C#,
// Java and Rust, where types routinely refer to each other.
func (c *code) acyclic() []*candidate {
	languages := slices.DeleteFunc([]string{"typescript", "javascript", "vue", "svelte", "astro", "python"}, func(l string) bool { return c.count(l) == 0 })
	files, imports := map[string]bool{}, 0
	for _, f := range c.files {
		if slices.Contains(languages, f.Language) {
			files[f.Path] = true
		}
	}
	inCycles := 0
	for _, cycle := range c.graph.Cycles(func(e source.Edge) bool {
		counts := files[e.From] && !e.TypeOnly && !e.Lazy
		if counts {
			imports++
		}
		return counts
	}) {
		inCycles += len(cycle.Nodes)
	}
	if inCycles > few(len(files)) {
		c.notes = append(c.notes, fmt.Sprintf("%d files are in import cycles. To refuse new cycles only, add {id: no-cycles, type: cycles} to the checks of a contract, and run `remit check --update-baseline`.", inCycles))
	}
	if imports == 0 || inCycles > few(len(files)) {
		return nil
	}
	return []*candidate{{
		contract: architecture, tolerance: inCycles,
		rule:    &contract.Cycles{EdgeFilter: contract.EdgeFilter{IgnoreTypeOnly: true, IgnoreLazy: true}},
		entry:   contract.Entry{ID: "no-cycles", Type: "cycles", AppliesTo: contract.Selector{Languages: languages}},
		finding: Finding{Name: "No import cycles at run time", Evidence: words.Count(imports, "import") + " followed", Confidence: confidence(len(files)-inCycles, len(files))},
	}}
}

// confined proposes that a library for I/O stay in the one folder that uses it.
func (c *code) confined() (found []*candidate) {
	users := map[string]map[string]bool{}
	for _, f := range c.files {
		for _, e := range f.Edges {
			if lib := libraryOf(e); e.Kind == lang.ToOutside && lib != nil && lib.io {
				if users[lib.module] == nil {
					users[lib.module] = map[string]bool{}
				}
				users[lib.module][f.Path] = true
			}
		}
	}
	for _, module := range slices.Sorted(maps.Keys(users)) {
		dir := commonDir(slices.Collect(maps.Keys(users[module])))
		outside := len(slices.DeleteFunc(slices.Clone(c.files), func(f *source.File) bool { return strings.HasPrefix(f.Path, dir+"/") }))
		if n := len(users[module]); dir != "." && n >= 2 && 2*outside >= len(c.files) {
			found = append(found, &candidate{
				contract: architecture, rule: &contract.Imports{Forbid: contract.Globs{module}},
				entry: contract.Entry{
					ID: slug(path.Base(module)) + "-stays-in-" + slug(path.Base(dir)), Type: "imports", Description: "Only " + dir + " uses " + module + ".",
					AppliesTo: contract.Selector{ExcludePaths: contract.Globs{literal(dir) + "/**"}}, Fix: "Go through " + dir + ".",
				},
				finding: Finding{Name: "Only " + dir + " imports " + module, Evidence: fmt.Sprintf("%d files there import it, and none of the %d elsewhere", n, outside), Confidence: confidence(n, n)},
			})
		}
	}
	return found
}

func commonDir(files []string) string {
	for dir := range lang.Ancestors(path.Dir(files[0])) {
		if !slices.ContainsFunc(files, func(f string) bool { return !strings.HasPrefix(f, dir+"/") }) {
			return dir
		}
	}
	return "."
}
