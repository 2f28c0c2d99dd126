package approval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/governance/internal/jobs"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/workspace/state"
	"remit/trace"
)

// RequestStatus is how far a request has come.
type RequestStatus string

// The statuses of a request.
const (
	Waiting   RequestStatus = "pending"
	Approved  RequestStatus = "approved"
	Rejected  RequestStatus = "rejected"
	Answered  RequestStatus = "answered"
	Expired   RequestStatus = "expired"
	Withdrawn RequestStatus = "cancelled"
)

// Request is something that waits for a person: an approval, or a question.
type Request struct {
	ID string `json:"id"`
	gate.Cause
	Question bool     `json:"question,omitempty"`
	Title    string   `json:"title"`             // one line; the question itself
	Detail   string   `json:"detail,omitempty"`  // the diff, command or evidence to look at
	Reasons  []string `json:"reasons,omitempty"` // why a person is asked
	Options  []string `json:"options,omitempty"` // suggested answers to a question

	// IntroLines is how many lines at the start of Detail are not a diff, even if they look like one.
	IntroLines int `json:"intro_lines,omitempty"`

	// Key identifies the exact call, within its intent and tool.
	Key string `json:"key,omitempty"`
	// Digest identifies the files in scope that a request for completion is about.
	Digest string `json:"digest,omitempty"`
	// Class is what "always, for this intent" covers. Without one, that is not offered.
	Class string `json:"class,omitempty"`
	// Covers says that in words. It is set when the request is read.
	Covers string `json:"covers,omitempty"`
	// Replaces withdraws the intent's waiting requests that have the same tool and title.
	Replaces bool `json:"-"`

	// Propose and Widen are applied on approval, even if the call is never repeated.
	Propose *intent.Intent `json:"propose,omitempty"`
	Widen   []string       `json:"widen,omitempty"`

	Status  RequestStatus `json:"status"`
	Created time.Time     `json:"created"`
	Expires time.Time     `json:"expires"`
	Decision
	Used bool `json:"used,omitempty"` // the repeated call has had its answer

	// Ended says why remit withdrew the request, or why its "always" no longer stands.
	Ended string `json:"ended,omitempty"`
	// AfterClose is set if the intent had already closed, as for a push after completion.
	// Any other request ends with its intent.
	AfterClose bool `json:"after_close,omitempty"`
}

// Decision is what a person said.
type Decision struct {
	Approve bool   `json:"-"`
	Always  bool   `json:"always,omitempty"`
	Text    string `json:"response,omitempty"` // their reason, or their answer
	By      string `json:"by,omitempty"`
	Via     string `json:"via,omitempty"` // cli, page or client
}

func (s *Service) requests() state.Table[Request] {
	return state.Of[Request](s.store.StateDir, "requests")
}

// current returns a stored request as it is now: Expired, if its time has passed. An
// approval that has already taken effect does not expire.
func (q Request) current() Request {
	q.Covers = q.covers()
	usable := q.Status == Approved && (!q.Used || q.Always) && q.Propose == nil && q.Widen == nil
	if (q.Status == Waiting || usable) && time.Now().After(q.Expires) {
		q.Status = Expired
	}
	return q
}

// Requests returns the requests that are still kept, oldest first.
func (s *Service) Requests() ([]Request, error) {
	all, err := s.requests().All()
	for i := range all {
		all[i] = all[i].current()
	}
	slices.SortFunc(all, func(a, b Request) int { return a.Created.Compare(b.Created) })
	return all, cmp.Or(err, s.endIfClosed(all))
}

// Request returns one request.
func (s *Service) Request(id string) (Request, error) {
	q, found, err := s.requests().Get(id)
	if err == nil && !found {
		err = noRequest(id)
	}
	one := []Request{q.current()}
	err = cmp.Or(err, s.endIfClosed(one))
	return one[0], err
}

func noRequest(id string) error {
	return fault.New(fault.NotFound, "there is no approval or question %.40q", id).Then("`remit approvals` lists those that wait.")
}

// AwaitRequest returns a request once it is settled, or as it stands when the
// time is up.
func (s *Service) AwaitRequest(ctx context.Context, id string, wait time.Duration) (Request, error) {
	return jobs.Await(ctx, wait, func() (Request, bool, error) {
		q, err := s.Request(id)
		return q, q.Status != Waiting, err
	})
}

// create stores a new request, records it, and lets people know.
func (s *Service) create(ctx context.Context, q Request) (Request, error) {
	p, err := s.store.Policy()
	if err != nil {
		return q, err
	}
	prefix := "apr"
	if q.Question {
		prefix = "tsk"
	}
	q.ID = state.NewID(prefix)
	q.Status = Waiting
	q.Created = time.Now().UTC()
	q.Expires = q.Created.Add(p.Config.Approvals.Expire)
	if in := p.Intents.Find(q.Intent); in != nil && in.Closed() != "" {
		q.AfterClose, q.Class = true, ""
	}
	if err := errors.Join(s.pruneRequests(), s.requests().Put(q.ID, q)); err != nil {
		return q, err
	}
	if _, err := s.store.Note(ctx, q.note("requested")); err != nil {
		return q, err
	}
	s.announce(p, q)
	return q.current(), nil
}

// pruneRequests deletes requests that expired over a day ago. The ledger keeps the
// history.
func (s *Service) pruneRequests() error {
	all, err := s.requests().All()
	for _, q := range all {
		if time.Since(q.Expires) > 24*time.Hour {
			err = errors.Join(err, s.requests().Delete(q.ID))
		}
	}
	return err
}

// settle changes a request that is still waiting. It records the outcome before it stores it, so that nobody acts on a
// decision which the ledger lacks.
func (s *Service) settle(ctx context.Context, id string, change func(*Request) error) (Request, error) {
	if _, err := s.Request(id); err != nil { // withdraws it if its intent has closed
		return Request{}, err
	}
	var settled Request
	err := s.requests().Update(id, func(q *Request, found bool) error {
		if !found {
			return noRequest(id)
		}
		if status := q.current().Status; status != Waiting {
			return fault.New(fault.Validation, "%s is already %s", id, strings.TrimSuffix(string(status)+": "+q.Ended, ": ")).
				Then("The agent can ask again; `remit approvals` lists those that wait.")
		}
		if err := change(q); err != nil {
			return err
		}
		settled = q.current()
		_, err := s.store.Note(ctx, settled.note(string(settled.Status)))
		return err
	})
	return settled, err
}

// Withdraw takes back a request that still waits.
func (s *Service) Withdraw(ctx context.Context, id string) (Request, error) {
	return s.settle(ctx, id, func(q *Request) error {
		q.Status = Withdrawn
		return nil
	})
}

func (q Request) note(action string) change.Note {
	n := change.Note{Cause: q.Cause, Event: trace.Approval, Action: action, Payload: gate.Payload{"approval_id": q.ID, "title": q.Title}}
	if q.Question {
		n.Event, n.Payload = trace.Task, gate.Payload{"question_id": q.ID, "title": q.Title}
	}
	if len(q.Reasons) > 0 {
		n.Payload["reasons"] = q.Reasons
	}
	for key, value := range map[string]string{"by": q.By, "via": q.Via, "response": q.Text, "ended": q.Ended} {
		if value != "" {
			n.Payload[key] = value
		}
	}
	if q.Always {
		n.Payload["always"] = true
	}
	// Later changes depend on a new intent or a wider scope, so the team needs the
	// record.
	n.Shared = q.Status == Approved && (q.Propose != nil || q.Widen != nil)
	return n
}
