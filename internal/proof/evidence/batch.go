package evidence

import (
	"context"
	"path"
	"slices"

	"remit/internal/proof/changedcode"
)

// tryInBatch runs Go's mutants against the tests nearest the change with one compilation, where each would otherwise need
// its own. It returns the attempts that it could not settle.
func (m *measurer) tryInBatch(ctx context.Context, attempts []*attempt) ([]*attempt, error) {
	batch := slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return path.Ext(a.in.Path) != ".go" })
	broken, err := m.runBatch(ctx, batch)
	if safe := slices.DeleteFunc(slices.Clone(batch), (*attempt).MayNotCompile); broken && len(safe) < len(batch) {
		_, err = m.runBatch(ctx, safe)
	}
	return slices.DeleteFunc(slices.Clone(attempts), func(a *attempt) bool { return a.outcome != NotTried }), err
}

// runBatch sets the outcomes that one run settles, and reports whether the batch failed to compile.
func (m *measurer) runBatch(ctx context.Context, batch []*attempt) (broken bool, err error) {
	numbered := map[*source]map[int]*changedcode.Mutant{}
	for i, a := range batch {
		if numbered[a.in] == nil {
			numbered[a.in] = map[int]*changedcode.Mutant{}
		}
		numbered[a.in][i] = a.Mutant
	}
	trial := Trial{Files: map[string][]byte{}, Focus: focusOn(m.Input.Files, false), Limit: limit(m.Took) + minBudget}
	for s, mutants := range numbered {
		if src, included := changedcode.Switched(s.After, mutants); len(included) > 0 {
			trial.Files[s.Path], trial.Mutants = src, append(trial.Mutants, included...)
		}
	}
	if len(trial.Mutants) < 2 {
		return false, nil
	}
	result, err := m.Run(ctx, trial)
	if err != nil || !result.usable() {
		return result.Broken, err
	}
	for number, caught := range result.Caught {
		if batch[number].outcome = Survived; caught {
			batch[number].outcome = Killed
		}
	}
	return false, nil
}
