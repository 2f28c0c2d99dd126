package approval

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/workspace"
)

var errUsed = errors.New("another call used the approval first")

// Require returns a grant if a person has approved this call. If not, it asks,
// and returns APPROVAL_REQUIRED; after a rejection it returns REJECTED, once.
// The caller sets the request's Cause, Title, Detail, Reasons, Key and Class.
func (s *Service) Require(ctx context.Context, want Request) (gate.Grant, error) {
	want.Key = workspace.Hash([]byte(want.Key))
	all, err := s.Requests()
	if err != nil {
		return gate.Grant{}, err
	}
	var waiting *Request
	for _, q := range all {
		exact := q.Key == want.Key && q.Tool == want.Tool && !q.Used
		switch {
		case q.Question || q.Intent != want.Intent:
		case q.Stands() && q.Class == want.Class:
			return q.Grant(), nil
		case exact && q.Status == Waiting:
			waiting = &q
		case exact && (q.Status == Approved || q.Status == Rejected && time.Now().Before(q.Expires)):
			if grant, err := s.use(q); !errors.Is(err, errUsed) {
				return grant, err
			}
		}
	}
	if waiting == nil {
		q, err := s.create(ctx, want)
		if err == nil && want.Replaces {
			err = s.withdrawReplaced(ctx, all, q)
		}
		if err != nil {
			return gate.Grant{}, err
		}
		waiting = &q
	}
	reasons := strings.Join(waiting.Reasons, "; ")
	return gate.Grant{}, fault.New(fault.ApprovalRequired, "A person must approve this first: %s (%s).", waiting.Title, reasons).
		With("approval_id", waiting.ID).
		Then("Tell the person, who can run `remit approve %s`. Wait with task_status (taskId %s), then repeat this call unchanged.", waiting.ID, waiting.ID)
}

// use marks a decision as used. Each decision answers exactly one call.
func (s *Service) use(q Request) (gate.Grant, error) {
	err := s.requests().Update(q.ID, func(stored *Request, found bool) error {
		if !found || stored.Used {
			return errUsed
		}
		stored.Used = true
		return nil
	})
	if err == nil && q.Status == Rejected {
		err = fault.New(fault.Rejected, "A person rejected this: %s. Reason: %s", q.Title, cmp.Or(q.Text, "none given")).
			With("approval_id", q.ID).With("reason", q.Text).Then("Do not repeat the call. Follow their reason, or ask what they want instead.")
	}
	return q.Grant(), err
}

// Settle records a person's decision on an approval. Call it only where the decision
// is known to come from a person: the CLI, the page, or a client's own dialog.
func (s *Service) Settle(ctx context.Context, id string, d Decision) (Request, error) {
	if err := PersonOnly("decide on an approval"); err != nil {
		return Request{}, err
	}
	p, err := s.store.Policy()
	if err != nil {
		return Request{}, err
	}
	d.By = cmp.Or(d.By, s.Person(ctx))
	settled, err := s.settle(ctx, id, func(q *Request) error {
		switch {
		case q.Question:
			return fault.New(fault.Validation, "%s is a question, not an approval", id).Then("Answer it with `remit task respond`.")
		case d.Always && d.Approve && q.Class == "":
			return fault.New(fault.Validation, "%s can only be approved once", id).Then("Approve it without \"always\".")
		}
		q.Decision = d
		q.Expires = time.Now().UTC().Add(p.Config.Approvals.Expire)
		if !d.Approve {
			q.Status = Rejected
			q.Always = false
			return nil
		}
		q.Status = Approved
		return s.applyApproved(ctx, q)
	})
	if err != nil {
		return settled, err
	}
	return settled, s.passOnNote(settled)
}

// applyApproved adds the intent or widens the scope that an approved request asked
// for. Other requests take effect when the agent repeats its call.
func (s *Service) applyApproved(ctx context.Context, q *Request) (err error) {
	switch {
	case q.Propose != nil:
		q.Propose, err = s.intents.AddIntent(ctx, q.Cause, *q.Propose)
	case q.Widen != nil:
		err = s.intents.Widen(ctx, q.Cause, q.Widen)
	}
	return err
}

// Grant returns the grant that an approved request gives to a call.
func (q Request) Grant() gate.Grant {
	return gate.Grant{ID: q.ID, Title: q.Title, By: q.By, Via: q.Via}
}
