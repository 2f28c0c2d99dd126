package governance

import (
	"context"
	"fmt"
	"slices"
	"time"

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

func (r *Repo) documents() state.Table[approvedText] {
	return state.Of[approvedText](r.StateDir, "documents")
}

// approvedDocument returns the approval of a workflow's document as it now stands, or nil.
func (r *Repo) approvedDocument(id string, ph *Phase) (*approvedText, error) {
	if ph == nil || ph.Document == "" {
		return nil, nil
	}
	approved, found, err := r.documents().Get(id)
	if !found {
		return nil, err
	}
	content, err := r.Read(ph.Document)
	if content == nil || string(content.Data) != approved.Text {
		return nil, err
	}
	return &approved, nil
}

// approvePhase has a person approve the workflow's document or, if it has
// none, the work so far.
func (w *Work) approvePhase(ctx context.Context, x *examiner, ph *Phase) error {
	r := w.Repo
	if approved, err := r.approvedDocument(w.Intent, ph); approved != nil || err != nil {
		if approved != nil {
			x.note(Check{Name: "approval", Passed: true, Summary: "approved by " + approved.By})
		}
		return err
	}
	want := Request{Cause: w.Cause, Reasons: []string{fmt.Sprintf("phase %s of %s ends with a person's approval", ph.Name, ph.Workflow)}}
	if ph.Document == "" {
		detail, err := x.evidence(ctx, "", nil)
		if err != nil {
			return err
		}
		want.Title, want.Detail, want.Key = fmt.Sprintf("end phase %s of %s", ph.Name, w.Intent), detail, ph.Name+string(x.now)
	} else {
		content, err := r.Read(ph.Document)
		if err != nil {
			return err
		} else if content == nil {
			x.note(Check{Name: "approval", Summary: ph.Document + " does not exist"})
			return nil
		}
		want.Title, want.Detail, want.Key = "approve "+ph.Document, string(content.Data), content.Hash()
	}
	grant, err := r.Require(ctx, want)
	if err != nil {
		return err
	}
	x.note(Check{Name: "approval", Passed: true, Summary: "approved by " + grant.By})
	if _, err := r.Note(ctx, UseOf(grant, w.Cause)); err != nil || ph.Document == "" {
		return err
	}
	return r.documents().Put(w.Intent, approvedText{w.Intent, ph.Document, want.Detail, grant.By, grant.ID, time.Now().UTC()})
}

// CurrentSpec returns the specification that a person approved last. Until
// there is one it returns a draft, which is marked as such.
func (r *Repo) CurrentSpec() (string, error) {
	all, err := r.documents().All()
	if err != nil {
		return "", err
	} else if len(all) > 0 {
		return slices.MaxFunc(all, func(a, b approvedText) int { return a.Time.Compare(b.Time) }).Text, nil
	}
	p, err := r.Policy()
	if err != nil {
		return "", err
	}
	for _, in := range slices.Backward(p.Intents.Intents) {
		if text, _ := r.draft(p, in.ID); text != "" { // one intent's broken workflow hides no other's draft
			return text, nil
		}
	}
	return "No specification has been written yet. An intent with `workflow: spec` leads to one.\n", nil
}

// draft returns an intent's document as it is in the working tree, or "".
func (r *Repo) draft(p *Policy, id string) (string, error) {
	ph, err := r.Phase(p.Intents.Find(id))
	if ph == nil || ph.Document == "" {
		return "", err
	}
	content, err := r.Read(ph.Document)
	if content == nil || p.Secret(ph.Document) {
		return "", err
	}
	return fmt.Sprintf("> This is %s as it stands. No person has approved it in this checkout.\n\n%s", ph.Document, content.Data), nil
}
