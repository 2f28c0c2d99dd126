package completion

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/command/transact"
	"remit/internal/git/snapshot"
	"remit/internal/proof/receipt"
	"remit/internal/proof/testrun"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
	"remit/internal/text/words"
)

// examiner runs checks on one working tree: the checkout, or a task's.
type examiner struct {
	Examination
	s      *Service
	policy *gate.Policy
	in     *intent.Intent
	site   transact.Site
	store  *snapshot.Store
	base   snapshot.Point // the intent's start, plus what others have committed since
	now    snapshot.Tree
	// ignored holds the git-ignored files that the intent wrote, which no snapshot
	// includes.
	ignored map[string][]byte

	measuring *measuring // nil unless the checks of completion are gathering evidence
	early     *earlyStart

	began time.Time // when the work started
	// mayAsk is set if the caller will put tests that failed before the intent to a person.
	mayAsk bool

	changed          []string                  // the files that differ from base; set by run
	changedMeanwhile []string                  // the files that were seen to differ from now
	copy             *transact.Site            // where commands run instead of site, if set
	unsandboxed      bool                      // a command ran without the sandbox
	ran              map[string][]string       // the tests that each command ran
	runs             map[string]testrun.Report // the results of each test command
	took             map[string]time.Duration
}

// examiner prepares to examine the checkout as it is now.
func (s *Service) examiner(ctx context.Context, p *gate.Policy, in *intent.Intent) (x *examiner, err error) {
	x = &examiner{s: s, policy: p, in: in, site: s.store.Site(p), store: snapshot.Open(s.store.Workspace)}
	start, err := s.intents.StartPoint(ctx, x.store, in.ID)
	if err != nil {
		return nil, err
	}
	if kept, err := s.intents.Start(in.ID); err != nil {
		return nil, err
	} else if kept != nil {
		x.began = kept.Time
	}
	if x.base, err = x.withOthers(ctx, start); err != nil {
		return nil, err
	}
	if x.now, err = x.store.Take(ctx); err != nil {
		return nil, err
	}
	if in.Standing {
		if x.base.Tree, err = x.standingStart(ctx); err != nil {
			return nil, err
		}
	}
	x.ignored, err = x.ignoredWrites(ctx)
	return x, err
}

