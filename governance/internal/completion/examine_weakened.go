package completion

import (
	"context"
	"errors"
	"maps"
	"slices"

	"remit/internal/git/snapshot"
	"remit/internal/proof/weakening"
	"remit/internal/spec/workflow"
	"remit/internal/workspace"
)

// findWeakened looks for weakened tests in content that has passed its checks. It
// compares that content with the intent's start, and with red, the point at which a
// phase last showed a failing test.
func (x *examiner) findWeakened(ctx context.Context, plan *workflow.Phase, red snapshot.Point) error {
	if len(x.Failed()) > 0 {
		return nil
	}
	commands := x.commands(plan)
	result, err := x.compare(ctx, x.base.Tree, commands)
	if err != nil {
		return err
	}
	x.Weakened = result.Findings
	if err := x.compareTestRuns(ctx); err != nil {
		return err
	}
	if red.Tree != "" {
		if red, err = x.withOthers(ctx, red); err != nil {
			return err
		}
		since, err := x.compare(ctx, red.Tree, commands)
		if err != nil {
			return err
		}
		for _, f := range since.Findings {
			if !slices.ContainsFunc(x.Weakened, func(known weakening.Finding) bool { return known.File == f.File && known.What == f.What }) {
				x.Weakened = append(x.Weakened, f)
			}
		}
	}
	return x.findFewerRun(ctx, result)
}

// commands returns every command that checks the work.
func (x *examiner) commands(plan *workflow.Phase) []string {
	verify := x.policy.Config.Verify
	commands := slices.Concat(verify.Build.Commands(), verify.Test.Commands(), verify.Lint.Commands(), plan.Run)
	for _, c := range x.in.Criteria {
		commands = append(commands, c.Run)
	}
	return commands
}

// findFewerRun compares the tests that ran with those of the start: the test
// command's or, where there is none, those of the other checks.
func (x *examiner) findFewerRun(ctx context.Context, changes weakening.Result) error {
	lines := slices.Sorted(maps.Keys(x.ran))
	notRun := func(line string) bool { return !slices.Contains(lines, line) }
	if tests := slices.DeleteFunc(x.policy.Config.Verify.Test.Commands(), notRun); len(tests) > 0 {
		lines = tests
	}
	if len(lines) == 0 || x.base.Tree == x.now {
		return nil
	}
	start, err := x.testsAtStart(ctx, lines...)
	if err != nil {
		return err
	}
	var ran []string
	for _, line := range lines {
		ran = append(ran, x.ran[line]...)
	}
	found := changes.Ran(start.Ran, ran)
	if found == nil && start.NotRun != nil && len(x.Unread) == 0 {
		found = changes.RanOf(*start.NotRun, ran)
	}
	x.Weakened = append(x.Weakened, found...)
	return nil
}

// withOthers brings an earlier point up to date with others' commits. What the
// ledger shows the intent to have written is its own, however it came to be
// committed: through a stash, another worktree or a squash.
func (x *examiner) withOthers(ctx context.Context, point snapshot.Point) (snapshot.Point, error) {
	return x.withOthersFor(ctx, x.in.ID, point)
}

// withOthersFor is withOthers for any intent.
func (x *examiner) withOthersFor(ctx context.Context, id string, point snapshot.Point) (snapshot.Point, error) {
	if point.Revision == x.s.store.Head().Revision {
		return point, nil
	}
	touched, err := x.s.store.Index.Recent(ctx, id, -1)
	if err != nil {
		return point, err
	}
	written := map[string]string{}
	for _, t := range touched {
		written[t.Path] = t.Hash
	}
	return x.store.WithOthers(ctx, point, written)
}

func (x *examiner) compare(ctx context.Context, from snapshot.Tree, commands []string) (weakening.Result, error) {
	paths, before, after, err := x.between(ctx, from)
	if err != nil {
		return weakening.Result{}, err
	}
	paths = slices.AppendSeq(paths, maps.Keys(x.ignored))
	slices.Sort(paths)
	paths = slices.DeleteFunc(slices.Compact(paths), x.policy.Secret)
	now := func(path string) []byte {
		if data, ok := x.ignored[path]; ok {
			return data
		}
		return after.File(path)
	}
	result, err := weakening.Compare(ctx, weakening.Input{Paths: paths, Before: before.File, After: now, Commands: commands, All: slices.DeleteFunc(after.Paths(), x.policy.Secret)})
	return result, errors.Join(err, before.Err(), after.Err())
}

// ignoredWrites returns the git-ignored files that the intent wrote. No snapshot holds
// them, but they matter: a test runner reads its settings even from such a file.
func (x *examiner) ignoredWrites(ctx context.Context) (map[string][]byte, error) {
	now, err := x.store.Reader(ctx, x.now)
	if err != nil {
		return nil, err
	}
	touched, err := x.s.store.Index.Recent(ctx, x.in.ID, -1)
	if err != nil {
		return nil, err
	}
	ignored := map[string][]byte{}
	for _, t := range touched {
		if kind, exists := x.s.store.Kind(t.Path); !exists || !kind.IsRegular() || now.Has(t.Path) || workspace.IsOwn(t.Path) {
			continue
		}
		content, err := x.s.store.Read(t.Path)
		if err != nil {
			return nil, err
		}
		ignored[t.Path] = content.Bytes()
	}
	return ignored, nil
}

// between returns what has changed since a snapshot, and readers of both sides.
func (x *examiner) between(ctx context.Context, from snapshot.Tree) (paths []string, before, after *snapshot.Reader, err error) {
	if paths, err = x.store.Changed(ctx, from, x.now); err != nil {
		return nil, nil, nil, err
	}
	if before, err = x.store.Reader(ctx, from); err != nil {
		return nil, nil, nil, err
	}
	after, err = x.store.Reader(ctx, x.now)
	return paths, before, after, err
}
