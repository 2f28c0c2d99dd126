package dashboard

import (
	"context"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/trace"
)

// longestText is how many characters a person may send at once. More is refused, never cut.
const longestText = 4000

// action is something that the person does to a request, a task, an intent or a violation.
type action struct {
	Do     string `json:"do"`
	ID     string `json:"id"`
	Text   string `json:"text"`   // their note, answer, advice or phase
	Option string `json:"option"` // the suggested answer that they chose
	// Seen is the state that the page showed. The action is refused if that has changed.
	Seen string `json:"seen"`

	Intent intent.Intent `json:"intent"` // one to add
	From   []string      `json:"from"`   // a scope as it was shown
	To     []string      `json:"to"`
}

// outcome is what the page cannot know beforehand of an action that succeeded.
type outcome struct {
	Said string `json:"said,omitempty"`
	ID   string `json:"id,omitempty"` // of what it made
}

var person = governance.Actor{Client: "page", Human: true}

func act(req *http.Request, r *governance.Repo) (outcome, error) {
	var a action
	if err := decode(req, &a); err != nil {
		return outcome{}, err
	}
	if err := governance.PersonOnly("act on the dashboard"); err != nil {
		return outcome{}, err
	}
	if a.ID == "" {
		return outcome{}, fault.New(fault.Validation, "the action names nothing to act on").Then("Reload the page.")
	}
	if n := utf8.RuneCountInString(a.Text); n > longestText {
		return outcome{}, fault.New(fault.Validation, "the text has %d characters, and the limit is %d", n, longestText).Then("Nothing was sent. Shorten it.")
	}
	// A tab that closes must not leave a decision half made.
	ctx := context.WithoutCancel(req.Context())
	switch subject, _, _ := strings.Cut(a.Do, "-"); subject {
	case "intent":
		return a.onIntent(ctx, r)
	case "task":
		return outcome{}, a.onTask(ctx, r)
	case "resolve", "restore":
		return outcome{}, a.onViolation(ctx, r)
	}
	return outcome{}, a.onRequest(ctx, r)
}

func (a action) unknown() error {
	return fault.New(fault.Validation, "there is no action %.40q", a.Do).Then("Reload the page.")
}

// unchanged refuses the action unless the present state of its subject is the one that the person saw.
func (a action) unchanged(present, subject string) error {
	if a.Seen == "" || a.Seen == present {
		return nil
	}
	return fault.New(fault.StaleFile, "%s has changed since it was shown", subject).Then("Nothing was done. Look at it again.")
}

// answer is the option that the person chose, with whatever they wrote.
func (a action) answer() string { return strings.TrimSpace(a.Option + "\n\n" + a.Text) }

func (a action) onRequest(ctx context.Context, r *governance.Repo) (err error) {
	switch a.Do {
	case "approve", "approve-always", "reject":
		err = a.settle(ctx, r)
	case "answer":
		if a.answer() == "" {
			return fault.New(fault.Validation, "the answer is empty").Then("Write one, or choose an option.")
		}
		_, err = r.Answer(ctx, a.ID, governance.Decision{Text: a.answer(), By: r.Person(ctx), Via: person.Client})
	case "dismiss":
		if a.answer() != "" {
			return fault.New(fault.Validation, "dismissing a question sends no words").Then("Send them with Answer, or empty the field first.")
		}
		_, err = r.Withdraw(ctx, a.ID)
	case "revoke":
		_, err = r.Revoke(ctx, a.ID)
	case "job-cancel":
		err = r.CancelJob(a.ID)
	default:
		err = a.unknown()
	}
	return err
}

// settle decides a request. A request never changes, so its id names what was shown. Only the
// review page shows more than the request holds: the files as they are now.
func (a action) settle(ctx context.Context, r *governance.Repo) error {
	q, err := r.Request(a.ID)
	if err == nil {
		err = a.filesUnchanged(ctx, r, q.Intent)
	}
	if err != nil {
		return err
	}
	q, err = r.Settle(ctx, a.ID, governance.Decision{Approve: a.Do != "reject", Always: a.Do == "approve-always", Text: a.Text, Via: person.Client})
	if err == nil && q.Status == governance.Approved && q.Tool == "complete_intent" && q.Actor == person {
		_, err = complete(ctx, r, q.Intent) // the page asked, so no agent will repeat the call
	}
	return err
}

func (a action) filesUnchanged(ctx context.Context, r *governance.Repo, id string) error {
	if a.Seen == "" {
		return nil
	}
	present, err := r.Review(ctx, id)
	if err != nil {
		return err
	}
	return a.unchanged(present.Digest, "the work under "+id)
}

// onTask acts on a task, and records the person's words, which the task queue keeps without their name.
func (a action) onTask(ctx context.Context, r *governance.Repo) error {
	var did string
	t, err := delegate.With(ctx, r, func(d *delegate.Service) (task.Task, error) {
		switch a.Do {
		case "task-guide":
			did = "advised"
			return d.Guide(ctx, a.ID, a.Text)
		case "task-cancel":
			did = "stopped"
			return d.Cancel(ctx, a.ID, a.Text)
		case "task-respond":
			did = "answered"
			t, err := d.Queue.Get(ctx, a.ID)
			if err == nil && t.Question != nil {
				err = a.unchanged(t.Question.Asked.Format(time.RFC3339Nano), "the question of "+a.ID)
			}
			if err != nil {
				return t, err
			}
			return d.Respond(ctx, a.ID, a.answer())
		}
		return task.Task{}, a.unknown()
	})
	if err != nil {
		return err
	}
	cause := causeOf(t.Intent)
	cause.Actor.Task = t.ID
	_, err = r.Note(ctx, governance.Note{Cause: cause, Event: trace.Task, Action: did,
		Payload: governance.Payload{"goal": t.Title(), "by": r.Person(ctx), "response": a.answer()}})
	return err
}

func causeOf(intentID string) governance.Cause {
	return governance.Cause{Intent: intentID, Tool: "dashboard", Actor: person}
}
