// Package oracle checks code against contracts, and says where it breaks them.
//
// An [Oracle] lives as long as its process. Each run rereads the disk, but repeats only the work that a change has
// made stale: findings are cached for each version of a file.
//
// A rule on one file's content or imports is run for that file alone. A rule on
// the whole graph (cycles, transitive imports) or the whole repository (required
// files, commands) is run once. All findings then pass the exemptions and the
// baseline. What could not be checked is listed as skipped, never dropped.
package oracle

import (
	"bytes"
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"remit/internal/fault"
	"remit/internal/source"
	"remit/internal/spec/contract"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

// Oracle checks one working tree. It is safe for concurrent use.
type Oracle struct {
	ws     *workspace.Workspace
	index  *source.Index
	listed atomic.Pointer[[]string]

	mu       sync.Mutex
	sources  contract.Sources
	baseline []byte
	rules    *Rules
}

// New returns the oracle of a workspace. It reads nothing yet.
func New(ws *workspace.Workspace) *Oracle {
	return &Oracle{ws: ws, index: source.NewIndex(ws.Root)}
}

// Rules are contracts and a baseline, ready to run on any working tree.
type Rules struct {
	Set   *contract.Set
	known baseline
	*program
}

// NewRules returns the rules of a set of contracts, with no baseline.
func NewRules(set *contract.Set) *Rules { return &Rules{Set: set, program: compile(set)} }

// Empty reports whether there is no contract at all.
func (r *Rules) Empty() bool { return len(r.Set.Files) == 0 }

// Rules returns the workspace's contracts and baseline as they are now.
func (o *Oracle) Rules() (*Rules, error) {
	sources, err := contract.Read(o.ws.Root)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(o.ws.Path(BaselineFile))
	if err != nil && len(sources) > 0 && !os.IsNotExist(err) {
		return nil, workspace.Explain(BaselineFile, err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	sameSet := o.rules != nil && sources.Equal(o.sources)
	if sameSet && bytes.Equal(data, o.baseline) {
		return o.rules, nil
	}
	var rules Rules
	if sameSet {
		rules = *o.rules
	} else {
		set, err := contract.Parse(sources)
		if err != nil {
			return nil, err
		}
		rules = *NewRules(set)
	}
	if rules.known, err = parseBaseline(data); err != nil {
		return nil, err
	}
	o.sources, o.baseline, o.rules = sources, data, &rules
	return o.rules, nil
}

// Graph returns the working tree's files and imports as they are now.
func (o *Oracle) Graph(ctx context.Context) (*source.Graph, error) {
	// The list of files seldom changes, so update the index from the previous list while git produces the new one.
	var g *source.Graph
	var wg sync.WaitGroup
	last := o.listed.Load()
	if last != nil {
		wg.Go(func() { g, _ = o.index.Update(ctx, *last) }) // on failure it is repeated below
	}
	paths, err := o.ws.Files(ctx)
	wg.Wait()
	if err != nil {
		return nil, err
	}
	if g != nil && slices.Equal(paths, *last) {
		return g, nil
	}
	o.listed.Store(&paths)
	return o.index.Update(ctx, paths)
}

// Request says what to check. With none of Paths, Since and Files, it is
// everything; with several, all that any of them names.
type Request struct {
	Paths []string       // files, folders and globs, from the root
	Since string         // a revision: check the files changed since its merge base with HEAD
	Files source.Overlay // contents to check in place of what is on disk
	// OnlyNew, with Since, leaves out the violations that were already there.
	OnlyNew bool
	// Run runs command checks. If it is nil, they are skipped.
	Run Runner
}

// Check runs rules on the working tree.
func (o *Oracle) Check(ctx context.Context, rules *Rules, req Request) (*Result, error) {
	g, err := o.Graph(ctx)
	if err != nil {
		return nil, err
	}
	if g, err = g.With(ctx, req.Files); err != nil {
		return nil, err
	}
	r := o.newRun(rules, g)
	r.runner = req.Run
	if len(req.Files) > 0 {
		r.runner = unwritten
	}
	if len(req.Paths)+len(req.Files) > 0 || req.Since != "" {
		r.targets = map[string]bool{}
	}
	for path := range req.Files {
		r.targets[path] = true
	}
	for _, path := range req.Paths {
		if err := r.target(path); err != nil {
			return nil, err
		}
	}
	if req.Since != "" {
		base, changed, err := o.changedSince(ctx, req.Since)
		if err != nil {
			return nil, err
		}
		r.changes = true
		for _, path := range changed {
			r.targets[path] = true
		}
		if req.OnlyNew {
			before, err := o.contentsAt(ctx, base, changed)
			if err != nil {
				return nil, err
			}
			if err := r.discount(ctx, before); err != nil {
				return nil, err
			}
		}
	}
	return r.result(ctx)
}

// Offenders returns, by the id of each check, the files of a graph that break
// it or that it cannot check. A check that cannot run at all has the file "".
func (o *Oracle) Offenders(ctx context.Context, set *contract.Set, g *source.Graph) (map[string][]string, error) {
	found, err := o.newRun(NewRules(set), g).findings(ctx)
	files := map[string][]string{}
	for _, f := range found {
		if f.outcome != partial {
			files[f.check.ID] = append(files[f.check.ID], f.file)
		}
	}
	for id, list := range files {
		slices.Sort(list)
		files[id] = slices.Compact(list)
	}
	return files, err
}

// target adds a file, or all files that a folder or a glob matches, to what the run checks.
func (r *run) target(path string) error {
	found := false
	for _, f := range r.files {
		if (contract.Globs{path}).Match(f.Path) || f.Path == path {
			r.targets[f.Path], found = true, true
		}
	}
	if !found {
		return fault.New(fault.NotFound, "there is nothing to check at %s: it does not exist, or git ignores it", path).
			Then("Name files or folders that exist, or pass the content of a file that is not written yet.")
	}
	return nil
}

// UpdateBaseline makes every violation that the working tree has now a known
// one, and returns how many there are.
func (o *Oracle) UpdateBaseline(ctx context.Context) (int, error) {
	set, err := contract.Load(o.ws.Root)
	if err != nil {
		return 0, err
	}
	if len(set.Files) == 0 {
		return 0, fault.New(fault.NotFound, "there are no contracts, so there is nothing to put in a baseline").
			Then("Run `remit discover --write`, or add a contract to %s/.", contract.Dir)
	}
	// A baseline from a newer remit may hold what this one would lose.
	if old, err := os.ReadFile(o.ws.Path(BaselineFile)); err == nil {
		if _, err := parseBaseline(old); err != nil && fault.From(err).Next == upgrade {
			return 0, err
		}
	}
	g, err := o.Graph(ctx)
	if err != nil {
		return 0, err
	}
	r := o.newRun(NewRules(set), g)
	r.noCommands = true
	found, err := r.findings(ctx)
	if err != nil {
		return 0, err
	}
	var violations []Violation
	for _, f := range slices.DeleteFunc(found, func(f finding) bool { return f.key == "" || r.exempt(f) }) {
		violations = append(violations, f.violation())
	}
	data, err := encodeBaseline(violations)
	if err != nil {
		return 0, err
	}
	return len(violations), atomicfile.Write(o.ws.Path(BaselineFile), data, 0o644)
}
