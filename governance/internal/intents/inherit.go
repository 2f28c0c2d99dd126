package intents

import (
	"context"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/spec/intent"
)

// Inherit gives a linked worktree the cause's intent, if it lacks that and the main
// checkout has it open. A worktree starts from a commit, and an intent that a person
// has just approved is in none yet.
//
// Nothing is copied the other way: an agent can make a worktree of any old commit.
func (s *Service) Inherit(ctx context.Context, cause gate.Cause) error {
	if cause.Intent == "" || !s.store.Linked() || !s.store.Governed() {
		return nil
	}
	// A policy that cannot be read is reported by the gate.
	if here, err := s.store.Policy(); err == nil && here.Intents.Find(cause.Intent) == nil {
		if in := s.openInMainCheckout(cause.Intent); in != nil {
			cause.Actor.Human = false // so that its scope stays as it is
			if _, err := s.AddIntent(ctx, cause, *in); !fault.Is(err, fault.AlreadyExists) {
				return err
			}
		}
	}
	return nil
}

// openInMainCheckout returns a copy of one of the main checkout's open intents, not yet started, or nil.
func (s *Service) openInMainCheckout(id string) *intent.Intent {
	main := s.store.MainCheckout()
	if main == nil {
		return nil
	}
	store := change.Open(main)
	defer store.Close()
	_, in, err := store.OpenIntent(id)
	if err != nil {
		return nil
	}
	fresh := *in
	fresh.Status, fresh.Declared = intent.Pending, ""
	fresh.OwnedScope, fresh.Forbidden = in.Scope(), nil
	return &fresh
}