// Examine runs an intent's checks in another working tree of the repository, at root.
// The work there started from revision and ended in commit. The checks are those of
// the intent's phase if it has one, and otherwise those of completion. Nothing is
// recorded, and nobody is asked.
func (s *Service) Examine(ctx context.Context, id, root, revision, commit string) (*Examination, error) {
	p, in, err := s.store.OpenIntent(id)
	if err != nil {
		return nil, err
	}
	ph, err := s.Phase(in)
	if err != nil {
		return nil, err
	}
	x := &examiner{s: s, policy: p, in: in, base: snapshot.Point{Revision: revision}}
	if x.site, err = s.store.Site(p).At(root); err != nil {
		return nil, err
	}
	if link, err := os.Stat(filepath.Join(root, ".git")); err == nil { // git writes this file when it adds the worktree
		x.began = link.ModTime()
	}
	tree := *x.site.Workspace
	if tree.StateDir, err = os.MkdirTemp("", "remit-examine-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(tree.StateDir)
	x.store = snapshot.Open(&tree)
	if x.base.Tree, err = x.store.OfCommit(ctx, revision); err != nil {
		return nil, err
	}
	if x.now, err = x.store.OfCommit(ctx, commit); err != nil {
		return nil, err
	}
	plan := completionPlan(nil)
	if ph != nil {
		plan = ph.Rules
	}
	if err := x.run(ctx, plan, ph); err != nil {
		return nil, err
	}
	return &x.Examination, x.findWeakened(ctx, plan, snapshot.Point{})
}

// completionPlan returns the checks that complete an intent: the usual ones,
// and what the last phase of its workflow adds.
func completionPlan(ph *gate.Phase) *workflow.Phase {
	plan := &workflow.Phase{Checks: []workflow.Check{workflow.Build, workflow.Test, workflow.Lint, workflow.Contracts, workflow.Criteria}}
	if ph != nil {
		last := ph.Flow.Phases[len(ph.Flow.Phases)-1]
		plan.Run, plan.Sections = last.Run, last.Sections
		if slices.Contains(last.Checks, workflow.Settled) {
			plan.Checks = append(plan.Checks, workflow.Settled)
		}
	}
	return plan
}

// runPlan runs every check of a plan except a person's approval. Checks that the project
// has not set up are skipped, but a phase that needs the tests fails if there is no
// test command.
func (x *examiner) runPlan(ctx context.Context, plan *workflow.Phase, ph *gate.Phase) (err error) {
	verify := x.policy.Config.Verify
	for _, check := range plan.Checks {
		switch check {
		case workflow.Build:
			for name, line := range x.applicable("build", verify.Build) {
				if err := x.command(ctx, name, line); err != nil {
					return err
				}
				if last := &x.Checks[len(x.Checks)-1]; !last.Passed {
					last.Summary += "; the other checks wait for the build"
					return nil
				}
			}
		case workflow.Test, workflow.TestFails, workflow.NewTestFails:
			if len(verify.Test) > 0 || plan.Name != "" {
				err = x.tests(ctx, check)
			}
		case workflow.Lint:
			for name, line := range x.applicable("lint", verify.Lint) {
				err = errors.Join(err, x.command(ctx, name, line))
			}
		case workflow.Contracts:
			err = x.contracts(ctx)
		case workflow.Criteria:
			for _, c := range x.in.Criteria {
				err = errors.Join(err, x.command(ctx, "criterion "+quote(c.Text), c.Run))
			}
		}
		if err != nil {
			return err
		}
	}
	for _, line := range plan.Run {
		if err := x.command(ctx, "run "+quote(line), line); err != nil {
			return err
		}
	}
	if settled := slices.Contains(plan.Checks, workflow.Settled); settled || len(plan.Sections) > 0 {
		return x.document(ph.Document, plan.Sections, settled)
	}
	return nil
}

func quote(text string) string { return `"` + words.Line(text, 80) + `"` }

// These limits on what checks show keep a tool's result within its size limit.
const (
	maxFailures    = 10
	maxOutputBytes = 2000
	maxDetailBytes = 12000
)

// add is like note, for a check that tests the work itself.
func (x *examiner) add(c receipt.Check) {
	x.Tested = true
	x.note(c)
}

// note appends a check's result, shortened to fit the limits.
func (x *examiner) note(c receipt.Check) {
	room := maxDetailBytes - len(x.String())
	shown := 0
	for shown < min(len(c.Failures), maxFailures) && (room > 0 || shown == 0) {
		if room <= 0 {
			c.Failures[0].Message = words.Line(c.Failures[0].Message, 120)
		}
		room -= len(c.Failures[shown].String())
		shown++
	}
	if shown < len(c.Failures) {
		c.Summary += fmt.Sprintf(" (the first %d of %d are listed)", shown, len(c.Failures))
		c.Failures = c.Failures[:shown]
	}
	if room <= 0 {
		c.Output = ""
	}
	x.Checks = append(x.Checks, c)
}

// contracts checks that the work has added no contract violation.
func (x *examiner) contracts(ctx context.Context) error {
	result, err := x.s.contracts.NewViolations(ctx, x.site.Workspace.Root, x.base.Revision)
	if result == nil || err != nil {
		return err
	}
	c := receipt.Check{Name: "contracts", Passed: result.Passed, Summary: strings.TrimPrefix(result.Summary, "Passed: ")}
	for _, message := range result.Faults() {
		c.Failures = append(c.Failures, receipt.Failure{Message: message})
	}
	if len(result.Ran) > 0 {
		x.add(c)
	} else if len(c.Failures) > 0 {
		x.note(c)
	}
	return nil
}

// document checks that a workflow's document has the required sections and, if settled
// is set, no open questions.
func (x *examiner) document(path string, sections []string, settled bool) error {
	content, err := x.site.Workspace.Read(path)
	if err != nil {
		return err
	}
	c := receipt.Check{Name: "document", Summary: path + " has what the phase asks for"}
	for _, heading := range workflow.MissingSections(string(content.Bytes()), sections) {
		c.Failures = append(c.Failures, receipt.Failure{File: path, Message: fmt.Sprintf("needs a heading %q with text beneath", "## "+heading)})
	}
	for _, open := range workflow.OpenQuestions(string(content.Bytes())) {
		if settled {
			c.Failures = append(c.Failures, receipt.Failure{File: path, Line: open.Line, Message: "is not settled: " + words.Line(open.Text, 200)})
		}
	}
	c.Passed = content != nil && len(c.Failures) == 0
	if !c.Passed {
		c.Summary = path + " is not ready"
	}
	x.note(c)
	return nil
}

// scope checks that there is no standing violation.
func (x *examiner) scope() error {
	breaches, err := x.s.violations.Breaches()
	c := receipt.Check{Name: "scope", Passed: len(breaches) == 0, Summary: "no standing violation"}
	for _, b := range breaches {
		c.Summary = "restore these files, or ask a person to run `remit resolve`"
		c.Failures = append(c.Failures, receipt.Failure{File: b.Path, Message: string(b.Code)})
	}
	x.note(c)
	return err
}

// inScope filters paths, in place, to those that the intent owns.
func (x *examiner) inScope(paths []string) []string {
	scope := x.in.Scope()
	return slices.DeleteFunc(paths, func(path string) bool { return !scope.Owns(path) })
}
