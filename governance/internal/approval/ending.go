package approval

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"remit/internal/fault"
)

// Stands reports whether the request is an "always" approval that is still in force.
func (q Request) Stands() bool { return q.Status == Approved && q.Always }

// covers says in words what an "always" for the request's class lets pass.
func (q Request) covers() string {
	under := " under " + cmp.Or(q.Intent, "no intent")
	class, inTask := strings.CutPrefix(q.Class, "task ")
	if inTask {
		under = " in any task" + under
	}
	switch kind, reasons, _ := strings.Cut(class, ": "); kind {
	case "":
		return ""
	case "task":
		return "every task" + under
	case "command":
		return "this exact command, each time that it is run" + under
	case "change":
		if reasons == "it deletes a file" {
			return "deleting any file in scope" + under
		}
		return "every change" + under + " that is asked about because " + reasons
	}
	return "every request" + under + " for " + class
}

var errEnded = errors.New("the request has already ended")

// end withdraws a request that waits, or ends an "always" that stands, and records why.
func (s *Service) end(ctx context.Context, id, why, by string) (ended Request, err error) {
	action := string(Withdrawn)
	err = s.requests().Update(id, func(q *Request, found bool) error {
		switch now := q.current(); {
		case found && now.Status == Waiting:
			q.Status = Withdrawn
		case found && now.Stands():
			q.Always, q.Used, action = false, true, "revoked"
		default:
			return errEnded
		}
		q.Ended = why
		ended = q.current()
		return nil
	})
	if err != nil {
		return ended, err
	}
	recorded := ended
	recorded.Decision = Decision{By: by}
	_, err = s.store.Note(ctx, recorded.note(action))
	return ended, err
}

// Revoke lets a person end an "always" approval. The calls that it covered are asked about again.
func (s *Service) Revoke(ctx context.Context, id string) (Request, error) {
	if err := PersonOnly("revoke an approval"); err != nil {
		return Request{}, err
	}
	q, err := s.Request(id)
	if err != nil {
		return q, err
	}
	if by := s.Person(ctx); q.Stands() {
		if q, err = s.end(ctx, id, "revoked by "+by, by); !errors.Is(err, errEnded) {
			return q, err
		}
	}
	return q, fault.New(fault.Validation, "%s is not an \"always\" approval that stands", id).Then("`remit approvals` lists those that do.")
}

// EndWithIntents ends the requests and the "always" approvals of intents that have closed.
// Reading a request does so too, since a person may close an intent in an editor.
func (s *Service) EndWithIntents() error {
	_, err := s.Requests()
	return err
}

// endIfClosed updates those of some requests whose intent has closed since they were made.
func (s *Service) endIfClosed(requests []Request) error {
	var live []*Request
	for i, q := range requests {
		if q.Intent != "" && !q.AfterClose && (q.Status == Waiting || q.Stands()) {
			live = append(live, &requests[i])
		}
	}
	if len(live) == 0 {
		return nil
	}
	p, unreadable := s.store.ParsedPolicy()
	if unreadable != nil {
		return nil // nothing can be approved or changed until it is fixed
	}
	for _, q := range live {
		// An intent that is not declared may only be on another branch for now.
		if in := p.Intents.Find(q.Intent); in != nil && in.Closed() != "" {
			if _, err := s.end(context.Background(), q.ID, in.ID+" "+in.Closed(), ""); err != nil && !errors.Is(err, errEnded) {
				return err
			}
			stored, _, err := s.requests().Get(q.ID)
			if err != nil {
				return err
			}
			*q = stored.current()
		}
	}
	return nil
}

// withdrawReplaced withdraws the waiting requests that a new one makes obsolete.
func (s *Service) withdrawReplaced(ctx context.Context, all []Request, newer Request) error {
	for _, q := range all {
		if q.Status == Waiting && q.Intent == newer.Intent && q.Tool == newer.Tool && q.Title == newer.Title {
			if _, err := s.end(ctx, q.ID, "replaced by "+newer.ID, ""); err != nil && !errors.Is(err, errEnded) {
				return err
			}
		}
	}
	return nil
}
