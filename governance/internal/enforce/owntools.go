package enforce

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// Hook describes a call that an agent makes with a tool of its own, and that its
// client reports to remit before and after.
type Hook struct {
	// Key is the same before and after the call.
	Key string
	// ClientAsks is set if the client can put a question to a person before it
	// runs the tool. Otherwise remit asks, and refuses until it has an answer.
	ClientAsks bool
}

// Cleared is the answer to a hook whose tool may run.
type Cleared struct {
	Ask      []string // the reasons that the client must put to a person first
	Warnings []string // what observe mode lets pass
}

// BeforeWrite judges the change that an agent's own write tool is about to make,
// and keeps what [Service.AfterWrite] needs in any process.
func (s *Service) BeforeWrite(ctx context.Context, cause gate.Cause, hook Hook, predicted []gate.File) (Cleared, error) {
	call := &Call{Class: ChangeClass, InClient: hook.ClientAsks}
	if err := s.Admit(ctx, gate.Change{Cause: cause, Files: predicted}, call); err != nil {
		return Cleared{}, err
	}
	p, err := s.store.ParsedPolicy()
	if err == nil {
		err = s.intents.StartIfOpen(ctx, p, cause) // a pinned intent starts with its first change
	}
	if err != nil {
		return Cleared{}, err
	}
	note := pendingWrite{Intent: cause.Intent, Consent: call.Consent}
	if len(call.ForClient) > 0 {
		note.Asked = cause.Tool + " " + strings.Join(gate.Paths(predicted), ", ")
	}
	for _, f := range predicted {
		note.before = f.Before
		if len(note.Reasons) > 0 {
			earlier, _, _ := s.pending(hook.Key, f.Path) // one that cannot be read counts for nothing
			note.Cleared = earlier.Cleared + 1
		}
		if err := s.keepPending(hook.Key, f.Path, note); err != nil {
			return Cleared{}, err
		}
	}
	return Cleared{Ask: call.ForClient}, nil
}

// AfterWrite takes to the gate what some files hold now, whatever the tool was
// asked for. Of each, only Path and From are read. The outcome is nil if
// nothing was recorded.
func (s *Service) AfterWrite(ctx context.Context, cause gate.Cause, key string, written []gate.File) (*Outcome, error) {
	c := gate.Change{Cause: cause}
	var note pendingWrite
	for _, f := range written {
		var found bool
		var err error
		if note, found, err = s.pending(key, f.Path); err != nil {
			return nil, err
		} else if !found {
			return nil, s.notJudged(ctx, cause, f.Path)
		}
		f.Before = note.before
		if f.After, err = s.store.Read(f.Path); err != nil {
			return nil, err
		}
		if !f.After.Same(f.Before) && !slices.Contains(gate.Paths(c.Files), f.Path) {
			c.Files = append(c.Files, f)
		}
	}
	if len(c.Files) == 0 {
		return nil, nil
	}
	c.Intent = note.Intent
	if note.Asked != "" {
		note.Grants = append(note.Grants, s.ClientGrant(ctx, note.Asked))
	}
	p, err := s.store.Policy()
	if err != nil {
		return nil, err
	}
	if len(note.Grants) > 0 && len(note.Reasons) == 0 { // the first release stored an approval without its reasons
		s.AcceptAll(p, c, &note.Consent)
	}
	done, refusal := s.Reconcile(ctx, p, c, note.Consent, cause.Tool+" "+words.List(gate.Paths(c.Files)))
	// A client may clear several edits of one file before it makes the first.
	// The next starts from what this one left.
	next := pendingWrite{Intent: note.Intent}
	if note.Cleared > 1 {
		next.Cleared, next.Reasons, next.Concerns = note.Cleared-1, note.Reasons, note.Concerns
	}
	for _, f := range c.Files {
		next.before = f.After
		if err := s.keepPending(key, f.Path, next); err != nil {
			return done.Outcome, err
		}
	}
	return done.Outcome, refusal
}

// ExpectNoWrite keeps what some files held when a write to them was refused. Should the
// client make it all the same, [Service.AfterWrite] can then tell what has changed.
func (s *Service) ExpectNoWrite(cause gate.Cause, key string, refused []gate.File) error {
	for _, f := range refused {
		if err := s.keepPending(key, f.Path, pendingWrite{Intent: cause.Intent, before: f.Before}); err != nil {
			return err
		}
	}
	return nil
}

// Overruled takes back the record of a refusal that a client has not obeyed, and
// returns the error that says so.
func (s *Service) Overruled(ctx context.Context, cause gate.Cause) error {
	failure := fault.New(fault.Harness, "%s ran %s although remit had refused it, so that refusal did not hold.", cause.Actor.Client, cause.Tool).
		Then("Tell the person, who can look at `git status` and run `remit doctor`: the client may be newer than this remit.")
	note := change.Denial(cause, "bypassed", failure)
	note.Shared = true
	_, err := s.store.Note(ctx, note)
	return cmp.Or(err, error(failure))
}

// notJudged records a write of which remit was not told beforehand, and returns
// the error that says so.
func (s *Service) notJudged(ctx context.Context, cause gate.Cause, path string) error {
	failure := fault.New(fault.Harness, "%s was written without passing the gate, and has no record: the hook before the tool did not run.", path).
		With("path", path).Then("Tell the person, who can run `remit doctor`.")
	_, err := s.store.Note(ctx, change.Denial(cause, "bypassed", failure))
	return cmp.Or(err, error(failure))
}
