package completion

import (
	"cmp"
	"context"
	"slices"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/gate"
	"remit/internal/git/snapshot"
	"remit/internal/proof/evidence"
	"remit/internal/proof/receipt"
	"remit/internal/spec/intent"
	"remit/internal/workspace"
)

// Review is an intent's whole change, with what is known about it.
type Review struct {
	// Diff is what has changed in the intent's scope since it started or, if OfReceipt
	// is set, what its receipt covers.
	Diff      string `json:"diff"`
	OfReceipt bool   `json:"of_receipt,omitempty"`
	// NotKept lists the files of a receipt whose content this checkout lacks.
	NotKept []string `json:"not_kept,omitempty"`
	// Outside lists what else has changed since the start.
	Outside []string `json:"outside,omitempty"`
	// Digest identifies the content of the files in scope, as in a receipt.
	Digest string `json:"digest"`

	// Last is what the checks last found. Its lines are those of Diff only if Current is set.
	Last    *Examination `json:"last,omitempty"`
	Current bool         `json:"current,omitempty"`
	Proof   *Proof       `json:"proof,omitempty"`
	// Marks and Evidence are what the last checks measured, by line and in words, if they are current.
	Marks    map[string]map[int]evidence.Mark `json:"marks,omitempty"`
	Evidence []string                         `json:"evidence,omitempty"`
	SignOff  *OpenSignOff                     `json:"sign_off,omitempty"`
}

// OpenSignOff is a request to complete an intent that waits, or is approved and not yet used.
type OpenSignOff struct {
	ID      string                 `json:"id"`
	Status  approval.RequestStatus `json:"status"`
	Reasons []string               `json:"reasons"`
	// Outdated is set if the files have changed since, so that the request is not about the review's diff.
	Outdated bool `json:"outdated,omitempty"`
}

// Review gathers an intent's change for a person to read. It runs no check, and records nothing.
func (s *Service) Review(ctx context.Context, id string) (*Review, error) {
	ctx, cancel := context.WithCancel(ctx) // ends the readers' git processes
	defer cancel()
	p, in, err := s.declared(id)
	if err != nil {
		return nil, err
	}
	r := new(Review)
	if r.Proof, err = s.Proof(ctx, id); err != nil {
		return nil, err
	}
	hasChange := r.Proof != nil && r.Proof.Change != nil
	if !hasChange || in.Status != intent.Completed {
		if err := s.reviewWork(ctx, p, in, r); err != nil {
			return nil, err
		}
		// A standing intent starts again at each receipt, so until its next change the receipt is all there is to see.
		if !hasChange || !in.Standing || r.Diff != "" {
			r.addEvidence()
			return r, s.addSignOff(id, r)
		}
	}
	s.reviewReceipt(ctx, p, r)
	r.addEvidence()
	return r, nil
}

func (r *Review) addEvidence() {
	if !r.Current || r.Last.Evidence == nil {
		return
	}
	var whole bool
	r.Evidence = r.Last.Evidence.Details()
	if e := r.Last.Evidence; len(e.Mutants) == 0 && e.LinesRun > 0 {
		r.Evidence = append(r.Evidence, "no mutant was tried, so a line that a test runs may still go unchecked")
	}
	if r.Marks, whole = r.Last.Evidence.Marks(); !whole {
		r.Evidence = slices.Insert(r.Evidence, 0, "the change is too large for each line's result to be kept, so some lines have no mark")
	}
}

func (s *Service) addSignOff(id string, r *Review) error {
	q, err := s.lastSignOff(id)
	if q != nil && (q.Status == approval.Waiting || q.Status == approval.Approved && !q.Used) {
		r.SignOff = &OpenSignOff{q.ID, q.Status, q.Reasons, q.Digest != r.Digest}
	}
	return err
}

func (s *Service) reviewWork(ctx context.Context, p *gate.Policy, in *intent.Intent, r *Review) error {
	x, err := s.examiner(ctx, p, in)
	if err != nil {
		return err
	}
	paths, before, after, err := x.between(ctx, x.base.Tree)
	if err != nil {
		return err
	}
	r.Outside = slices.DeleteFunc(slices.Clone(paths), in.Scope().Owns)
	var files []gate.File
	for _, path := range x.inScope(paths) {
		files = append(files, gate.File{Path: path, Before: contentOf(before.File(path)), After: contentOf(after.File(path))})
	}
	r.Diff = change.WholeDiff(p, files)
	listing, listErr := x.store.List(ctx, x.now)
	ph, phaseErr := s.Phase(in)
	pr, progressErr := s.Progress(in.ID)
	if err := cmp.Or(before.Err(), after.Err(), listErr, phaseErr, progressErr); err != nil {
		return err
	}
	r.Digest = receipt.Describe(string(x.now), listing, in.Scope()).Digest
	key, err := x.key(completionPlan(ph))
	r.Last, r.Current = pr.Last, pr.Last != nil && pr.LastKey == key
	return err
}

func (s *Service) reviewReceipt(ctx context.Context, p *gate.Policy, r *Review) {
	rec := r.Proof.Receipt
	objects := snapshot.Open(s.store.Workspace).Objects(ctx)
	defer objects.Close()
	read := func(id string) (*workspace.Content, error) {
		if id == "" {
			return nil, nil
		}
		data, err := objects.Read(id)
		return contentOf(data), err
	}
	var files []gate.File
	for _, f := range rec.Change.Files {
		before, beforeErr := read(f.Before)
		after, afterErr := read(f.After)
		if beforeErr != nil || afterErr != nil {
			r.NotKept = append(r.NotKept, f.Path)
		} else {
			files = append(files, gate.File{Path: f.Path, Before: before, After: after})
		}
	}
	r.Diff, r.OfReceipt, r.Digest, r.Outside = change.WholeDiff(p, files), true, rec.Content.Digest, nil
	r.Last = &Examination{Checks: rec.Checks, Weakened: rec.Weakened, Evidence: rec.Evidence, KnownFailures: rec.KnownFailures, Flaky: rec.Flaky}
	r.Current = true
}

func contentOf(data []byte) *workspace.Content {
	if data == nil {
		return nil
	}
	return &workspace.Content{Data: data}
}
