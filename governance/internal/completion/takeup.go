package completion

import (
	"context"
	"fmt"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/git"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/trace"
)

// TakeUp opens a completed intent again for an agent, for fixes after a review. It
// does nothing to any other intent.
//
// That widens nobody's authority: a person opened the intent with this scope, and it
// was the agent that closed it. Once the work is on the default branch it is
// finished, and only a person can reopen it.
func (s *Service) TakeUp(ctx context.Context, cause gate.Cause) error {
	p, err := s.store.ParsedPolicy()
	if err != nil {
		return nil // opening the intent reports it
	}
	in := p.Intents.Find(cause.Intent)
	if in == nil || in.Status != intent.Completed {
		return nil
	}
	forkPoint, why, err := s.mayTakeUp(ctx, p, in, cause)
	if err != nil {
		return err
	} else if why != "" {
		refusal := p.IntentRequired(fmt.Sprintf("%s is %s, and %s.", in.ID, in.Status, why))
		return s.store.Refuse(ctx, cause, refusal.Then("%s A person can also run `remit intent reopen %s`.", refusal.Next, in.ID))
	}
	// The start stays, so that the next receipt covers the whole of the work.
	if err := s.intents.StartAt(in.ID, forkPoint); err != nil {
		return err
	}
	if err := s.intents.SetStatus(ctx, cause, intent.InProgress); err != nil {
		return err
	}
	return s.AssumePhase(in.ID, workflow.Done)
}

// mayTakeUp returns the commit at which the work left the default branch, or else why
// an agent may not take the intent up.
func (s *Service) mayTakeUp(ctx context.Context, p *gate.Policy, in *intent.Intent, cause gate.Cause) (forkPoint, why string, err error) {
	reopened := *in
	reopened.Status = intent.InProgress
	if closed := p.Closed(&reopened); closed != "" {
		return "", "it " + closed, nil
	}
	record, err := s.store.Index.Latest(ctx, in.ID, trace.Verification, receipt.Action)
	if record == nil {
		return "", "no agent's receipt completed it", err
	}
	rec, err := receipt.From(record)
	if err != nil {
		return "", "", err
	}
	newest, err := s.store.Index.Recent(ctx, in.ID, 1)
	switch {
	case err != nil:
		return "", "", err
	case cause.Actor.Task != "":
		return "", "a delegated agent cannot take it up", nil
	case record.ToolName != "complete_intent" || len(newest) > 0 && newest[0].Time.After(record.Timestamp):
		return "", "it was a person who closed it", nil
	case !slices.Equal(rec.Content.Scope, in.Scope()):
		return "", "its scope has changed since", nil
	case s.store.Git == nil:
		return "", "without git remit cannot tell whether that work is finished", nil
	}
	names := s.store.Git.DefaultBranch(ctx)
	if len(names) == 0 {
		return "", "there is no main, master or origin/HEAD by which to tell whether that work is merged", nil
	}
	for _, name := range names {
		if merged, err := s.completedOn(ctx, name, p.Intents.FileOf(in.ID), in.ID, record.ID); err != nil || merged {
			return "", "its work is on " + name, err
		}
	}
	forkPoint, _ = (git.Runner{Repo: s.store.Git}).Text(ctx, "merge-base", names[0], "HEAD") // with none, the present state is the start
	return forkPoint, "", nil
}

// completedOn reports whether a branch has an intent as completed, or has its receipt.
func (s *Service) completedOn(ctx context.Context, branch, file, id, receiptID string) (bool, error) {
	data, err := (git.Runner{Repo: s.store.Git}).ReadObject(ctx, branch+":"+file)
	if err != nil {
		return false, err
	}
	set, err := intent.ParseFiles(intent.Files{file: data})
	if err != nil {
		return false, err
	}
	if in := set.Find(id); in != nil {
		return in.Status == intent.Completed, nil
	}
	// The intent is new on this branch, or has been removed from that one since it was merged.
	_, err = s.store.Git.Run(ctx, "grep", "--quiet", "--fixed-strings", "-e", receiptID, branch, "--", trace.SharedDir)
	if git.ExitCode(err) == 1 {
		return false, nil
	}
	return err == nil, err
}
