package completion

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/proof/receipt"
	"remit/internal/workspace/state"
)

// approvedText is a workflow's document, as a person approved it.
type approvedText struct {
	Intent   string    `json:"intent"`
	Path     string    `json:"path"`
	Text     string    `json:"text"`
	By       string    `json:"by"`
	Approval string    `json:"approval_id"`
	Time     time.Time `json:"time"`
}

func (s *Service) documents() state.Table[approvedText] {
	return state.Of[approvedText](s.store.StateDir, "documents")
}

// approvedDocument returns the approval of a workflow's document, or nil if there is
// none or the document has changed since.
func (s *Service) approvedDocument(id string, ph *gate.Phase) (*approvedText, error) {
	if ph == nil || ph.Document == "" {
		return nil, nil
	}
	approved, found, err := s.documents().Get(id)
	if !found {
		return nil, err
	}
	content, err := s.store.Read(ph.Document)
	if content == nil || string(content.Data) != approved.Text {
		return nil, err
	}
	return &approved, nil
}

// approvePhase has a person approve the workflow's document or, if it has
// none, the work so far.
func (s *Service) approvePhase(ctx context.Context, cause gate.Cause, x *examiner, ph *gate.Phase) error {
	approved, err := s.approvedDocument(cause.Intent, ph)
	if err != nil {
		return err
	}
	if approved != nil {
		x.note(receipt.Check{Name: "approval", Passed: true, Summary: "approved by " + approved.By})
		return nil
	}
	want := approval.Request{Cause: cause, Reasons: []string{fmt.Sprintf("phase %s of %s ends with a person's approval", ph.Name, ph.Workflow)}}
	if ph.Document == "" {
		detail, err := x.signOffDetail(ctx, "", nil)
		if err != nil {
			return err
		}
		want.Title = fmt.Sprintf("end phase %s of %s", ph.Name, cause.Intent)
		want.Detail = detail
		want.Key = ph.Name + string(x.now)
	} else {
		content, err := s.store.Read(ph.Document)
		if err != nil {
			return err
		} else if content == nil {
			x.note(receipt.Check{Name: "approval", Summary: ph.Document + " does not exist"})
			return nil
		}
		want.Title = "approve " + ph.Document
		want.Detail = string(content.Data)
		want.Key = content.Hash()
	}
	grant, err := s.approvals.Require(ctx, want)
	if err != nil {
		return err
	}
	x.note(receipt.Check{Name: "approval", Passed: true, Summary: "approved by " + grant.By})
	if _, err := s.store.Note(ctx, change.UseOf(grant, cause)); err != nil || ph.Document == "" {
		return err
	}
	return s.documents().Put(cause.Intent, approvedText{cause.Intent, ph.Document, want.Detail, grant.By, grant.ID, time.Now().UTC()})
}

// CurrentSpec returns the specification that a person approved last. Until
// there is one it returns a draft, which is marked as such.
func (s *Service) CurrentSpec() (string, error) {
	all, err := s.documents().All()
	if err != nil {
		return "", err
	} else if len(all) > 0 {
		return slices.MaxFunc(all, func(a, b approvedText) int { return a.Time.Compare(b.Time) }).Text, nil
	}
	p, err := s.store.Policy()
	if err != nil {
		return "", err
	}
	for _, in := range slices.Backward(p.Intents.Intents) {
		// An error is ignored, so that one broken workflow does not hide another intent's
		// draft.
		if text, _ := s.draft(p, in.ID); text != "" {
			return text, nil
		}
	}
	return "No specification has been written yet. An intent with `workflow: spec` leads to one.\n", nil
}

// draft returns an intent's document as it is in the working tree, or "".
func (s *Service) draft(p *gate.Policy, id string) (string, error) {
	ph, err := s.Phase(p.Intents.Find(id))
	if ph == nil || ph.Document == "" {
		return "", err
	}
	content, err := s.store.Read(ph.Document)
	if content == nil || p.Secret(ph.Document) {
		return "", err
	}
	return fmt.Sprintf("> This is %s as it stands. No person has approved it in this checkout.\n\n%s", ph.Document, content.Data), nil
}
