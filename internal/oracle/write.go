package oracle

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"remit/internal/source"
	"remit/internal/spec/contract"
)

// fewFiles is how many files are cheaper to resolve one by one than through
// the graph.
const fewFiles = 16

// Introduced returns what a change adds to the violations, given its files'
// contents before and after. It runs no command. It reads the rest of the
// repository only if the change could break a rule on the whole of it.
func (o *Oracle) Introduced(ctx context.Context, rules *Rules, before, after source.Overlay) (*Result, error) {
	targets := map[string]bool{}
	for path := range after {
		targets[path] = true
	}
	r := &run{ws: o.ws, rules: rules, now: time.Now()}
	earlier := &run{}
	few := len(after) <= fewFiles
	if few {
		// Most edits do not change the imports, and resolving them needs disk access.
		imports := slices.ContainsFunc(slices.Collect(maps.Keys(after)), func(path string) bool {
			return !source.SameImports(path, before[path], after[path])
		})
		if err := o.resolveAlone(ctx, earlier, rules, before, imports); err != nil {
			return nil, err
		}
		if err := o.resolveAlone(ctx, r, rules, after, imports); err != nil {
			return nil, err
		}
	}
	if !few || o.needsGraph(ctx, rules, earlier.files, r.files, after) {
		g, err := o.Graph(ctx)
		if err != nil {
			return nil, err
		}
		for run, contents := range map[*run]source.Overlay{earlier: before, r: after} {
			if run.graph, err = g.With(ctx, contents); err != nil {
				return nil, err
			}
			run.files, run.read = run.graph.Files(), run.graph.Read
		}
	}
	r.targets, r.changes, r.noCommands = targets, true, true
	if err := r.discountRun(ctx, earlier); err != nil {
		return nil, err
	}
	res, err := r.result(ctx)
	if err != nil {
		return nil, err
	}
	// Files that git ignores are not part of the code. Asking git is slow, so do it last.
	ignored := map[string]bool{}
	res.Violations = slices.DeleteFunc(res.Violations, func(v Violation) bool {
		if _, asked := ignored[v.File]; !asked {
			ignored[v.File] = targets[v.File] && o.ws.Git != nil && o.ws.Git.Ignores(ctx, v.File) && !o.ws.Git.Tracks(ctx, v.File)
		}
		return ignored[v.File]
	})
	res.Skipped = slices.DeleteFunc(res.Skipped, func(s Skip) bool { return s.File == "" })
	return res, nil
}

// resolveAlone gives a run the overlay's files and no others, with their
// imports if asked.
func (o *Oracle) resolveAlone(ctx context.Context, r *run, rules *Rules, contents source.Overlay, imports bool) error {
	r.read = func(path string) ([]byte, error) { return contents[path], nil }
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		content := contents[path]
		if content == nil {
			continue
		}
		file := &source.File{Path: path, Language: source.Language(path), Size: int64(len(content)), Version: xxhash.Sum64(content)}
		if imports && (len(rules.state(path).steps) > 0 || slices.ContainsFunc(rules.steps, func(s *step) bool { return s.graph })) {
			var err error
			if file, err = o.index.Edges(ctx, path, content, contents, func() ([]string, error) { return o.ws.Files(ctx) }); err != nil {
				return err
			}
		}
		r.files = append(r.files, file)
	}
	return nil
}

// needsGraph reports whether a change can break a rule that depends on other files: it adds an import that may close
// a cycle or lead to a forbidden file, or removes a required file.
func (o *Oracle) needsGraph(ctx context.Context, rules *Rules, before, after []*source.File, contents source.Overlay) bool {
	gained := gainedImports(before, after)
	followed := map[contract.EdgeFilter]bool{}
	for _, s := range rules.steps {
		switch rule := s.rule.(type) {
		case *contract.FileExists:
			for path, content := range contents {
				if content == nil && rule.Required.Match(path) {
					return true
				}
			}
		case *contract.Cycles:
			if !followed[rule.EdgeFilter] && o.mayCloseCycle(ctx, gained, contents, rule.EdgeFilter) {
				return true
			}
			followed[rule.EdgeFilter] = true
		case *contract.Imports:
			if rule.Transitive && len(gained) > 0 {
				return true
			}
		}
	}
	return false
}

// mayCloseCycle follows each file's new imports, and reports false if none leads back to it.
func (o *Oracle) mayCloseCycle(ctx context.Context, gained [][]source.Edge, contents source.Overlay, filter contract.EdgeFilter) bool {
	var reached []string
	for _, edges := range gained {
		files, mayLoop, err := o.index.Reach(ctx, edges, contents, func(e source.Edge) bool { return counts(filter, e) })
		if mayLoop || err != nil {
			return true
		}
		reached = append(reached, files...)
	}
	// An ignored file, such as a build's output, may have stood in for the source that does close one.
	return len(reached) > 0 && o.ws.Git != nil && !o.ws.Git.IgnoresNone(ctx, reached)
}

// gainedImports returns the new imports of each file that has some.
func gainedImports(before, after []*source.File) (gained [][]source.Edge) {
	had := map[source.Edge]bool{}
	for _, f := range before {
		for _, e := range f.Edges {
			e.Line = 0
			had[e] = true
		}
	}
	for _, f := range after {
		edges := slices.DeleteFunc(slices.Clone(f.Edges), func(e source.Edge) bool {
			e.Line = 0
			return had[e]
		})
		if len(edges) > 0 {
			gained = append(gained, edges)
		}
	}
	return gained
}
