package delegate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/git/worktree"
	"remit/internal/task"
	"remit/internal/text/words"
)

const maxDiff = 200 << 10

// Verdict is remit's judgement of a task's work.
type Verdict struct {
	Passed bool         `json:"passed"`
	Checks []task.Check `json:"checks"`
	// Weakened lists what makes the checks prove less. A person must approve it.
	Weakened []string `json:"weakened,omitempty"`

	tested bool // more than the scope was checked
}

// Reasons says why the work has not passed.
func (v Verdict) Reasons() string {
	var reasons []string
	for _, c := range v.Checks {
		if !c.Passed {
			reasons = append(reasons, c.Name+": "+c.Detail)
		}
	}
	return strings.Join(reasons, "\n")
}

// judge goes by the worktree's files alone, whatever the agent said of them. The
// caller holds r.judging.
func (r *run) judge(ctx context.Context) (v Verdict, err error) {
	if err := ctx.Err(); err != nil {
		return v, err
	}
	files, flaw, err := r.save(ctx)
	if err != nil {
		return v, err
	}
	if flaw == nil && len(files) == 0 {
		flaw = fault.New(fault.Validation, "No file has changed.").Then("Do the work in the files of your working folder.")
	}
	name := "diff"
	if flaw == nil {
		name, flaw = "scope", r.gate(files)
	}
	switch {
	case fault.Is(flaw, fault.IntentRequired), fault.Is(flaw, fault.Config):
		return v, flaw // not for the agent to fix
	case flaw != nil:
		v.Checks = []task.Check{{Name: name, Detail: r.plain(explain(fault.From(flaw)))}}
	default:
		v.Checks = []task.Check{{Name: name, Passed: true}}
		if err := r.examine(ctx, &v); err != nil {
			return v, err
		}
	}
	v.Passed = !slices.ContainsFunc(v.Checks, func(c task.Check) bool { return !c.Passed })
	_, err = update(r.claim, func(t *task.Task) { t.Checks, t.Weakened = v.Checks, v.Weakened })
	return v, err
}

// examine adds the checks that complete an intent, or that end its phase.
func (r *run) examine(ctx context.Context, v *Verdict) error {
	t, _ := r.claim.Task()
	found, err := r.Repo.Examine(ctx, t.Intent, r.tree.Dir, r.base, t.Commit)
	if err != nil {
		return err
	}
	for _, c := range found.Checks {
		detail := c.Summary
		for _, failure := range c.Failures {
			detail += "\n" + failure.String()
		}
		v.Checks = append(v.Checks, task.Check{Name: c.Name, Passed: c.Passed, Detail: r.plain(strings.TrimSpace(detail + "\n" + c.Output))})
	}
	for _, finding := range found.Weakened {
		v.Weakened = append(v.Weakened, r.plain(finding.String()))
	}
	v.tested = found.Tested
	return nil
}

// gate returns the gate's refusal of some files, and records it.
func (r *run) gate(files []governance.FileChange) error {
	t, _ := r.claim.Task()
	v, err := r.Repo.Decide(governance.Change{Cause: cause(t), Files: files, Within: t.Scope})
	if err != nil || v.Refusal == nil {
		return err
	}
	return r.Repo.Refuse(context.Background(), cause(t), v.Refusal)
}

// save commits the worktree's files, and stores what they change. A flaw is
// something in them that could never land.
func (r *run) save(ctx context.Context) (files []governance.FileChange, flaw, err error) {
	t, _ := r.claim.Task()
	commit, flaw := r.tree.Save(ctx, r.base, fmt.Sprintf("%s\n\nIntent: %s\nTask: %s\nAgent: %s", line(t.Goal), t.Intent, t.ID, t.Chosen))
	if flaw != nil {
		return nil, flaw, ctx.Err()
	}
	changes, flaw := worktree.Changes(ctx, r.Repo.Git, r.base, commit)
	if _, refused := errors.AsType[*fault.Error](flaw); flaw != nil && !refused {
		return nil, nil, flaw
	}
	files = fileChanges(changes)
	// The commit is stored first, so that a policy that cannot be read does not cost it.
	_, err = r.claim.Update(func(t *task.Task) error {
		result := resultOf(changes)
		if t.Result != nil {
			result.Summary, result.ExitCode = t.Result.Summary, t.Result.ExitCode
		}
		if t.Commit, t.Result = commit, result; commit == r.base {
			t.Commit = ""
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	p, err := r.Repo.Policy()
	if err != nil {
		return nil, nil, err
	}
	return files, flaw, r.claim.SaveText(task.Diff, words.Clip(governance.Diff(p, files), maxDiff))
}

// fileChanges also pairs a deleted file with a new one of the same content, so
// that its lines keep their history.
func fileChanges(changes []worktree.FileDiff) []governance.FileChange {
	gone := map[string]string{}
	for _, c := range changes {
		if c.After == nil && len(c.Before.Data) > 0 {
			gone[c.Before.Hash()] = c.Path
		}
	}
	files := make([]governance.FileChange, len(changes))
	for i, c := range changes {
		if files[i] = (governance.FileChange{Path: c.Path, Before: c.Before, After: c.After}); c.Before == nil {
			files[i].From = gone[c.After.Hash()]
			delete(gone, c.After.Hash())
		}
	}
	return files
}

func resultOf(changes []worktree.FileDiff) *task.Result {
	result := &task.Result{FilesCreated: []string{}, FilesModified: []string{}, FilesDeleted: []string{}}
	for _, c := range changes {
		list := &result.FilesModified
		if c.Before == nil {
			list = &result.FilesCreated
		} else if c.After == nil {
			list = &result.FilesDeleted
		}
		*list = append(*list, c.Path)
	}
	return result
}
