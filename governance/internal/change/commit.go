package change

import (
	"encoding/json"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/workspace"
	"remit/internal/workspace/journal"
	"remit/trace"
)

// plan is what the journal keeps beside the files, enough to write the change's
// record after a crash.
type plan struct {
	gate.Cause
	Time       time.Time              `json:"time"`
	LedgerSize int64                  `json:"ledger_size"`
	Class      string                 `json:"class,omitempty"`
	Scope      []string               `json:"scope,omitempty"`
	Secret     map[string]bool        `json:"secret,omitempty"`
	Uncertain  workspace.ByPath[bool] `json:"uncertain,omitempty"`
	Grants     []gate.Grant           `json:"grants,omitempty"`
	Waived     []*fault.Error         `json:"waived,omitempty"`
	Payload    json.RawMessage        `json:"payload,omitempty"`
}

// Commit is the one place where a change reaches the files and the ledger. The
// caller holds the lock.
func (s *Store) Commit(w *trace.Writer, permit *gate.Permit) (*trace.Record, error) {
	if !permit.Valid() {
		return nil, errors.New("a change was about to be committed without passing the gate")
	}
	pl, err := s.plan(w, permit)
	if err != nil {
		return nil, err
	}
	note, err := json.Marshal(pl)
	if err != nil {
		return nil, err
	}
	entry := journal.Entry{ID: trace.NewID(), Note: note, Files: permit.Change().Files}
	var record *trace.Record
	var describing errgroup.Group
	// Build the record while the journal waits for the disk.
	describing.Go(func() (err error) {
		defer fault.RecoverPanic(&err)
		record = s.describe(entry, pl)
		return nil
	})
	begin := s.journal.Begin
	if permit.OnDisk() {
		begin = s.journal.Keep
	}
	tx, err := begin(entry)
	describeErr := describing.Wait()
	if err != nil {
		return nil, err
	}
	if describeErr != nil {
		return nil, errors.Join(describeErr, tx.Abort())
	}
	if err = tx.Commit(); err == nil {
		err = s.appendChange(w, pl, record)
	}
	if err != nil {
		if tx.Abort() != nil {
			return nil, fault.New(fault.Internal, "the change could be neither finished nor rolled back: %w", err).
				Then("Fix the cause, such as a lack of disk space. remit then completes and records the change; read the files again.")
		}
		return nil, err
	}
	if err := tx.Finish(w.Sync); err != nil {
		return nil, fault.New(fault.Internal, "the change was made and recorded, but may not be on disk yet: %w", err).
			Then("Check the disk, then read the file again.")
	}
	s.mapChange(w, permit.Policy(), record)
	return record, nil
}

// plan collects from a permit what the change's record will need.
func (s *Store) plan(w *trace.Writer, permit *gate.Permit) (pl plan, err error) {
	p, c := permit.Policy(), permit.Change()
	pl = plan{
		Cause: c.Cause, Time: time.Now(), LedgerSize: w.Size(), Class: c.Class, Uncertain: c.Uncertain,
		Grants: permit.Grants(), Waived: permit.Waived(), Secret: map[string]bool{},
	}
	if in := p.Intents.Find(c.Intent); in != nil {
		pl.Scope = in.Scope()
	}
	for _, f := range c.Files {
		if p.Secret(f.Path) || f.From != "" && p.Secret(f.From) {
			pl.Secret[f.Path] = true
		}
	}
	pl.Payload, err = s.scrub(c.Payload)
	return pl, err
}

// describe builds the ledger record of a journal entry.
func (s *Store) describe(e journal.Entry, pl plan) *trace.Record {
	record := emptyRecord(pl.Cause, trace.WriteEnd)
	record.ID, record.Timestamp, record.Payload = e.ID, pl.Time, pl.Payload
	record.MutationClass = classify(e.Files, pl.Class)
	record.Metadata.Scope, record.Metadata.DeclaredClass = pl.Scope, pl.Class
	for _, grant := range pl.Grants {
		record.Metadata.Approvals = append(record.Metadata.Approvals, grant.ID)
	}
	for _, refusal := range pl.Waived {
		record.Metadata.Observed = append(record.Metadata.Observed, string(refusal.Code))
	}
	moved := gate.Origins(e.Files)
	for _, f := range e.Files {
		edit := trace.Edit{Path: f.Path, From: f.From, Before: f.Before, After: f.After, Secret: pl.Secret[f.Path], Uncertain: pl.Uncertain[f.Path]}
		if f.From != "" {
			edit.Before = moved[f.From]
		}
		record.AddFile(edit, trace.Author{URL: pl.Actor.URL, Model: pl.Actor.Model, Human: pl.Actor.Human})
	}
	return record
}

// appendChange records a change, after the approvals that it rests on and the
// refusals that observe mode waived.
func (s *Store) appendChange(w *trace.Writer, pl plan, record *trace.Record) error {
	for _, grant := range pl.Grants {
		if err := s.Append(w, UseOf(grant, pl.Cause)); err != nil {
			return err
		}
	}
	for _, refusal := range pl.Waived {
		if err := s.Append(w, Denial(pl.Cause, "observed", refusal)); err != nil {
			return err
		}
	}
	return w.Append(record)
}

// resume completes and records the change that a crash interrupted, if any.
func (s *Store) resume(w *trace.Writer) error {
	tx, err := s.journal.Recover()
	if tx == nil {
		return err
	}
	var pl plan
	recorded := false
	if err = json.Unmarshal(tx.Note, &pl); err == nil {
		recorded, err = w.Has(tx.ID, pl.LedgerSize)
	}
	if err == nil && !recorded {
		err = s.appendChange(w, pl, s.describe(tx.Entry, pl))
	}
	if err != nil {
		tx.Leave()
		return err
	}
	s.TouchMap()
	return tx.Finish(w.Sync)
}
