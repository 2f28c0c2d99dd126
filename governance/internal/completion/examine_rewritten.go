package completion

import (
	"context"
	"errors"
	"slices"

	"remit/internal/proof/evidence"
	"remit/internal/proof/testcode"
	"remit/internal/proof/testrun"
	"remit/internal/proof/weakening"
	"remit/internal/spec/config"
	"remit/internal/text/words"
)

// compareTestRuns runs the old tests on the new code, which can both clear findings and show what reading the tests missed.
func (x *examiner) compareTestRuns(ctx context.Context) error {
	if x.policy.Config.Proof == config.ProofOff || len(x.testCommands()) == 0 {
		return nil
	}
	files, err := x.changedFiles(ctx)
	if err != nil {
		return err
	}
	in := x.testedBy(ctx, evidence.Input{Files: files})
	// A phase that wants a failing test has no passing suite to compare.
	if slices.ContainsFunc(in.Tests, func(t testrun.Test) bool {
		return t.Status == testrun.Fail && !slices.Contains(x.KnownFailures, t.Name)
	}) {
		return nil
	}
	if err := x.clearRewritten(ctx, in); err != nil {
		return err
	}
	in.Rewritten = x.Rewritten
	if err := x.withTrials(ctx, in, func(with evidence.Input) { in.Old, in.OldError = evidence.CheckOldTests(ctx, with) }); err != nil {
		return err
	}
	if x.measuring != nil {
		x.measuring.Old, x.measuring.OldError = in.Old, in.OldError
	}
	explained := slices.ContainsFunc(x.Weakened, func(f weakening.Finding) bool { return testcode.IsTest(f.File) || f.Rewritten() })
	if in.Old != nil && len(in.Old.Contradicted) > 0 && !explained {
		what := "tests that fail on the new code were edited to pass: " + words.Line(words.List(in.Old.Contradicted), 300)
		x.Weakened = append(x.Weakened, weakening.Finding{Kind: weakening.Changed, What: what})
	}
	return ctx.Err()
}

// clearRewritten drops the findings about rewritten and removed tests, if running things shows that the new tests check
// as much as the old ones.
func (x *examiner) clearRewritten(ctx context.Context, in evidence.Input) error {
	// Only these can be put back as they were.
	clearable := func(f weakening.Finding) bool {
		_, ignored := x.ignored[f.File]
		return f.Rewritten() && testcode.IsTest(f.File) && !ignored
	}
	changes := evidence.Rewrites{Findings: slices.DeleteFunc(slices.Clone(x.Weakened), func(f weakening.Finding) bool { return !clearable(f) })}
	if len(changes.Findings) == 0 {
		return nil
	}
	now, err := x.store.Reader(ctx, x.now)
	if err != nil {
		return err
	}
	changes.Paths, changes.Read = slices.DeleteFunc(now.Paths(), x.policy.Secret), now.File
	err = x.withTrials(ctx, in, func(in evidence.Input) { x.Rewritten = evidence.CheckRewrites(ctx, in, changes) })
	if err = errors.Join(err, now.Err(), ctx.Err()); err == nil && x.Rewritten.Cleared {
		x.Weakened = slices.DeleteFunc(x.Weakened, clearable)
	}
	return err
}
