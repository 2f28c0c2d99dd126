package enforce

import (
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/spec/intent"
	"remit/internal/workspace/state"
)

// spent is what an intent with a budget has changed since a commit.
type spent struct {
	Revision string        `json:"revision"`
	Files    gate.Spending `json:"files"`
}

func (s *Service) budgets() state.Table[spent] { return state.Of[spent](s.store.StateDir, "budgets") }

func hasBudget(p *gate.Policy, id string) bool {
	in := p.Intents.Find(id)
	return in != nil && in.Budget != intent.Budget{}
}

// spending returns what an intent has changed since the last commit. Files that are
// about to be reconciled are given, since the disk already has their new content.
func (s *Service) spending(p *gate.Policy, id string, onDisk []gate.File) (gate.Spending, error) {
	if !hasBudget(p, id) {
		return nil, nil
	}
	stored, _, err := s.budgets().Get(id)
	if err != nil || stored.Revision != s.store.Head().Revision {
		return nil, err
	}
	return stored.Files.WithoutUndone(func(path string) string {
		if i := slices.IndexFunc(onDisk, func(f gate.File) bool { return f.Path == path }); i >= 0 {
			return onDisk[i].Before.Hash()
		}
		content, err := s.store.Read(path)
		if err != nil {
			return "unreadable"
		}
		return content.Hash()
	}), nil
}

// spend adds a change that has just been made to its intent's spending, and reports whether it is
// the first since the last commit. The caller holds the lock.
func (s *Service) spend(p *gate.Policy, c gate.Change) (first bool, err error) {
	if !hasBudget(p, c.Intent) {
		return false, nil
	}
	before, err := s.spending(p, c.Intent, c.Files)
	if err != nil {
		return false, err
	}
	return len(before) == 0, s.budgets().Put(c.Intent, spent{s.store.Head().Revision, before.With(c.Files)})
}
