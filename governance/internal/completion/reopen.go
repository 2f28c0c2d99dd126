package completion

import (
	"cmp"
	"context"
	"errors"

	"remit/governance/internal/approval"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/trace"
)

// Reopen lets a person open an intent for work again. A completed intent takes the
// present state as its new start, and so does any other if afresh is set.
func (s *Service) Reopen(ctx context.Context, cause gate.Cause, afresh bool) error {
	if err := approval.PersonOnly("reopen an intent"); err != nil {
		return err
	}
	_, in, err := s.declared(cause.Intent)
	if err = cmp.Or(err, s.approvals.EndWithIntents()); err != nil {
		return err
	}
	if in.Closed() == "" && !afresh {
		return fault.New(fault.Validation, "%s is already %s", in.ID, in.Status).Then("With --afresh it starts again from the present state.")
	}
	return s.store.Locked(ctx, func(writer *trace.Writer) error {
		if afresh || in.Status == intent.Completed {
			if err := cmp.Or(s.forget(in.ID), s.intents.KeepStart(ctx, in.ID)); err != nil {
				return err
			}
		}
		if err := s.Advance(in.ID, func(pr *Progress) { pr.Stuck = "" }); err != nil {
			return err
		}
		return s.intents.SetStatusLocked(writer, cause, intent.InProgress)
	})
}

// forget drops an intent's start and progress, so that it can begin again.
func (s *Service) forget(id string) error {
	return errors.Join(s.progressTable().Delete(id), s.intents.ForgetStart(id))
}
