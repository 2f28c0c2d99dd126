package oracle

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
)

func counts(filter contract.EdgeFilter, e source.Edge) bool {
	return (!filter.IgnoreTypeOnly || !e.TypeOnly) && (!filter.IgnoreLazy || !e.Lazy)
}

// bestGlob returns the glob that best matches an edge's target. A Go package is its folder, and is also matched by a
// glob for its files.
func bestGlob(globs contract.Globs, e source.Edge, names ...string) string {
	if best := globs.Best(append(names, e.To)...); best != "" || e.Kind != lang.ToPackage {
		return best
	}
	forFiles := slices.DeleteFunc(slices.Clone(globs), func(g string) bool { return !strings.HasSuffix(g, ".go") && g[0] != '!' })
	return forFiles.Best(path.Join(e.To, "any.go"))
}

// aliases returns the names, other than its path, that a contract may use for an edge's target.
func aliases(e source.Edge) (names []string) {
	if e.Kind == lang.ToFile {
		names = append(names, strings.TrimSuffix(e.To, path.Ext(e.To)))
	}
	if strings.HasPrefix(e.Specifier, ".") {
		return names
	}
	names = append(names, e.Specifier)
	switch source.Language(e.From) {
	case "python", "csharp", "java", "rust":
		for i := range e.Specifier {
			if e.Specifier[i] == '.' || strings.HasPrefix(e.Specifier[i:], "::") {
				names = append(names, e.Specifier[:i])
			}
		}
	case "typescript", "javascript", "vue", "svelte", "astro":
		if bare := strings.TrimPrefix(e.Specifier, "node:"); e.Kind == lang.ToStandard {
			names = append(names, bare, "node:"+bare)
		}
	}
	return names
}

// named returns the name by which a reader knows an edge's target.
func named(e source.Edge) string {
	if e.Inside() || e.Specifier == "" {
		return e.To
	}
	return e.Specifier
}

type importRule struct {
	*contract.Imports
	check *contract.Check
}

// objection says why the rule forbids an edge's target, or returns "".
func (r *importRule) objection(e source.Edge) string {
	names := aliases(e)
	if glob := bestGlob(r.Forbid, e, names...); glob != "" {
		if glob == named(e) {
			return "which is forbidden here"
		}
		return "which is forbidden here (" + glob + ")"
	}
	if r.Allow == nil || e.Kind == lang.ToStandard || bestGlob(r.Allow, e, names...) != "" {
		return ""
	}
	// The files that a check applies to may import each other, unless they were selected only by their extension.
	if own := bestGlob(r.check.Paths(), e); e.Inside() && own != "" && !strings.HasPrefix(own, "**/*") && own != "**" {
		return ""
	}
	return "which is not among the imports allowed here"
}

const importFix = "Remove the import: have what it provides passed in, or move this code to where the import is allowed."

func (r *importRule) direct(f *subject) {
	for _, e := range f.Edges {
		if !counts(r.EdgeFilter, e) {
			continue
		}
		if why := r.objection(e); why != "" {
			f.report(e.Line, "import "+named(e), importFix, "imports %s, %s", named(e), why)
		}
	}
}

// transitive reports each import that leaves the check's files and leads on to
// something forbidden. A chain that passes through another of its files is
// reported there.
func (r *importRule) transitive(_ context.Context, run *run) (found []finding) {
	var files []*source.File
	own := map[string]bool{}
	for _, f := range run.files {
		if slices.ContainsFunc(run.rules.state(f.Path).steps, func(s *step) bool { return s.rule == r.Imports }) {
			files = append(files, f)
			own[source.Node(f.Path)] = true
		}
	}
	chains := run.graph.Chains(
		func(e source.Edge) bool { return counts(r.EdgeFilter, e) && !own[source.Node(e.From)] },
		func(e source.Edge) bool { return r.objection(e) != "" })
	for _, f := range files {
		for _, e := range f.Edges {
			chain := chains.From(e.To)
			if len(chain) == 0 || !e.Inside() || !counts(r.EdgeFilter, e) || r.objection(e) != "" {
				continue
			}
			hops, via := []string{f.Path}, []string(nil)
			for _, hop := range chain {
				hops = append(hops, fmt.Sprintf("%s:%d", hop.From, hop.Line))
				via = append(via, hop.From)
			}
			last := chain[len(chain)-1]
			found = append(found, finding{
				check: r.check, file: f.Path, line: e.Line, key: "through " + e.To, via: via,
				message: fmt.Sprintf("reaches %s, %s: %s -> %s", named(last), r.objection(last), strings.Join(hops, " -> "), named(last)),
				fix:     "Break the chain: drop this import, or one further along it.",
			})
		}
	}
	return found
}

type layerRule struct {
	*contract.Layers
	indexes lang.Memo[source.Edge, int]
}

// layer returns the index of the layer whose glob for a node is the most
// specific, or -1.
func (r *layerRule) layer(e source.Edge) int {
	return r.indexes.Get(source.Edge{To: e.To, Kind: e.Kind}, func(e source.Edge) int {
		index, length := -1, -1
		for i, l := range r.Layers.Layers {
			if glob := bestGlob(l.Paths, e); glob != "" && specificity(glob, e.To) > length {
				index, length = i, specificity(glob, e.To)
			}
		}
		return index
	})
}

// specificity is how far into a path a glob's fixed text reaches, so that
// src/app/db/** beats src/**, and the innermost folder decides between
// **/domain/** and **/api/**.
func specificity(glob, file string) int {
	if folder, ok := strings.CutPrefix(glob, "**/"); ok {
		folder = "/" + contract.Stem(folder)
		return max(0, strings.LastIndex("/"+file+"/", folder)+len(folder)-1)
	}
	return len(contract.Stem(glob))
}

func (r *layerRule) check(f *subject) {
	from := r.layer(source.Edge{To: f.Path, Kind: lang.ToFile})
	if from < 0 && f.Language == "go" {
		from = r.layer(source.Edge{To: path.Dir(f.Path), Kind: lang.ToPackage})
	}
	for _, e := range f.Edges {
		if from < 0 || !e.Inside() || !counts(r.EdgeFilter, e) {
			continue
		}
		if to := r.layer(e); to >= 0 && !r.Permits(from, to) {
			low, high := r.Layers.Layers[from].Name, r.Layers.Layers[to].Name
			fix := fmt.Sprintf("Have %s pass in what is needed, or move that down to %s or below.", high, low)
			f.report(e.Line, "import "+e.To, fix, "the layer %s may not import the layer %s: %s", low, high, e.To)
		}
	}
}

func (r *run) warnOfEmptyLayers(res *Result, c *contract.Check, rule *contract.Layers) {
	for _, l := range rule.Layers {
		holds := func(f *source.File) bool { return f.Language != "" && l.Paths.Match(f.Path, source.Node(f.Path)) }
		if !slices.ContainsFunc(r.files, holds) {
			res.warn("The layer %s of %s (%s:%d) matches no file.", l.Name, c.ID, c.File, c.Line)
		}
	}
}
