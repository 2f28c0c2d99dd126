package completion

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"remit/internal/git/snapshot"
	"remit/internal/proof/weakening"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/internal/workspace/state"
)

// reviewed holds the time of the newest receipt. Whatever was weakened before it has
// been put to a person.
func (s *Service) reviewed() state.Table[time.Time] {
	return state.Of[time.Time](s.store.StateDir, "reviewed")
}

const reviewedKey = "receipt"

// findWeakenedEarlier adds what unfinished intents weakened before this one began, and
// is still weak. That is part of this intent's start, so no comparison with the start shows it.
// Nor does it for a standing intent, whenever the other began.
func (x *examiner) findWeakenedEarlier(ctx context.Context, plan *workflow.Phase) error {
	if len(x.Failed()) > 0 {
		return nil
	}
	reviewed, _, err := x.s.reviewed().Get(reviewedKey)
	if err != nil {
		return err
	}
	touches, err := x.s.store.Index.All(ctx)
	if err != nil {
		return err
	}
	written := map[string][]string{}
	for _, t := range touches {
		if t.Intent != x.in.ID && t.Time.After(reviewed) {
			written[t.Intent] = append(written[t.Intent], t.Path)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(written)) {
		start, err := x.s.intents.Start(id)
		if err != nil {
			return err
		}
		other := x.policy.Intents.Find(id)
		if start == nil || start.Time.After(x.began) && !x.in.Standing || other != nil && other.Status == intent.Completed {
			continue
		}
		found, err := x.weakenedUnder(ctx, id, written[id], x.commands(plan))
		if err != nil {
			return err
		}
		for _, f := range found {
			if !slices.ContainsFunc(x.Weakened, func(known weakening.Finding) bool { return known.File == f.File && known.What == f.What }) {
				f.What += " under " + id
				x.Weakened = append(x.Weakened, f)
			}
		}
	}
	return nil
}

// standingStart returns the starting state of a standing intent, which stays open while other work goes on. It answers for
// the files that it wrote, and for uncommitted changes that no intent has recorded. All else counts as there from the start.
func (x *examiner) standingStart(ctx context.Context) (snapshot.Tree, error) {
	own, err := x.s.intents.WrittenSince(ctx, x.in.ID, x.began)
	if err != nil {
		return "", err
	}
	head, err := x.store.OfCommit(ctx, x.s.store.Head().Revision)
	if err != nil {
		return "", err
	}
	uncommitted, err := x.store.Changed(ctx, head, x.now)
	if err != nil {
		return "", err
	}
	for _, path := range uncommitted {
		touches, err := x.s.store.Index.OfPath(ctx, path)
		if err != nil {
			return "", err
		}
		if content, _ := x.s.store.Read(path); len(touches) == 0 || touches[0].Hash != content.Hash() {
			own = append(own, path)
		}
	}
	return x.store.Mix(ctx, x.now, x.base.Tree, own)
}

// weakenedUnder compares the files that another intent wrote with that intent's start.
func (x *examiner) weakenedUnder(ctx context.Context, id string, written, commands []string) ([]weakening.Finding, error) {
	start, err := x.s.intents.StartPoint(ctx, x.store, id)
	if err != nil {
		return nil, err
	}
	if start, err = x.withOthersFor(ctx, id, start); err != nil {
		return nil, err
	}
	paths, before, after, err := x.between(ctx, start.Tree)
	if err != nil {
		return nil, err
	}
	// The files that this intent changed are included, since it may have moved a test.
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return x.policy.Secret(path) || !slices.Contains(written, path) && !slices.Contains(x.changed, path)
	})
	result, err := weakening.Compare(ctx, weakening.Input{Paths: paths, Before: before.File, After: after.File, Commands: commands, All: slices.DeleteFunc(after.Paths(), x.policy.Secret)})
	found := slices.DeleteFunc(result.Findings, func(f weakening.Finding) bool { return !slices.Contains(written, f.File) })
	return found, errors.Join(err, before.Err(), after.Err())
}
