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
	"remit/internal/proof/receipt"
	"remit/internal/task"
	"remit/internal/text/words"
)

const maxDiff = 1 << 20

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

// judge looks only at the worktree's files, and not at what the agent said. The
// caller holds r.judging.
func (r *run) judge(ctx context.Context) (v Verdict, err error) {
	if err := ctx.Err(); err != nil {
		return v, err
	}
	files, refusal, err := r.save(ctx)
	if err != nil {
		return v, err
	}
	if refusal == nil && len(files) == 0 {
		refusal = fault.New(fault.Validation, "No file has changed.").Then("Do the work in the files of your working folder.")
	}
	name := "diff"
	if refusal == nil {
		name, refusal = "scope", r.gate(files)
	}
	switch {
	case fault.Is(refusal, fault.IntentRequired), fault.Is(refusal, fault.Config):
		return v, refusal // not for the agent to fix
	case refusal != nil:
		v.Checks = []task.Check{{Name: name, Detail: r.plain(explain(fault.From(refusal)))}}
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
	for _, c := range receipt.Ran(found.Checks) {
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
	r.ignoredSource = found.IgnoredSource
	return nil
}

// gate returns the gate's refusal of some files, and records it.
func (r *run) gate(files []governance.FileChange) error {
	t, _ := r.claim.Task()
	if err := landing(r.Repo, t).Refusal(files); err != nil {
		return r.Repo.Refuse(context.Background(), cause(t), err)
	}
	return nil
}

// save commits the worktree's files, and stores what they change. The refusal
// is of something in them that could never land.
func (r *run) save(ctx context.Context) (files []governance.FileChange, refusal, err error) {
	t, _ := r.claim.Task()
	commit, refusal := r.tree.Save(ctx, r.base, fmt.Sprintf("%s\n\nIntent: %s\nTask: %s\nAgent: %s", line(t.Goal), t.Intent, t.ID, t.Chosen))
	if refusal != nil {
		return nil, refusal, ctx.Err()
	}
	changes, refusal := worktree.Changes(ctx, r.Repo.Git, r.base, commit)
	if _, refused := errors.AsType[*fault.Error](refusal); refusal != nil && !refused {
		return nil, nil, refusal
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
	return files, refusal, r.claim.SaveText(task.Diff, words.Clip(governance.Diff(p, files), maxDiff))
}

func fileChanges(diffs []worktree.FileDiff) []governance.FileChange {
	files := make([]governance.FileChange, len(diffs))
	for i, d := range diffs {
		files[i] = governance.FileChange{Path: d.Path, Before: d.Before, After: d.After}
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
