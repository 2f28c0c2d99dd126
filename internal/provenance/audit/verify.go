package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/git/worktree"
	"remit/internal/proof/receipt"
	"remit/internal/proof/weakening"
	"remit/internal/spec/config"
	"remit/internal/spec/contract"
	"remit/internal/spec/intent"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

// Examination asks for the checks of completion to be run on a range's end.
type Examination struct {
	Rules      string // a folder with the base's config, contracts and baseline, and with Intent
	Intent     string // the id of an intent that owns every file, and has the criteria to check
	Root       string // a working tree that holds Head
	Base, Head string // commits
}

// Verification is the outcome of running the checks again.
type Verification struct {
	Rules    string              `json:"rules"`   // the commit whose config and contracts applied
	InCopy   bool                `json:"in_copy"` // The checkout held other files than the range's end.
	Checks   []receipt.Check     `json:"checks"`
	Weakened []weakening.Finding `json:"weakened,omitempty"`
}

// verifyIntent is the id of the intent under which the checks run.
const verifyIntent = "audit"

// verify runs the checks on the range's end. They are those of the base's newest commit,
// so a branch cannot avoid a rule by starting from before it.
func (a *auditor) verify(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "remit-verify-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	a.Verified = &Verification{Rules: cmp.Or(a.baseTip, a.base), Checks: []receipt.Check{}}
	e := Examination{Rules: filepath.Join(scratch, "rules", filepath.Base(a.git.Repo.Root)), Intent: verifyIntent, Root: a.git.Repo.Root, Base: a.base, Head: a.head}
	settings, hasChecks, err := a.exportRules(ctx, e.Rules)
	if err != nil {
		return fault.From(err).Then("That is the file in %.12s, whose rules apply to --verify. Fix it on the base first.", a.Verified.Rules)
	}
	if !hasChecks {
		a.fail(Problem{Kind: NotVerified, Path: config.File, Message: "has no verify command on the base, which has no contract either, so nothing could be checked"})
		return nil
	}
	if a.options.Range == "" {
		e.Head, err = worktree.Snapshot(ctx, a.git.Repo)
	} else {
		a.Verified.InCopy, err = a.checkoutDiffers(ctx)
	}
	if err != nil {
		return err
	}
	if a.Verified.InCopy {
		copied := worktree.At(a.git.Repo, filepath.Join(scratch, filepath.Base(scratch)))
		defer func() { _ = copied.Remove() }() // Git prunes a worktree whose folder is gone.
		dependencies, err := worktree.Ignored(ctx, a.git.Repo, settings.Tasks.Share)
		if err = cmp.Or(err, copied.Add(ctx, e.Head)); err != nil {
			return err
		}
		if err := copied.Share(dependencies); err != nil {
			return err
		}
		e.Root = copied.Dir
	}
	checks, weakened, err := a.options.Examine(ctx, e)
	if err != nil {
		return err
	}
	a.Verified.Checks, a.Verified.Weakened = append(a.Verified.Checks, checks...), weakened
	a.reportChecks()
	a.reportWeakened()
	return nil
}

// checkoutDiffers reports whether the working tree differs from the range's end in any
// file but remit's own.
func (a *auditor) checkoutDiffers(ctx context.Context) (bool, error) {
	present, err := a.treeOfIndex(ctx, true)
	if err != nil {
		return false, err
	}
	differences, err := a.git.Diff(ctx, a.head, present)
	return slices.ContainsFunc(differences, func(d git.Difference) bool { return !workspace.IsOwn(d.Path) }), err
}

