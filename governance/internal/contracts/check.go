package contracts

import (
	"context"
	"fmt"

	"remit/internal/oracle"
	"remit/internal/oracle/discover"
	"remit/internal/spec/contract"
	"remit/internal/workspace"
)

// ContractCheck says what to check against the contracts.
type ContractCheck struct {
	oracle.Request
	// ByPerson lets command checks run outside the sandbox, as anything does
	// that a person starts.
	ByPerson bool
}

// CheckContracts checks the working tree. Where there are no contracts yet, it
// uses those that discover would propose from the committed code, and says so.
func (s *Service) CheckContracts(ctx context.Context, c ContractCheck) (*oracle.Result, error) {
	rules, proposed, err := s.Contracts(ctx)
	if err != nil {
		return nil, err
	}
	c.Run = s.sandboxedRunner(s.store.Root)
	if c.ByPerson {
		c.Run = s.runUnsandboxed
	}
	res, err := s.Oracle().Check(ctx, rules, c.Request)
	if err != nil || !proposed {
		return res, err
	}
	res.Proposed = true
	if rules.Empty() {
		res.Summary += fmt.Sprintf(" There are no contracts, and the committed code shows no convention "+
			"to propose one from: write one in %s/.", contract.Dir)
	} else {
		res.Summary += " There are no contracts yet, so these are the checks that discover would propose from the committed code; " +
			"`remit discover --write` keeps them."
	}
	return res, nil
}

// NewViolations checks a working tree, this one or a task's, against this repository's
// contracts and baseline. It reports the contract violations that were not there at
// the revision or, given none, all that are not in the baseline. The result is nil if
// there are no contracts. [oracle.Result.Faults] says why it has not passed.
func (s *Service) NewViolations(ctx context.Context, root, revision string) (*oracle.Result, error) {
	rules, err := s.Oracle().Rules()
	if err != nil || rules.Empty() {
		return nil, err
	}
	o := s.Oracle()
	if root != s.store.Root {
		ws, err := workspace.At(root)
		if err != nil {
			return nil, err
		}
		o = oracle.New(ws)
	}
	return o.Check(ctx, rules, oracle.Request{Since: revision, OnlyNew: true, Run: s.sandboxedRunner(root)})
}

// Contracts returns the rules in force or, if there are none, the proposed ones. Those
// are drawn from HEAD, so that an uncommitted edit cannot change the rules that it is
// checked against.
func (s *Service) Contracts(ctx context.Context) (rules *oracle.Rules, proposed bool, err error) {
	if rules, err = s.Oracle().Rules(); err != nil || !rules.Empty() {
		return rules, false, err
	}
	p, err := s.proposal(ctx)
	if err != nil {
		return nil, false, err
	}
	return p.Rules, true, nil
}

// Profile returns the text of the saved profile or, if there is none, a profile of the
// committed code.
func (s *Service) Profile(ctx context.Context) ([]byte, error) {
	if saved, err := s.store.Read(discover.ProfileFile); saved != nil || err != nil {
		return saved.Bytes(), err
	}
	p, err := s.proposal(ctx)
	if err != nil {
		return nil, err
	}
	return p.Profile.YAML()
}

// proposal surveys the committed code, once for each commit.
func (s *Service) proposal(ctx context.Context) (*discover.Proposal, error) {
	o, revision := s.Oracle(), s.store.Head().Revision
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision != "" && revision == s.revision {
		return s.proposed, nil
	}
	g, err := o.Graph(ctx)
	if err == nil {
		g, err = o.Committed(ctx, g)
	}
	if err != nil {
		return nil, err
	}
	p, err := discover.Survey(ctx, o, g)
	if err == nil {
		s.revision, s.proposed = revision, p
	}
	return p, err
}
