package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/workspace/state"
)

// batch is the part of a tool call that falls in one workspace.
type batch struct {
	repo   *governance.Repo
	writes []write // with paths from its root
}

func (c *call) batches(writes []write) ([]batch, error) {
	var batches []batch
	for _, w := range writes {
		r, rel, err := c.place(w.path, w.delete)
		if err != nil {
			return nil, err
		} else if r == nil {
			continue
		}
		if w.path = rel; w.from != "" {
			w.from, _ = r.ResolveEntry(w.from) // a file from elsewhere is a new file here
		}
		i := slices.IndexFunc(batches, func(b batch) bool { return b.repo == r })
		if i < 0 {
			i, batches = len(batches), append(batches, batch{repo: r})
		}
		batches[i].writes = append(batches[i].writes, w)
	}
	return batches, nil
}

// predict returns the change that the tool is about to make, a file once.
func (b batch) predict() (change governance.Change, err error) {
	for _, w := range b.writes {
		i := slices.Index(change.Paths(), w.path)
		if i < 0 {
			before, err := b.repo.Read(w.path)
			if err != nil {
				return change, err
			}
			i, change.Files = len(change.Files), append(change.Files, governance.FileChange{Path: w.path, From: w.from, Before: before, After: before})
		}
		base := change.Files[i].After
		if source := slices.Index(change.Paths(), w.from); source >= 0 {
			base = change.Files[source].Before
		}
		change.Files[i].After = w.predict(base)
	}
	if slices.ContainsFunc(b.writes, func(w write) bool { return b.counterpart(w) == "delete_file" }) {
		change.Risks = []string{"it deletes a file"}
	}
	return change, nil
}

// counterpart names the tool of remit's that does what a write does.
func (b batch) counterpart(w write) string {
	switch {
	case w.from != "" || w.delete && slices.ContainsFunc(b.writes, func(other write) bool { return other.from == w.path }):
		return "move_file"
	case w.delete:
		return "delete_file"
	case w.content != nil:
		return "write_to_file"
	}
	return "edit_file"
}

func (c *call) beforeWrite(ctx context.Context, writes []write) (r reply, err error) {
	batches, err := c.batches(writes)
	if err != nil {
		return r, c.refuse(ctx, err)
	}
	for _, b := range batches {
		change, err := b.predict()
		if err != nil {
			return r, err
		}
		if marker := c.task(b.repo); marker != nil {
			err = c.judgeForTask(marker, change.Files)
		} else {
			err = c.judgeWrite(ctx, b, change, &r)
		}
		if err != nil {
			return r, err
		}
	}
	return r, nil
}

func (c *call) judgeWrite(ctx context.Context, b batch, change governance.Change, r *reply) (err error) {
	repo := b.repo
	if change.Cause, err = c.cause(repo); err != nil {
		return err
	}
	for _, w := range b.writes {
		if err := mayCall(ctx, repo, change.Cause, b.counterpart(w)); err != nil {
			return err
		}
	}
	v, err := repo.Decide(change)
	asked := ""
	switch {
	case err == nil && v.Refusal == nil && len(v.Ask) == 0:
	case err == nil && v.Refusal == nil && c.clientAsks():
		asked, r.ask = c.Tool+" "+strings.Join(change.Paths(), ", "), question(v.Ask)
	default:
		if _, err := repo.Judge(ctx, &change); err != nil {
			return err
		}
	}
	// The first change under a pinned intent starts it. Observe mode may have let
	// the change through with no open intent, and then there is none to start.
	if !slices.ContainsFunc(v.Waived, func(e *fault.Error) bool { return e.Code == fault.IntentRequired }) {
		if _, _, err := repo.Work(change.Cause).Open(ctx); err != nil {
			return err
		}
	}
	for _, f := range change.Files {
		if err := c.leave(repo, f.Path, pending{Intent: change.Intent, Grants: change.Grants, Asked: asked, before: f.Before}); err != nil {
			return err
		}
	}
	return nil
}

func question(reasons []string) string {
	return "remit asks first: " + strings.Join(reasons, "; ") + "."
}

// afterWrite records what the files hold now, whatever the tool was asked for.
func (c *call) afterWrite(ctx context.Context, writes []write) (reply, error) {
	// A tool that failed on one file changed nothing, and may have failed because
	// a person did. A patch can fail half way.
	if c.toolFailed() && len(writes) == 1 {
		return reply{}, nil
	}
	batches, err := c.batches(writes)
	var violations []governance.Violation
	var warnings []string
	for _, b := range batches {
		if c.task(b.repo) != nil {
			continue
		}
		out, err := c.record(ctx, b)
		if err != nil {
			return report(violations, warnings), err
		} else if out != nil {
			violations, warnings = append(violations, out.Violations...), append(warnings, out.Warnings...)
		}
	}
	return report(violations, warnings), err
}

func (c *call) record(ctx context.Context, b batch) (*governance.Outcome, error) {
	cause, err := c.cause(b.repo)
	if err != nil {
		return nil, err
	}
	change := governance.Change{Cause: cause}
	var note pending
	for _, w := range b.writes {
		var found bool
		if note, found, err = c.left(b.repo, w.path); err != nil {
			return nil, err
		} else if !found {
			return nil, fault.New(fault.Harness, "%s was written without passing the gate, and has no record: the hook before the tool did not run.", w.path).
				Then("Tell the person, who can run `remit doctor`.")
		}
		after, err := b.repo.Read(w.path)
		if err != nil {
			return nil, err
		}
		if !after.Same(note.before) && !slices.Contains(change.Paths(), w.path) {
			change.Files = append(change.Files, governance.FileChange{Path: w.path, From: w.from, Before: note.before, After: after})
		}
	}
	if len(change.Files) == 0 {
		return nil, nil
	}
	change.Intent, change.Grants = note.Intent, note.Grants
	if note.Asked != "" {
		change.Grants = append(change.Grants, grantedInClient(ctx, b.repo, note.Asked))
	}
	out, err := b.repo.Record(ctx, change)
	if err != nil {
		return nil, err
	}
	// A client may clear several edits of one file before it makes the first.
	// The next starts from what this one left.
	for _, f := range change.Files {
		if err := c.leave(b.repo, f.Path, pending{Intent: note.Intent, before: f.After}); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// grantedInClient is the approval that a tool's having run shows, when its
// client was told to ask first.
func grantedInClient(ctx context.Context, r *governance.Repo, title string) governance.Grant {
	return governance.Grant{ID: state.NewID("apr"), Title: title, By: r.Person(ctx), Via: "client"}
}

// report tells the agent what its change brought, and the person what was let pass.
func report(violations []governance.Violation, warnings []string) (r reply) {
	var lines []string
	for _, v := range violations {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s (%s, %s) %s", v.Place(), v.Message, v.Check, v.Severity, v.Fix)))
	}
	if len(lines) > 0 {
		r.agent = "remit: this change breaks the project's contracts. Fix it before you go on.\n" + strings.Join(lines, "\n") + "\n"
	}
	if len(warnings) > 0 {
		r.person = "remit: " + strings.Join(warnings, "\n")
	}
	r.agent = strings.TrimSpace(r.agent + r.person)
	return r
}
