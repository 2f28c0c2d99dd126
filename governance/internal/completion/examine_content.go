package completion

import (
	"context"
	"slices"
	"strings"

	"remit/governance/internal/gate"
	"remit/internal/proof/receipt"
	"remit/internal/spec/workflow"
	"remit/internal/text/words"
)

// run runs every check of a plan except a person's approval, and makes sure that the
// results are true of the snapshot.
//
// The checks run in the working tree, which has the caches and the local settings that
// they need. If they may have seen something else there, because a file was changed and
// put back or because git ignores some new source, they run again in a copy of the snapshot.
func (x *examiner) run(ctx context.Context, plan *workflow.Phase, ph *gate.Phase) (err error) {
	if x.changed, err = x.store.Changed(ctx, x.base.Tree, x.now); err != nil {
		return err
	}
	ignored, err := x.findIgnoredSource(ctx)
	if err != nil {
		return err
	}
	for path := range x.ignored {
		x.changed = append(x.changed, path)
	}
	if x.refuseIgnored(ignored, ignoredSource.certain) {
		return nil
	}
	watch, err := x.store.Watch(ctx, x.now)
	if err != nil {
		return err
	}
	if err := x.runPlan(ctx, plan, ph); err != nil {
		return err
	}
	restored, err := x.restored(ctx, watch.Written(!x.unsandboxed))
	if err != nil {
		return err
	}
	if len(x.Failed()) == 0 && len(restored)+len(ignored) > 0 {
		if err := x.runInCopy(ctx, plan, ph, ignored); err != nil {
			return err
		}
	}
	if len(x.Failed()) > 0 && len(restored) > 0 && !x.unsandboxed {
		x.note(changedWhileChecking(restored))
	}
	return nil
}

// restored returns those of the written paths that are as in the snapshot again.
func (x *examiner) restored(ctx context.Context, written []string) ([]string, error) {
	if len(written) == 0 {
		return nil, nil
	}
	if err := x.noteChangedMeanwhile(ctx); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(written, func(name string) bool {
		return slices.ContainsFunc(x.changedMeanwhile, func(path string) bool { return isOrHolds(name, path) })
	}), nil
}

// isOrHolds reports whether a path is a file, or the folder that it lies in.
func isOrHolds(path, file string) bool {
	return path == file || path == "./" && !strings.Contains(file, "/") || strings.HasSuffix(path, "/") && strings.HasPrefix(file, path)
}

// runInCopy replaces the results with those from a copy of the snapshot.
func (x *examiner) runInCopy(ctx context.Context, plan *workflow.Phase, ph *gate.Phase, ignored []ignoredSource) error {
	site, remove, err := x.copyOf(ctx, x.now)
	if err != nil {
		return err
	}
	defer remove()
	x.Examination, x.copy = Examination{Flaky: x.Flaky}, &site
	defer func() { x.copy = nil }()
	if err := x.runPlan(ctx, plan, ph); err != nil {
		return err
	}
	failed := len(x.Failed()) > 0
	for i, c := range x.Checks {
		if !c.Passed {
			x.Checks[i].Summary += "; this is from a clean copy of the files that git sees, though it passed in the working tree"
		}
	}
	x.refuseIgnored(ignored, func(f ignoredSource) bool {
		_, rebuilt := site.Workspace.Kind(f.path)
		return !rebuilt && (failed || f.importer != "")
	})
	return nil
}

// noteChangedMeanwhile remembers the files that differ from the snapshot now.
func (x *examiner) noteChangedMeanwhile(ctx context.Context) error {
	after, err := x.store.Take(ctx)
	if err != nil || after == x.now {
		return err
	}
	changed, err := x.store.Changed(ctx, x.now, after)
	x.changedMeanwhile = slices.Compact(slices.Sorted(slices.Values(append(x.changedMeanwhile, changed...))))
	return err
}

// checkUnchanged adds a failed check if a file in scope changed while the checks ran.
// It reports whether the whole tree is unchanged.
func (x *examiner) checkUnchanged(ctx context.Context) (treeUnchanged bool, err error) {
	if err := x.noteChangedMeanwhile(ctx); err != nil {
		return false, err
	}
	if changed := x.inScope(slices.Clone(x.changedMeanwhile)); len(changed) > 0 {
		x.note(changedWhileChecking(changed))
	}
	if len(x.changedMeanwhile) > 0 || slices.ContainsFunc(x.Checks, func(c receipt.Check) bool { return c.Name == "content" }) {
		return false, nil
	}
	return true, x.saveRuns()
}

func changedWhileChecking(paths []string) receipt.Check {
	return receipt.Check{Name: "content", Summary: words.List(paths) + " changed while the checks ran; run them again"}
}
