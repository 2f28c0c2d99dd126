package enforce

import (
	"context"
	"errors"

	"remit/governance/internal/gate"
)

// Droppable is [gate.Gate.Droppable], under the rules in force now.
func (s *Service) Droppable(id string, written []gate.Written, keepInScope bool) ([]string, error) {
	p, err := s.store.Policy()
	if err != nil {
		return nil, err
	}
	g := gate.Gate{Policy: p}
	if keepInScope {
		if g, err = s.LoadGate(p, id); err != nil {
			return nil, err
		}
	}
	return g.Droppable(id, written, keepInScope), nil
}

// CheckPaths refuses a change for its paths alone, so that its files need not be read.
// It asks nobody. A change that passes must still be admitted.
func (s *Service) CheckPaths(ctx context.Context, cause gate.Cause, paths []string) error {
	p, err := s.store.Policy()
	if err == nil {
		plan := gate.Plan{Cause: cause}
		for _, path := range paths {
			plan.Targets = append(plan.Targets, gate.Target{Path: path})
		}
		_, err = s.preview(p, plan, gate.Consent{})
	}
	if _, asks := errors.AsType[*gate.Question](err); asks || err == nil {
		return nil
	}
	return s.store.Refuse(ctx, cause, err)
}
