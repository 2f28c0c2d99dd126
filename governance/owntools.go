package governance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/words"
)

// BeforeWrite judges the change that an agent's own write tool is about to make,
// and keeps what [Work.AfterWrite] needs in any process.
func (w *Work) BeforeWrite(ctx context.Context, hook Hook, predicted []FileChange) (Cleared, error) {
	r := w.Repo
	call := &Call{Class: ChangeClass, InClient: hook.ClientAsks}
	if err := r.Admit(ctx, gate.Change{Cause: w.Cause, Files: predicted}, call); err != nil {
		return Cleared{}, err
	}
	p, err := r.ParsedPolicy()
	if err == nil {
		err = r.StartIfOpen(ctx, p, w.Cause) // a pinned intent starts with its first change
	}
	if err != nil {
		return Cleared{}, err
	}
	note := pendingWrite{Intent: w.Intent, Consent: call.Consent}
	if len(call.ForClient) > 0 {
		note.Asked = w.Tool + " " + strings.Join(gate.Paths(predicted), ", ")
	}
	for _, f := range predicted {
		note.before = f.Before
		if err := r.keepPending(hook.Key, f.Path, note); err != nil {
			return Cleared{}, err
		}
	}
	return Cleared{Ask: call.ForClient}, nil
}

// AfterWrite takes to the gate what some files hold now, whatever the tool was
// asked for. Of each, only Path and From are read. The outcome is nil if
// nothing was recorded.
func (w *Work) AfterWrite(ctx context.Context, key string, written []FileChange) (*Outcome, error) {
	r := w.Repo
	c := gate.Change{Cause: w.Cause}
	var note pendingWrite
	for _, f := range written {
		var found bool
		var err error
		if note, found, err = r.pending(key, f.Path); err != nil {
			return nil, err
		} else if !found {
			return nil, w.notJudged(ctx, f.Path)
		}
		f.Before = note.before
		if f.After, err = r.Read(f.Path); err != nil {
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
		note.Grants = append(note.Grants, r.ClientGrant(ctx, note.Asked))
	}
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	done, refusal := r.Reconcile(ctx, p, c, note.Consent, w.Tool+" "+words.List(gate.Paths(c.Files)))
	// A client may clear several edits of one file before it makes the first.
	// The next starts from what this one left.
	next := pendingWrite{Intent: note.Intent, Consent: note.Consent}
	next.Grants = nil
	for _, f := range c.Files {
		next.before = f.After
		if err := r.keepPending(key, f.Path, next); err != nil {
			return done.Outcome, err
		}
	}
	return done.Outcome, refusal
}

// notJudged records a write of which remit was not told beforehand, and returns
// the error that says so.
func (w *Work) notJudged(ctx context.Context, path string) error {
	failure := fault.New(fault.Harness, "%s was written without passing the gate, and has no record: the hook before the tool did not run.", path).
		With("path", path).Then("Tell the person, who can run `remit doctor`.")
	_, err := w.Repo.Note(ctx, Denial(w.Cause, "bypassed", failure))
	return cmp.Or(err, error(failure))
}
