package completion

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/proof/receipt"
	"remit/internal/proof/weakening"
	"remit/internal/spec/workflow"
	"remit/internal/text/words"
)

// signOff asks a person, in one request, to approve everything that no check can
// decide. It adds their approval to the receipt.
func (s *Service) signOff(ctx context.Context, cause gate.Cause, x *examiner, ph *gate.Phase, rec *receipt.Receipt) error {
	var manualCriteria, reasons []string
	for _, c := range x.in.Criteria {
		if c.Run == "" {
			manualCriteria = append(manualCriteria, c.Text)
		}
	}
	if len(x.Weakened) > 0 {
		reasons = append(reasons, "the checks pass, but were weakened: "+words.Line(strings.SplitN(x.Weakened[0].String(), "\n", 2)[0], 200))
	}
	if n := len(x.Weakened) - 1; n > 0 {
		reasons[0] += fmt.Sprintf(", and %d more", n)
	}
	if r := x.Rewritten; r != nil && !r.Cleared {
		reasons = append(reasons, r.Why)
	}
	reasons = append(reasons, x.suiteQuestions()...)
	if e := x.Evidence; e != nil && e.Untested != "" {
		reasons = append(reasons, "the change is not shown to be tested ("+e.Summary()+"), and the agent says: "+e.Untested)
	}
	changed, err := x.store.Changed(ctx, x.base.Tree, x.now)
	if err != nil {
		return err
	}
	if files := x.unchecked(changed); x.Tested && len(files) > 0 {
		reasons = append(reasons, "no command under verify covers "+words.List(files))
	}
	if len(manualCriteria) > 0 {
		reasons = append(reasons, "a person must judge: "+words.Line(strings.Join(manualCriteria, "; "), 400))
	}
	approved, err := s.approvedDocument(x.in.ID, ph)
	if err != nil {
		return err
	}
	unapproved, err := x.changedSinceApproval(ctx, ph)
	if err != nil {
		return err
	}
	switch {
	case len(unapproved) > 0:
		reasons = append(reasons, words.List(unapproved)+" changed after a person approved the work")
	case approved != nil:
		rec.SignOff = &receipt.SignOff{By: approved.By, Approval: approved.Approval}
	case ph != nil && ph.Document != "" && slices.Contains(ph.Rules.Checks, workflow.Approval):
		reasons = append(reasons, ph.Document+" has not been approved as it stands")
	case !x.Tested && len(reasons) == 0:
		reasons = append(reasons, "the intent has nothing that a machine can check")
	}
	if len(reasons) == 0 {
		return nil
	}
	detail, err := x.signOffDetail(ctx, rec.Summary, manualCriteria)
	if err != nil {
		return err
	}
	weakened, _ := json.Marshal(x.Weakened) // plain values cannot fail
	// Use one tool name for every caller, so that a person's own command matches the
	// agent's request.
	cause.Tool = "complete_intent"
	grant, err := s.approvals.Require(ctx, approval.Request{
		Cause: cause, Title: "complete " + x.in.ID, Reasons: reasons, Detail: detail, Replaces: true, Digest: rec.Content.Digest,
		Key: strings.Join(append([]string{rec.Content.Digest, string(weakened)}, slices.Concat(manualCriteria, reasons)...), "\x00"),
	})
	if err != nil {
		return s.signOffRefused(cause, x, ph, err)
	}
	rec.SignOff = &receipt.SignOff{By: grant.By, Approval: grant.ID, Criteria: manualCriteria}
	for _, f := range x.Weakened {
		rec.Weakened = append(rec.Weakened, weakening.Finding{Kind: f.Kind, File: f.File, Line: f.Line, What: f.What})
	}
	_, err = s.store.Note(ctx, change.UseOf(grant, cause))
	return cmp.Or(err, x.acceptFailures(grant.By))
}

// signOffRefused saves why there is no sign-off, and returns the error for the agent.
// After a rejection, the intent falls back to the phase in which it can be fixed.
func (s *Service) signOffRefused(cause gate.Cause, x *examiner, ph *gate.Phase, err error) error {
	waiting := fault.Is(err, fault.ApprovalRequired)
	refusal := fault.From(err)
	if len(x.Weakened) > 0 {
		refusal = refusal.With("weakened", x.Weakened[:min(len(x.Weakened), 2*maxFailures)])
	}
	if len(x.Unaccepted) > 0 {
		refusal = refusal.With("known_failures", x.KnownFailures).With("checks", x.Checks)
	}
	if fault.Is(err, fault.Rejected) {
		// An error here is dropped, so that the agent still hears of the rejection.
		if next, _ := s.fallBack(cause, x, ph); next != "" {
			refusal = refusal.Then("%s%s", next, refusal.Next)
		}
	}
	rejection, _ := s.rejectionOf(x.in.ID, Progress{Awaiting: true}) // the refusal has the reason too
	saveErr := s.Advance(x.in.ID, func(pr *Progress) {
		pr.Awaiting, pr.Rejection = waiting, rejection
		if !waiting {
			pr.Log(refusal.Message)
		}
	})
	return cmp.Or(saveErr, error(refusal))
}

// changedSinceApproval returns the files in scope that have changed since a
// person ended the last phase by approving the work itself.
func (x *examiner) changedSinceApproval(ctx context.Context, ph *gate.Phase) ([]string, error) {
	if ph == nil || ph.Document != "" || !slices.Contains(ph.Rules.Checks, workflow.Approval) {
		return nil, nil
	}
	pr, err := x.s.Progress(x.in.ID)
	if err != nil {
		return nil, err
	}
	approved, err := x.withOthers(ctx, pr.Entered)
	if err != nil {
		return nil, err
	}
	paths, err := x.store.Changed(ctx, approved.Tree, x.now)
	return x.inScope(paths), err
}

// signOffDetail lays out what a person needs in order to sign off.
func (x *examiner) signOffDetail(ctx context.Context, summary string, manualCriteria []string) (string, error) {
	var out strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&out, "%s\n  %s\n\n", title, strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n  "))
		}
	}
	var weakened []string
	for _, f := range x.Weakened {
		weakened = append(weakened, f.String())
	}
	section("Weakened", strings.Join(weakened, "\n"))
	section("Criteria for you to judge", strings.Join(manualCriteria, "\n"))
	section("Checks", x.String())
	if x.Evidence != nil {
		section("Evidence", strings.Join(x.Evidence.Details(), "\n"))
	}
	section("The agent says (unchecked)", summary)
	paths, before, after, err := x.between(ctx, x.base.Tree)
	if err != nil {
		return "", err
	}
	scope := x.in.Scope()
	section("Changed outside its scope, and not covered by this approval", words.List(slices.DeleteFunc(slices.Clone(paths), scope.Owns)))
	paths = x.inScope(paths)
	const shown = 200
	var files []gate.File
	for _, path := range paths[:min(len(paths), shown)] {
		files = append(files, gate.File{Path: path, Before: contentOf(before.File(path)), After: contentOf(after.File(path))})
	}
	fmt.Fprintf(&out, "Changed since the start: %s\n%s", words.Count(len(paths), "file"), change.Diff(x.policy, files))
	return out.String(), cmp.Or(before.Err(), after.Err())
}
