package oracle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/spec/contract"
	"remit/internal/text/words"
	"remit/internal/workspace"
)

// run is one pass of some rules over some files.
type run struct {
	ws    *workspace.Workspace
	rules *Rules
	files []*source.File
	read  func(path string) ([]byte, error)
	graph *source.Graph // nil when only a few written files are looked at
	now   time.Time

	targets map[string]bool // nil for every file
	changes bool            // the targets are what changed, and may be none
	before  baseline        // if set, what it holds is not reported

	runner     Runner
	noCommands bool
	timeouts   lang.Memo[*contract.Check, *atomic.Int32] // counts each check's searches that timed out

	matched map[*step]bool // the steps that apply to some file
	active  map[*step]bool // the steps that apply to some target
	checked int
}

func (o *Oracle) newRun(rules *Rules, g *source.Graph) *run {
	return &run{ws: o.ws, rules: rules, files: g.Files(), read: g.Read, graph: g, now: time.Now()}
}

func (r *run) isTarget(path string) bool { return r.targets == nil || r.targets[path] }

// discount runs the rules on the targets' earlier contents, so that only what the change introduced is reported.
func (r *run) discount(ctx context.Context, before source.Overlay) error {
	g, err := r.graph.With(ctx, before)
	if err != nil {
		return err
	}
	return r.discountRun(ctx, &run{files: g.Files(), read: g.Read, graph: g})
}

func (r *run) discountRun(ctx context.Context, earlier *run) error {
	r.before = baseline{}
	earlier.ws, earlier.rules, earlier.targets, earlier.before = r.ws, r.rules, r.targets, r.before
	earlier.changes, earlier.noCommands = true, true
	found, err := earlier.findings(ctx)
	for _, f := range found {
		if f.key != "" {
			r.before.add(f.fingerprint(), f.file, 1)
		}
	}
	return err
}

// findings runs every rule. A change can redirect the imports of a file that
// it does not touch, so a run that compares with the past looks at all imports.
func (r *run) findings(ctx context.Context) ([]finding, error) {
	r.matched, r.active = map[*step]bool{}, map[*step]bool{}
	var work []*source.File
	for _, f := range r.files {
		steps, target := r.rules.state(f.Path).steps, r.isTarget(f.Path)
		for _, s := range steps {
			if !r.active[s] {
				r.matched[s], r.active[s] = true, target
			}
		}
		if len(steps) > 0 && target {
			r.checked++
		}
		if len(steps) > 0 && (target || r.before != nil) {
			work = append(work, f)
		}
	}
	byFile := make([][]finding, len(work))
	if err := source.Each(ctx, len(work), func(i int) { byFile[i] = r.inspect(ctx, work[i], r.isTarget(work[i].Path)) }); err != nil {
		return nil, err
	}
	found := slices.Concat(byFile...)
	for _, s := range r.rules.steps {
		if s.whole == nil || s.graph && (r.graph == nil || !r.matched[s]) {
			continue
		}
		more := s.whole(ctx, r)
		found = slices.Grow(found, len(more))
		for _, f := range more {
			if !s.graph || r.before != nil || r.isTarget(f.file) || r.changes && slices.ContainsFunc(f.via, r.isTarget) {
				found = append(found, f)
				r.active[s] = true
			}
		}
	}
	return found, ctx.Err()
}

func (r *run) exempt(f finding) bool {
	for i := range r.rules.Set.Exemptions {
		e := &r.rules.Set.Exemptions[i]
		if f.file != "" && !e.Expired(r.now) && e.Names(f.check) && e.Covers(f.file, f.line, f.fingerprint()) {
			return true
		}
	}
	return false
}

// exists reports whether the working tree, as the run sees it, has a file.
func (r *run) exists(path string) bool {
	if r.graph != nil {
		return r.graph.File(path) != nil
	}
	return !r.targets[path] || slices.ContainsFunc(r.files, func(f *source.File) bool { return f.Path == path })
}

