package governance

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/workspace"
	"remit/trace"
)

// UseOf returns the shared record of a grant that a change rests on. The approval's
// own records stay local, so that approving a command leaves a clean tree clean.
func UseOf(g Grant, cause Cause) Note {
	return Note{Cause: cause, Event: trace.Approval, Action: "used", Shared: true,
		Payload: Payload{"approval_id": g.ID, "title": g.Title, "by": g.By, "via": g.Via}}
}

var errUsed = errors.New("another call used the approval first")

// Require returns a grant if a person has approved this call. If not, it asks,
// and returns APPROVAL_REQUIRED; after a rejection it returns REJECTED, once.
// The caller sets the request's Cause, Title, Detail, Reasons, Key and Class.
func (r *Repo) Require(ctx context.Context, want Request) (Grant, error) {
	want.Key = workspace.Hash([]byte(want.Key))
	all, err := r.Requests()
	if err != nil {
		return Grant{}, err
	}
	var waiting *Request
	for _, q := range all {
		exact := q.Key == want.Key && q.Tool == want.Tool && !q.Used
		switch {
		case q.Question || q.Intent != want.Intent:
		case q.Status == Approved && q.Always && q.Class == want.Class:
			return q.Grant(), nil
		case exact && q.Status == Waiting:
			waiting = &q
		case exact && (q.Status == Approved || q.Status == Rejected && time.Now().Before(q.Expires)):
			if grant, err := r.use(q); !errors.Is(err, errUsed) {
				return grant, err
			}
		}
	}
	if waiting == nil {
		q, err := r.file(ctx, want)
		if err != nil {
			return Grant{}, err
		}
		waiting = &q
	}
	return Grant{}, fault.New(fault.ApprovalRequired, "A person must approve this first: %s (%s).", waiting.Title, strings.Join(waiting.Reasons, "; ")).
		With("approval_id", waiting.ID).
		Then("Tell the person, who can run `remit approve %s`. Wait with task_status (taskId %s), then repeat this call unchanged.", waiting.ID, waiting.ID)
}

// use spends a decision, which serves one call.
func (r *Repo) use(q Request) (Grant, error) {
	err := r.requests().Update(q.ID, func(stored *Request, found bool) error {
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

// Settle records a person's decision on an approval. Only the doors that a
// person stands at may call it: the CLI, the page, and a client's own dialog.
func (r *Repo) Settle(ctx context.Context, id string, d Decision) (Request, error) {
	if err := PersonOnly("decide on an approval"); err != nil {
		return Request{}, err
	}
	p, err := r.Policy()
	if err != nil {
		return Request{}, err
	}
	d.By = cmp.Or(d.By, r.Person(ctx))
	return r.settle(ctx, id, func(q *Request) error {
		switch {
		case q.Question:
			return fault.New(fault.Validation, "%s is a question, not an approval", id).Then("Answer it with `remit task respond`.")
		case d.Always && d.Approve && q.Class == "":
			return fault.New(fault.Validation, "%s can only be approved once", id).Then("Approve it without \"always\".")
		}
		q.Decision, q.Status, q.Expires = d, Rejected, time.Now().UTC().Add(p.Config.Approvals.Expire)
		if !d.Approve {
			q.Always = false
			return nil
		}
		q.Status = Approved
		return r.enact(ctx, q)
	})
}

// enact does what an approved request asked for, where remit can by itself.
func (r *Repo) enact(ctx context.Context, q *Request) (err error) {
	switch {
	case q.Propose != nil:
		q.Propose, err = r.AddIntent(ctx, q.Cause, *q.Propose)
	case q.Widen != nil:
		err = r.widen(ctx, q.Cause, q.Widen)
	}
	return err
}

// PersonOnly refuses something that only a person may do, if this process was
// started by a governed command or a delegated agent.
func PersonOnly(what string) error {
	if os.Getenv("REMIT_COMMAND") == "" && os.Getenv("REMIT_TASK") == "" {
		return nil
	}
	return fault.New(fault.Forbidden, "only a person may %s, and this was started by an agent's command", what).
		Then("Ask the person to do it in their own terminal.")
}

// Person names the person at this machine, as their commits would.
func (r *Repo) Person(ctx context.Context) string {
	var name []byte
	if r.Git != nil {
		name, _ = r.Git.Run(ctx, "config", "user.name") // fails if there is none
	}
	return cmp.Or(strings.TrimSpace(string(name)), os.Getenv("USER"), os.Getenv("USERNAME"), "a person")
}

// Grant returns an approved request as a call uses it.
func (q Request) Grant() Grant { return Grant{ID: q.ID, Title: q.Title, By: q.By, Via: q.Via} }
