package change

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"

	"remit/governance/internal/gate"

	"remit/internal/fault"
	"remit/internal/text/mask"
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

// recordedRefusals are the refusals worth a record: they show what an agent tried to
// do, where the others only show a mistake in its arguments.
var recordedRefusals = []fault.Code{
	fault.IntentRequired, fault.ScopeViolation, fault.ProtectedPath, fault.OutsideWorkspace,
	fault.StaleFile, fault.PhaseViolation, fault.Config, fault.Forbidden,
}

// Refuse records a refusal, and returns it.
func (s *Store) Refuse(ctx context.Context, cause gate.Cause, err error) error {
	if refusal := fault.From(err); slices.Contains(recordedRefusals, refusal.Code) {
		if _, err := s.Note(ctx, Denial(cause, "refused", refusal)); err != nil {
			slog.Warn("a refusal could not be recorded", "error", err)
		}
	}
	return err
}

// Denial returns the record of a refusal. Its action says what became of the change:
// "refused", "observed" in observe mode, or "violation" for a standing violation.
func Denial(cause gate.Cause, action string, refusal *fault.Error) Note {
	payload := gate.Payload{"code": refusal.Code, "message": refusal.Message}
	if paths, ok := refusal.Details["paths"]; ok {
		payload["paths"] = paths
	} else if path, ok := refusal.Details["path"].(string); ok {
		payload["paths"] = []string{path}
	}
	return Note{Cause: cause, Event: trace.Denied, Action: action, Payload: payload}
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

// scrub encodes a payload with every string in it masked.
func (s *Store) scrub(payload gate.Payload) (json.RawMessage, error) {
	if len(payload) == 0 {
		return nil, nil
	}
	encoded, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(s.masked(tree))
	return bytes.TrimSpace(out.Bytes()), err
}

func (s *Store) masked(value any) any {
	switch value := value.(type) {
	case string:
		return mask.Paths(mask.Secrets(value), s.Root)
	case []any:
		for i, item := range value {
			value[i] = s.masked(item)
		}
	case map[string]any:
		for key, member := range value {
			// A receipt's scope decides which files it covers, so masking must not alter it.
			// The record of a change keeps its scope unmasked too.
			if key != "scope" {
				value[key] = s.masked(member)
			}
		}
	}
	return value
}

// UseOf returns the shared record that says that a grant was used. The approval's own
// records stay local, so that approving a command changes no committed file.
func UseOf(g gate.Grant, cause gate.Cause) Note {
	return Note{Cause: cause, Event: trace.Approval, Action: "used", Shared: true,
		Payload: gate.Payload{"approval_id": g.ID, "title": g.Title, "by": g.By, "via": g.Via}}
}
