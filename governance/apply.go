package governance

import (
	"context"
	"errors"
	"path"
	"path/filepath"

	"remit/internal/fault"
	"remit/internal/workspace"
	"remit/internal/workspace/journal"
	"remit/trace"
)

// Outcome is a change that was made and recorded.
type Outcome struct {
	TraceID    string      `json:"trace_id"`
	Class      string      `json:"mutation_class"`
	Violations []Violation `json:"violations"`         // of the contracts, brought by this change
	Warnings   []string    `json:"warnings,omitempty"` // what observe mode let pass, and checks that could not run
}

// Apply takes a change through the gate, makes it, and records it. Each file
// must still hold its Before. When Apply returns nil, files and record are on disk.
func (r *Repo) Apply(ctx context.Context, c Change) (*Outcome, error) {
	return r.transact(ctx, &c, func() error { return nil }, func() {})
}

// Record records a change that is already on disk, and that the gate allowed.
func (r *Repo) Record(ctx context.Context, c Change) (*Outcome, error) {
	p, err := r.Policy()
	if err != nil {
		return nil, err
	}
	v, err := r.verdict(p, &c)
	if err != nil {
		return nil, err
	}
	var out *Outcome
	err = r.locked(ctx, func(w *trace.Writer) (err error) {
		out, err = r.commit(w, p, &c, v.Waived, r.journal.Keep)
		return err
	})
	if err != nil {
		return nil, err
	}
	r.monitor.edited(&c)
	return r.review(ctx, &c, out), nil
}

// errAsk leaves the lock to ask a person, since asking is itself recorded.
var errAsk = errors.New("a person must approve")

// transact is Apply for a change that depends on what the files hold: once the
// gate has passed its paths, fill completes it under the lock. made runs under
// the lock too, so that the next change already sees what it notes.
func (r *Repo) transact(ctx context.Context, c *Change, fill func() error, made func()) (*Outcome, error) {
	if !r.Governed() { // taking the lock would make a ledger
		p, err := r.Policy()
		if err != nil {
			return nil, err
		}
		return nil, p.intentRequired("remit is not set up in this repository.")
	}
	var p *Policy
	var out *Outcome
	var ask []string
	attempt := func(w *trace.Writer) (err error) {
		// Read only now: whoever had the lock before may have closed the intent.
		if p, err = r.Policy(); err != nil {
			return err
		}
		v, err := r.pass(p, c)
		if err != nil {
			return err
		}
		if ask == nil { // after an approval the change must stay just what was shown
			if v, err = r.prepare(ctx, w, p, c, fill); err != nil {
				return err
			} else if ask = v.Ask; len(ask) > 0 {
				return errAsk
			}
		}
		if out, err = r.commit(w, p, c, v.Waived, r.journal.Begin); err == nil {
			made()
		}
		return err
	}
	err := r.locked(ctx, attempt)
	if errors.Is(err, errAsk) {
		if err = r.requireFor(ctx, p, c, ask); err == nil {
			err = r.locked(ctx, attempt)
		}
	}
	if err != nil {
		return nil, r.Refuse(ctx, c.Cause, err)
	}
	r.monitor.edited(c)
	return r.review(ctx, c, out), nil
}

// prepare completes a change and judges it again, since a phase may allow only
// some contents.
func (r *Repo) prepare(ctx context.Context, w *trace.Writer, p *Policy, c *Change, fill func() error) (Verdict, error) {
	err := fill()
	if err == nil {
		err = r.checkFiles(c)
	}
	if err != nil {
		return Verdict{}, err
	}
	v, err := r.pass(p, c)
	if in, closed := p.Open(c.Intent); err == nil && closed == nil {
		err = r.begin(ctx, w, c.Cause, in)
	}
	return v, err
}

// checkFiles makes sure that a change's files are within the limits, and that
// its paths are what they seem.
func (r *Repo) checkFiles(c *Change) error {
	deleted := map[string]bool{}
	for _, f := range c.Files {
		deleted[f.Path] = f.After == nil
	}
	for _, f := range c.Files {
		if size := len(f.After.Bytes()); size > workspace.MaxFileBytes {
			return workspace.TooLarge(f.Path, int64(size))
		}
		if err := r.checkWay(f.Path, deleted); err != nil {
			return err
		}
	}
	return nil
}

// checkWay makes sure that only real folders lead to a file, so that the path
// that the gate judged is the one that changes.
func (r *Repo) checkWay(file string, deleted map[string]bool) error {
	if !filepath.IsLocal(file) || path.Clean(file) != file {
		return fault.New(fault.OutsideWorkspace, "%s is not a path inside the workspace", file).Then("Use a path from the repository root.")
	}
	for i, char := range file {
		if char != '/' {
			continue
		}
		dir := file[:i]
		switch kind, exists := r.Kind(dir); {
		case !exists || deleted[dir]:
			return nil
		case kind.IsRegular():
			return fault.New(fault.Validation, "%s is a file, so %s cannot be made inside it", dir, file).Then("Choose another path.")
		case !kind.IsDir():
			return journal.Stale(dir)
		}
	}
	return nil
}
