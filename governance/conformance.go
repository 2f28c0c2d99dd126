package governance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/oracle"
	"remit/internal/oracle/discover"
	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/text/words"
	"remit/trace"
)

// Violation is a breach of a contract.
type Violation = oracle.Violation

// maxBrought is how many violations a change's outcome lists.
const maxBrought = 20

// conformance is what a Repo keeps between checks.
type conformance struct {
	once   sync.Once
	oracle *oracle.Oracle

	mu       sync.Mutex
	revision string // the commit that proposal was drawn from
	proposal *discover.Proposal
}

// Oracle returns the working tree's oracle, which remembers what it has read.
func (r *Repo) Oracle() *oracle.Oracle {
	r.conformance.once.Do(func() { r.conformance.oracle = oracle.New(r.Workspace) })
	return r.conformance.oracle
}

// classify returns a change's mutation class. It runs while the disk syncs.
// What the agent declared counts only where remit cannot parse a file.
func (r *Repo) classify(files []FileChange, declared string) string {
	class, moved := trace.Refactor, gate.Origins(files)
	for _, f := range files {
		before := f.Before
		if f.From != "" {
			before = moved[f.From]
		}
		if _, isOrigin := moved[f.Path]; isOrigin && f.After == nil {
			continue
		}
		was, readBefore := source.Outline(f.Path, before.Bytes())
		is, readAfter := source.Outline(f.Path, f.After.Bytes())
		switch {
		case !readBefore || !readAfter || before.IsLink() || f.After.IsLink():
			class = cmp.Or(declared, trace.Evolution)
		case before == nil || f.After == nil || !source.SameOutline(was, is):
			return trace.Evolution
		}
	}
	return class
}

// review adds to the outcome of a change, which is on disk, the violations that it brought.
func (r *Repo) review(ctx context.Context, c gate.Change, out *Outcome) *Outcome {
	r.monitor.edited(c)
	out.Violations = []Violation{}
	res, err := r.brought(ctx, c.Files)
	if err != nil {
		out.Warnings = append(out.Warnings, "The change was made, but the contracts could not be checked: "+fault.From(err).Message)
	}
	if res == nil {
		return out
	}
	out.Violations = res.Violations[:min(len(res.Violations), maxBrought)]
	if more := len(res.Violations) - maxBrought; more > 0 {
		out.Warnings = append(out.Warnings, fmt.Sprintf("It brought %s more; conformance_check lists them.", words.Count(more, "violation")))
	}
	for _, skip := range res.Skipped[:min(len(res.Skipped), maxBrought)] {
		out.Warnings = append(out.Warnings, skip.String())
	}
	return out
}

func (r *Repo) brought(ctx context.Context, files []FileChange) (*oracle.Result, error) {
	rules, err := r.Oracle().Rules()
	if err != nil || rules.Empty() {
		return nil, err
	}
	text := func(c *Content) []byte {
		if c == nil || c.IsLink() {
			return nil
		}
		if c.Data == nil {
			return []byte{}
		}
		return c.Data
	}
	before, after := source.Overlay{}, source.Overlay{}
	for _, f := range files {
		before[f.Path], after[f.Path] = text(f.Before), text(f.After)
	}
	return r.Oracle().Introduced(ctx, rules, before, after)
}

// symbolsOf returns the names that a file declares.
func (r *Repo) symbolsOf(path string) (names []string) {
	if source.Language(path) == "" {
		return nil
	}
	content, _ := r.Read(path) // a file that cannot be read is listed without symbols
	outline, _ := source.Outline(path, content.Bytes())
	seen := map[string]bool{}
	for _, d := range outline {
		minor := slices.Contains([]lang.Kind{lang.Field, lang.Property, lang.Constructor, lang.Export}, d.Kind)
		if name := d.FullName(); !minor && oracle.Chosen(d.Name) && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}
