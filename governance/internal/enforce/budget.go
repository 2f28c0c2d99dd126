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

// reminder tells an agent, at its first change under the default intent since the last commit, that small fixes need a
// receipt too. Nothing else would, since it has selected no intent.
func (s *Service) reminder(p *gate.Policy, c gate.Change) []string {
	if c.Intent != p.Config.DefaultIntent || !hasBudget(p, c.Intent) {
		return nil
	}
	if before, err := s.spending(p, c.Intent, c.Files); err != nil || len(before) > 0 {
		return nil
	}
	return []string{"This is recorded under " + c.Intent + ". Call complete_intent before you commit, so that it is checked and gets a receipt."}
}

// spend adds a change that has just been made to its intent's spending. The caller
// holds the lock.
func (s *Service) spend(p *gate.Policy, c gate.Change) error {
	if !hasBudget(p, c.Intent) {
		return nil
	}
	before, err := s.spending(p, c.Intent, c.Files)
	if err != nil {
		return err
	}
	return s.budgets().Put(c.Intent, spent{s.store.Head().Revision, before.With(c.Files)})
}
