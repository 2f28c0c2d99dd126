package oracle

import (
	"context"
	"slices"
	"strings"
	"sync"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
	"remit/internal/workspace"
)

// program is a set of contracts prepared for running, with its cached findings.
type program struct {
	steps []*step
	own   []string // the contract files, which quote what they forbid
	files lang.Memo[string, *fileState]
}

// step is one rule of one check. It sets one of content, edges and whole. A rule on the graph sets edges too, so that
// files with unreliable imports are reported as skipped.
type step struct {
	check *contract.Check
	rule  contract.Rule

	content func(*subject)                        // on a file's name and content
	edges   func(*subject)                        // on a file's resolved imports
	whole   func(context.Context, *run) []finding // once

	anyFile bool // it needs no parser, so works on any language
	graph   bool // whole reads the import graph
}

// fileState is the cache for one path.
type fileState struct {
	steps []*step // those that apply to it

	mu       sync.Mutex
	version  uint64
	content  []finding
	isCached bool
	resolved *source.File // the file that edges was found in
	edges    []finding
}

func compile(set *contract.Set) *program {
	p := &program{own: set.Files}
	for _, c := range set.Checks {
		for _, rule := range c.Rules {
			p.steps = append(p.steps, newStep(c, rule))
		}
	}
	return p
}

func newStep(c *contract.Check, rule contract.Rule) *step {
	s := &step{check: c, rule: rule}
	switch r := rule.(type) {
	case *contract.Imports:
		rule := &importRule{Imports: r, check: c}
		s.edges = rule.direct
		if r.Transitive {
			s.whole, s.graph = rule.transitive, true
		}
	case *contract.Layers:
		s.edges = (&layerRule{Layers: r}).check
	case *contract.Cycles:
		s.edges, s.graph = func(*subject) {}, true
		s.whole = func(_ context.Context, run *run) []finding { return cycles(run, s, r) }
	case *contract.Regex:
		s.content, s.anyFile = func(f *subject) { checkRegex(f, r) }, true
	case *contract.Naming:
		s.content, s.anyFile = func(f *subject) { checkNames(f, r) }, r.SymbolType == "file"
	case *contract.Metric:
		s.content, s.anyFile = func(f *subject) { checkMetric(f, r) }, r.Metric == contract.FileLength || r.Metric == contract.FileSize
		if r.Metric == contract.ImportCount {
			s.content, s.edges = nil, s.content
		}
	case *contract.Shape:
		s.content = func(f *subject) { checkShape(f, r) }
	case *contract.Calls:
		s.content = func(f *subject) { checkCalls(f, r) }
	case *contract.Symbols:
		s.content = func(f *subject) { checkSymbols(f, r) }
	case *contract.Query:
		s.content = func(f *subject) { checkQuery(f, r) }
	case *contract.FileExists:
		s.whole, s.anyFile = func(ctx context.Context, run *run) []finding { return checkFiles(ctx, run, c, r) }, true
	case *contract.Command:
		s.whole, s.anyFile = func(ctx context.Context, run *run) []finding { return runCommand(ctx, run, c, r) }, true
	}
	return s
}

// state returns the cache for a path.
func (p *program) state(path string) *fileState {
	return p.files.Get(path, func(string) *fileState { return &fileState{steps: p.stepsFor(path)} })
}

func (p *program) stepsFor(path string) (steps []*step) {
	if strings.HasPrefix(path, workspace.Orchestration+"/") || slices.Contains(p.own, path) {
		return nil
	}
	language := source.Language(path)
	for _, s := range p.steps {
		if (s.anyFile || language != "") && s.applies(path, language) {
			steps = append(steps, s)
		}
	}
	return steps
}

// applies reports whether the step covers a file. Components and scripts import each other, so a rule on the imports of
// TypeScript or JavaScript holds for components too.
func (s *step) applies(path, language string) bool {
	if s.check.Applies(path, language) {
		return true
	}
	isComponent := language == "vue" || language == "svelte" || language == "astro"
	return isComponent && s.edges != nil && (s.check.Applies(path, "typescript") || s.check.Applies(path, "javascript"))
}

// Applying returns the checks that apply to any of the paths, whether or not there is a file there yet, most severe
// first.
func (r *Rules) Applying(paths []string) []*contract.Check {
	applies := map[*contract.Check]bool{}
	for _, path := range paths {
		for _, s := range r.state(path).steps {
			applies[s.check] = true
		}
	}
	checks := slices.DeleteFunc(slices.Clone(r.Set.Checks), func(c *contract.Check) bool { return !applies[c] })
	slices.SortStableFunc(checks, func(a, b *contract.Check) int { return a.Severity.Rank() - b.Severity.Rank() })
	return checks
}

// inspect runs the rules that look at a single file, unless their findings are cached. Rules on its content run only
// if content is true.
func (r *run) inspect(ctx context.Context, file *source.File, content bool) []finding {
	state := r.rules.state(file.Path)
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.resolved != file {
		f := &subject{File: file, ctx: ctx, run: r}
		for _, s := range state.steps {
			f.check = s.check
			if s.edges != nil {
				f.reportProblems()
				s.edges(f)
			}
		}
		state.resolved, state.edges = file, f.found
	}
	if !content {
		return state.edges
	}
	if !state.isCached || state.version != file.Version {
		f := &subject{File: file, ctx: ctx, run: r}
		for _, s := range state.steps {
			f.check = s.check
			if s.content != nil {
				s.content(f)
			}
		}
		state.version, state.content = file.Version, f.found
		state.isCached = ctx.Err() == nil && !f.moved && !slices.ContainsFunc(f.found, func(f finding) bool { return f.key == "" })
	}
	return slices.Concat(state.edges, state.content)
}
