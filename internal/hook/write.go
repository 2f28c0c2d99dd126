package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/governance"
)

// batch is the part of a tool call that falls in one workspace.
type batch struct {
	repo   *governance.Repo
	writes []write // with paths from its root
}

// batches groups writes by workspace, and drops those that are in none.
func (c *call) batches(writes []write) ([]batch, error) {
	var batches []batch
	for _, w := range writes {
		r, rel, err := c.workspaceOf(w.path, w.delete)
		if err != nil {
			return nil, err
		} else if r == nil {
			continue
		}
		w.path = rel
		if w.from != "" {
			w.from, _ = r.ResolveEntry(w.from) // a file from elsewhere is a new file here
		}
		i := slices.IndexFunc(batches, func(b batch) bool { return b.repo == r })
		if i < 0 {
			i = len(batches)
			batches = append(batches, batch{repo: r})
		}
		batches[i].writes = append(batches[i].writes, w)
	}
	return batches, nil
}

// predict returns the change that the tool is about to make, with each file once.
func (b batch) predict() ([]governance.FileChange, error) {
	var files []governance.FileChange
	index := func(path string) int {
		return slices.IndexFunc(files, func(f governance.FileChange) bool { return f.Path == path })
	}
	for _, w := range b.writes {
		if index(w.path) < 0 {
			before, err := b.repo.Read(w.path)
			if err != nil {
				return nil, err
			}
			files = append(files, governance.FileChange{Path: w.path, From: w.from, Before: before, After: before})
		}
		f := &files[index(w.path)]
		base := f.After
		if origin := index(w.from); origin >= 0 {
			base = files[origin].Before
		}
		f.After = w.predict(base)
	}
	return files, nil
}

// equivalentTool names the tool of remit's that does what a write does.
func (b batch) equivalentTool(w write) string {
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

func (c *call) beforeWrite(ctx context.Context, writes []write) (reply, error) {
	batches, err := c.batches(writes)
	if err != nil {
		return reply{}, c.refuse(ctx, err)
	}
	var reasons []string
	for _, b := range batches {
		cleared, err := c.judgeWrite(ctx, b)
		if err != nil {
			return reply{}, err
		}
		reasons = append(reasons, cleared.Ask...)
	}
	return reply{ask: question(reasons)}, nil
}

func (c *call) judgeWrite(ctx context.Context, b batch) (governance.Cleared, error) {
	files, err := b.predict()
	if err != nil {
		return governance.Cleared{}, err
	}
	if marker := c.task(b.repo); marker != nil {
		return governance.Cleared{}, c.judgeForTask(marker, files)
	}
	cause, err := c.cause(b.repo)
	if err != nil {
		return governance.Cleared{}, err
	}
	work := b.repo.Work(cause)
	var cleared governance.Cleared
	for _, w := range b.writes {
		if err = mayCall(ctx, b.repo, cause, b.equivalentTool(w)); err != nil {
			break
		}
	}
	if err == nil {
		cleared, err = work.BeforeWrite(ctx, governance.Hook{Key: c.id(), ClientAsks: c.clientAsks()}, files)
	}
	if err != nil {
		_ = work.ExpectNoWrite(c.refusedWriteKey(), files) // without it, a write made all the same is reported as not judged
	}
	return cleared, err
}

// refusedWriteKey is kept apart from the conversation's own, under which an earlier edit of the same file may be waiting.
func (c *call) refusedWriteKey() string { return c.id() + "\x00refused" }

// question returns what the client is to ask a person, or "" if there are no reasons.
func question(reasons []string) string {
	if len(reasons) == 0 {
		return ""
	}
	return "remit asks first: " + strings.Join(reasons, "; ") + "."
}

// afterWrite records what the files hold now, whatever the tool was asked for.
func (c *call) afterWrite(ctx context.Context, key string, writes []write) (reply, error) {
	// A tool that failed on its only file changed nothing, and any change there may be a
	// person's. A patch of several files can fail half way, so it is still recorded.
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
		out, failure := c.record(ctx, key, b)
		err = cmp.Or(err, failure)
		if out != nil {
			violations = append(violations, out.Violations...)
			warnings = append(warnings, out.Warnings...)
		}
	}
	return report(violations, warnings), err
}

func (c *call) record(ctx context.Context, key string, b batch) (*governance.Outcome, error) {
	cause, err := c.cause(b.repo)
	if err != nil {
		return nil, err
	}
	var files []governance.FileChange
	for _, w := range b.writes {
		files = append(files, governance.FileChange{Path: w.path, From: w.from})
	}
	out, err := b.repo.Work(cause).AfterWrite(ctx, key, files)
	if out == nil && err == nil && c.agent.SavesLate {
		err = c.noteUnsettled(b.repo, func(u *unsettled) { u.Unsaved = append(u.Unsaved, unsaved{cause, key, files}) })
	}
	return out, err
}

// report tells the agent of the contract violations that its change added, and tells
// both the agent and the person of any warnings.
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