func (r *run) result(ctx context.Context) (*Result, error) {
	found, err := r.findings(ctx)
	if err != nil {
		return nil, err
	}
	res := &Result{Violations: []Violation{}, PatternsToFollow: []string{}, Skipped: []Skip{}, Warnings: []string{}, CheckedFiles: r.checked}
	gone := func(path string) bool { return !r.exists(path) }
	known, before := allowance{known: r.rules.known, gone: gone}, allowance{known: r.before, gone: gone}
	fresh := found[:0]
	var partly []string
	for _, f := range found {
		id := ""
		if f.key != "" && len(known.known)+len(before.known) > 0 {
			id = f.fingerprint()
		}
		switch {
		case f.outcome == partial:
			partly = append(partly, fmt.Sprintf("%s:%d", f.file, f.line))
		case r.exempt(f):
			res.Exempted++
		case before.take(id, f.file):
			// A file that could not be checked before the change does not block it, but is reported as a warning.
			known.take(id, f.file)
			if f.outcome == unchecked && r.isTarget(f.file) {
				skip := f.skip()
				skip.Severity = contract.Warning
				res.addSkip(skip)
			}
		case known.take(id, f.file):
			res.Baselined++
		case f.outcome == unchecked:
			res.addSkip(f.skip())
		default:
			fresh = append(fresh, f)
		}
	}
	res.Violations = slices.Grow(res.Violations, len(fresh))
	reportWithCycles(fresh, r.isTarget, func(f finding) { res.Violations = append(res.Violations, f.violation()) })
	if r.graph != nil {
		r.account(res)
	}
	if partly = slices.Compact(partly); len(partly) > 0 {
		res.warn("In %s the grammar could not read some syntax, so declarations there may have gone unchecked: %s.", words.Count(len(partly), "file"), Some(partly, 3))
	}
	if n := known.unused(); n > 0 && r.targets == nil {
		res.warn("%s in the baseline no longer occur; `remit check --update-baseline` drops them.", words.Count(n, "violation"))
	}
	res.conclude(r.changes && slices.ContainsFunc(r.rules.steps, func(s *step) bool { return r.matched[s] }))
	return res, nil
}

// account says which checks ran, which could not, and which had nothing to check.
func (r *run) account(res *Result) {
	res.Warnings = append(res.Warnings, r.rules.Set.Warnings...)
	matched, active := map[*contract.Check]bool{}, map[*contract.Check]bool{}
	for _, s := range r.rules.steps {
		matched[s.check], active[s.check] = matched[s.check] || r.matched[s] || r.active[s], active[s.check] || r.active[s]
		if layers, ok := s.rule.(*contract.Layers); ok && r.matched[s] && r.targets == nil && s.check.Type == "layers" {
			r.warnOfEmptyLayers(res, s.check, layers)
		}
	}
	r.warnOfUnread(res)
	r.warnOfUnresolved(res)
	r.warnOfAutoImports(res)
	var idle []string
	for _, c := range r.rules.Set.Checks {
		selects := func(f *source.File) bool { return c.Selects(f.Path, f.Language) }
		unparsed := func(f *source.File) bool { return contract.TextLanguage(f.Path) != "" && selects(f) }
		switch {
		case c.Unsupported != "":
			res.addSkip(cannotRun(c, "%s (%s:%d)", c.Unsupported, c.File, c.Line).skip())
		case active[c]:
			if !slices.ContainsFunc(res.Skipped, func(s Skip) bool { return s.File == "" && s.Check == c.ID && s.Contract == c.Contract }) {
				res.Ran = append(res.Ran, c)
			}
			res.PatternsToFollow = append(res.PatternsToFollow, c.Brief())
		case matched[c] || len(c.Overridden) > 0 && slices.ContainsFunc(r.files, selects):
		case slices.ContainsFunc(r.files, unparsed):
			res.addSkip(cannotRun(c, "its files are in a language that remit reads only as text").skip())
		default:
			idle = append(idle, fmt.Sprintf("%s (%s:%d)", c.ID, c.File, c.Line))
		}
	}
	if len(idle) > 0 {
		res.warn("applies_to matches no file, so nothing is checked by %s.", Some(idle, 10))
	}
	if r.targets != nil && r.checked == 0 && len(r.targets) > 0 {
		res.warn("No check applies to the files that were asked about.")
	}
	for _, e := range r.rules.Set.Exemptions {
		if e.Expired(r.now) {
			res.warn("%s:%d: the exemption from %s expired on %s.", e.File, e.Line, strings.Join(e.Checks, ", "), e.Expires)
		}
	}
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Result) addSkip(s Skip) {
	if !slices.Contains(r.Skipped, s) {
		r.Skipped = append(r.Skipped, s)
	}
}

// Some lists the first n items, and counts the rest.
func Some(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}
