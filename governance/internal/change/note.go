package change

import (
	"context"
	"maps"

	"remit/governance/internal/gate"
	"remit/trace"
)

// Note is a record of something other than a change.
type Note struct {
	gate.Cause
	Event   trace.Event
	Action  string // tells records of one event apart
	Shared  bool   // also written to the committed files under trace/
	Payload gate.Payload
}

// Note records something durably, and returns the record's id. Where remit is
// not set up there is no ledger, and it does nothing.
func (s *Store) Note(ctx context.Context, n Note) (id string, err error) {
	if !s.Governed() {
		return "", nil
	}
	record, err := s.NewRecord(n)
	if err != nil {
		return "", err
	}
	// What has happened is recorded even if the caller has stopped waiting.
	err = s.Locked(context.WithoutCancel(ctx), func(w *trace.Writer) error {
		if err := w.Append(record); err != nil {
			return err
		}
		return w.Sync()
	})
	return record.ID, err
}

// Append adds a note while the lock is held. The caller syncs.
func (s *Store) Append(w *trace.Writer, n Note) error {
	record, err := s.NewRecord(n)
	if err != nil {
		return err
	}
	return w.Append(record)
}

// NewRecord turns a note into a record, with secrets and local paths masked. It does
// not append the record.
func (s *Store) NewRecord(n Note) (record *trace.Record, err error) {
	payload := gate.Payload{}
	maps.Copy(payload, n.Payload)
	if n.Action != "" {
		payload["action"] = n.Action
	}
	record = emptyRecord(n.Cause, n.Event)
	record.Metadata.Shared, record.Metadata.Model = n.Shared, n.Actor.Model
	record.Payload, err = s.scrub(payload)
	return record, err
}

func emptyRecord(c gate.Cause, event trace.Event) *trace.Record {
	return &trace.Record{
		Event: event, IntentID: c.Intent, ToolName: c.Tool, TaskID: c.Actor.Task, ToolCallID: c.Actor.Call,
		Metadata: trace.Metadata{Client: c.Actor.Client, Agent: c.Actor.Agent},
	}
}

// UseOf returns the shared record that says that a grant was used. The approval's own
// records stay local, so that approving a command changes no committed file.
func UseOf(g gate.Grant, cause gate.Cause) Note {
	return Note{Cause: cause, Event: trace.Approval, Action: "used", Shared: true,
		Payload: gate.Payload{"approval_id": g.ID, "title": g.Title, "by": g.By, "via": g.Via}}
}
