package completion

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/trace"
)

// Stop lets a person block an intent that is open. The agent and the ledger get their reason.
func (s *Service) Stop(ctx context.Context, cause gate.Cause, reason string) error {
	if err := approval.PersonOnly("stop the work under an intent"); err != nil {
		return err
	}
	by, reason := s.approvals.Person(ctx), strings.TrimSpace(reason)
	err := s.store.Locked(ctx, func(w *trace.Writer) error {
		// This is checked under the lock, since the agent may be completing it.
		_, in, err := s.declared(cause.Intent)
		if err != nil {
			return err
		} else if closed := in.Closed(); closed != "" {
			return fault.New(fault.StaleFile, "%s %s, so there is no work to stop", in.ID, closed).Then("Nothing was changed.")
		}
		if err := s.store.Append(w, personsNote(cause, "stopped", by, reason)); err != nil {
			return err
		}
		return s.intents.SetStatusLocked(w, cause, intent.Blocked)
	})
	if err != nil {
		return err
	}
	if reason != "" {
		said := by + " stopped the work, and says: " + reason
		err = cmp.Or(s.approvals.Tell(cause.Intent, said), s.Advance(cause.Intent, func(pr *Progress) { pr.Log(said) }))
	}
	return cmp.Or(err, s.approvals.EndWithIntents())
}

// SendBack returns an intent's work to its agent, with a person's note. It rejects a request
// for completion that waits, and opens a completed intent again. The intent keeps its start,
// so that the next review shows the whole of the work.
func (s *Service) SendBack(ctx context.Context, cause gate.Cause, note string) error {
	if err := approval.PersonOnly("send work back"); err != nil {
		return err
	}
	_, in, err := s.declared(cause.Intent)
	if err != nil {
		return err
	}
	if note = strings.TrimSpace(note); note == "" {
		return fault.New(fault.Validation, "the note is empty").Then("Say what the agent should change.")
	}
	asked, err := s.lastSignOff(in.ID)
	if err != nil {
		return err
	}
	by := s.approvals.Person(ctx)
	if asked != nil && asked.Status == approval.Waiting {
		_, err = s.approvals.Settle(ctx, asked.ID, approval.Decision{Text: note, By: by, Via: cause.Actor.Client})
	} else if in.Status == intent.Completed {
		if err = s.intents.SetStatus(ctx, cause, intent.InProgress); err == nil {
			err = s.AssumePhase(in.ID, workflow.Done)
		}
	}
	if err != nil {
		return err
	}
	if _, err := s.store.Note(ctx, personsNote(cause, "sent back", by, note)); err != nil {
		return err
	}
	said := by + " sent the work back, and says: " + note
	return cmp.Or(s.approvals.Tell(in.ID, said), s.Advance(in.ID, func(pr *Progress) {
		pr.Rejection = &Rejection{By: by, Reason: note}
		pr.Log(said)
	}))
}

func personsNote(cause gate.Cause, action, by, text string) change.Note {
	return change.Note{Cause: cause, Event: trace.Intent, Action: action, Payload: gate.Payload{"by": by, "response": text}}
}

// declared returns an intent, whether it is open or not.
func (s *Service) declared(id string) (*gate.Policy, *intent.Intent, error) {
	p, err := s.store.Policy()
	if err != nil {
		return nil, nil, err
	}
	in := p.Intents.Find(id)
	if in == nil {
		return nil, nil, fault.New(fault.NotFound, "there is no intent %.100q", id).Then("`remit intent list` shows them.")
	}
	return p, in, nil
}

// Rejection is a person's refusal of an intent's work. It lasts until the checks run again.
type Rejection struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// lastSignOff returns the newest request to complete an intent, or nil.
func (s *Service) lastSignOff(id string) (*approval.Request, error) {
	all, err := s.approvals.Requests()
	for _, q := range slices.Backward(all) {
		if q.Intent == id && q.Tool == "complete_intent" && !q.Question {
			return &q, err
		}
	}
	return nil, err
}

// rejectionOf returns the rejection that an intent's progress ends in, if any. The agent
// may not have heard of it yet.
func (s *Service) rejectionOf(id string, pr Progress) (*Rejection, error) {
	if !pr.Awaiting {
		return pr.Rejection, nil
	}
	q, err := s.lastSignOff(id)
	if q == nil || q.Status != approval.Rejected {
		return pr.Rejection, err
	}
	return &Rejection{By: q.By, Reason: q.Text}, err
}
