package enforce

import (
	"context"
	"errors"

	"remit/governance/internal/gate"
	"remit/internal/spec/intent"
)

// TaskWork describes the work of a delegated task, which has passed its checks.
type TaskWork struct {
	Title    string       // of a request to approve it
	Key      string       // the same for as long as the work is
	Scope    intent.Scope // if set, a further limit inside the intent's scope
	Review   bool         // a person asked to see it before it lands
	Weakened []string     // how it weakened the tests
	Payload  gate.Payload
}

// Landing brings one task's work into the checkout. It may be tried several
// times, and an approval holds for all of them.
type Landing struct {
	s      *Service
	change gate.Change
	call   Call
}

// Landing prepares to land a task's work.
func (s *Service) Landing(cause gate.Cause, t TaskWork) *Landing {
	l := &Landing{s: s, change: gate.Change{Cause: cause, Within: t.Scope, Payload: t.Payload}, call: Call{Key: t.Key, Title: t.Title}}
	if t.Review {
		l.change.Review = []string{"the task was created for review"}
	}
	l.change.Review = append(l.change.Review, t.Weakened...)
	if len(l.change.Review) == 0 { // a review is of this work, so it cannot be given for always
		l.call.Class = ChangeClass
	}
	return l
}

// Refusal returns the gate's refusal of some files, so that an agent can be sent
// back early. It records nothing. A person is asked only when the work lands.
func (l *Landing) Refusal(files []gate.File) error {
	p, err := l.s.store.Policy()
	if err != nil {
		return err
	}
	c := l.change
	c.Files = files
	_, err = l.s.Try(p, c, gate.Consent{})
	if _, asks := errors.AsType[*gate.Question](err); asks {
		return nil
	}
	return err
}

// Apply takes the files through the gate, makes the change, and records it.
func (l *Landing) Apply(ctx context.Context, files []gate.File) (*Outcome, error) {
	c := l.change
	c.Files = files
	return l.s.Apply(ctx, c, &l.call, Steps{})
}
