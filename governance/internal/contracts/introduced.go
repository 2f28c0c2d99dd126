package contracts

import (
	"context"

	"remit/governance/internal/gate"
	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/workspace"
)

// Introduced returns the contract violations that a change has added, or nil if
// there are no contracts.
func (s *Service) Introduced(ctx context.Context, files []gate.File) (*oracle.Result, error) {
	rules, err := s.Oracle().Rules()
	if err != nil || rules.Empty() {
		return nil, err
	}
	text := func(c *workspace.Content) []byte {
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
	return s.Oracle().Introduced(ctx, rules, before, after)
}
