package approval

import (
	"context"

	"remit/governance/internal/gate"
	"remit/internal/fault"
)

// Ask puts a question to a person. Asked again while it waits, it is the same one.
func (s *Service) Ask(ctx context.Context, cause gate.Cause, question string, options []string) (Request, error) {
	all, err := s.Requests()
	if err != nil {
		return Request{}, err
	}
	for _, q := range all {
		if q.Question && q.Status == Waiting && q.Title == question && q.Actor.URL == cause.Actor.URL {
			return q, nil
		}
	}
	return s.create(ctx, Request{Cause: cause, Question: true, Title: question, Options: options})
}

// Answer answers a question. It can never grant an approval.
func (s *Service) Answer(ctx context.Context, id string, d Decision) (Request, error) {
	return s.settle(ctx, id, func(q *Request) error {
		if !q.Question {
			return fault.New(fault.Forbidden, "%s is an approval, which only a person can grant", id).
				Then("Ask the person to run `remit approve %s`.", id)
		}
		q.Decision, q.Status = Decision{Text: d.Text, By: d.By, Via: d.Via}, Answered
		return nil
	})
}