// exportRules writes the base's rules into a folder, with one intent for the whole range.
// It reports whether they have any check of their own.
func (a *auditor) exportRules(ctx context.Context, dir string) (settings *config.Config, hasChecks bool, err error) {
	entries, err := a.git.List(ctx, a.Verified.Rules)
	if err != nil {
		return nil, false, err
	}
	files := map[string][]byte{}
	for _, e := range entries {
		isRule := e.Path == config.File || e.Path == workspace.Orchestration || e.Path == contract.Dir || e.Path == contract.ExemptionDir ||
			strings.HasPrefix(e.Path, contract.ExemptionDir+"/") || a.policyKind(e.Path) == "contract"
		if !isRule || !filepath.IsLocal(e.Path) {
			continue
		} else if !e.IsRegular() {
			return nil, false, fault.InFile(e.Path, 0, "is a link or a submodule, so its rules cannot be read from a commit")
		}
		if files[e.Path], err = a.objects.Read(e.ID); err != nil {
			return nil, false, err
		}
	}
	if settings, err = config.Parse(files[config.File]); err != nil {
		return nil, false, err
	}
	criteria, fromBase, err := a.criteria(ctx)
	if err != nil {
		return nil, false, err
	}
	name, data := intent.NewFile(intent.Intent{ID: verifyIntent, Name: a.label, Status: intent.InProgress, OwnedScope: []string{"**"}, Criteria: criteria})
	files[name] = data
	for path, data := range files {
		err = errors.Join(err, atomicfile.Write(filepath.Join(dir, path), data, 0o600))
	}
	sources, readErr := contract.Read(dir)
	if err = cmp.Or(err, readErr); err != nil {
		return nil, false, err
	}
	if _, err := contract.Parse(sources); err != nil {
		return nil, false, err
	}
	return settings, len(settings.Verify.All()) > 0 || len(sources) > 0 || fromBase, nil
}

// criteria returns the acceptance criteria with a command, of each intent that the range
// completes. The range can add to those that the base declares, but cannot remove one.
func (a *auditor) criteria(ctx context.Context) (all []intent.Criterion, fromBase bool, err error) {
	files, err := a.intentFiles(ctx, a.Verified.Rules)
	if err != nil {
		return nil, false, err
	}
	declared, err := intent.ParseFiles(files)
	if err != nil { // A range that fixes a broken file must be able to pass.
		declared = a.before
	}
	for _, set := range []*intent.Set{declared, a.after} {
		for _, w := range a.Intents {
			in, now := set.Find(w.ID), a.after.Find(w.ID)
			if unfinished := now != nil && now.Status != intent.Completed && w.Receipt == nil; in == nil || unfinished {
				continue
			}
			for _, c := range in.Criteria {
				if c.Run != "" && !slices.ContainsFunc(all, func(other intent.Criterion) bool { return other.Run == c.Run }) {
					all = append(all, c)
					fromBase = fromBase || set == declared
				}
			}
		}
	}
	return all, fromBase, nil
}

func (a *auditor) reportChecks() {
	const shownLines = 10
	for _, c := range a.Verified.Checks {
		if c.Passed {
			continue
		}
		for _, f := range c.Failures {
			detail := receipt.Failure{Test: f.Test, Message: f.Message}.String()
			a.fail(Problem{Kind: CheckFailed, Check: c.Name, Path: f.File, Line: f.Line, Message: "fails a check", Detail: detail})
		}
		if len(c.Failures) == 0 {
			output := strings.Split(c.Output, "\n")
			detail := strings.Join(append([]string{c.Summary}, output[max(0, len(output)-shownLines):]...), "\n")
			a.fail(Problem{Kind: CheckFailed, Check: c.Name, Command: c.Command, Message: "did not pass", Detail: strings.TrimSpace(detail)})
		}
	}
}

// reportWeakened fails on weakened tests. A sign-off in a receipt is only mentioned,
// since whoever can push the branch can also write that.
func (a *auditor) reportWeakened() {
	for _, f := range a.Verified.Weakened {
		detail := f.What
		for _, record := range a.newRecords {
			rec, _ := receipt.From(record) // checkReceipts has reported any error.
			same := func(other weakening.Finding) bool { return other.Kind == f.Kind && other.File == f.File }
			if rec != nil && rec.SignOff != nil && slices.ContainsFunc(rec.Weakened, same) {
				detail = fmt.Sprintf("%s\nthe branch's records say that %s accepted this", f.What, rec.SignOff.By)
			}
		}
		if a.options.AcceptWeakened {
			a.notice("weakened", "weakens the checks, which this audit was told to accept", cmp.Or(f.File, a.label), strings.Split(detail, "\n")...)
		} else {
			a.fail(Problem{Kind: WeakenedTests, Check: string(f.Kind), Path: f.File, Line: f.Line, Message: "weakens the checks", Detail: detail})
		}
	}
}
