package governance

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"

	"remit/internal/fault"
	"remit/internal/text/mask"
	"remit/trace"
)

// Note is a record of something other than a change.
type Note struct {
	Cause
	Event   trace.Event
	Action  string // tells records of one event apart
	Shared  bool   // the team needs it, so it goes under trace/ too, and dirties the tree
	Payload Payload
}

// Note records something durably, and returns the record's id. Where remit is
// not set up there is no ledger, and it does nothing.
func (r *Repo) Note(ctx context.Context, n Note) (id string, err error) {
	if !r.Governed() {
		return "", nil
	}
	record, err := r.recordOf(n)
	if err != nil {
		return "", err
	}
	// What has happened is recorded even if the caller has stopped waiting.
	err = r.Locked(context.WithoutCancel(ctx), func(w *trace.Writer) error {
		if err := w.Append(record); err != nil {
			return err
		}
		return w.Sync()
	})
	return record.ID, err
}

// recordedRefusals are those that say something about what an agent tried, and
// not just that it mistyped.
var recordedRefusals = []fault.Code{
	fault.IntentRequired, fault.ScopeViolation, fault.ProtectedPath, fault.OutsideWorkspace,
	fault.StaleFile, fault.PhaseViolation, fault.Config, fault.Forbidden,
}

// Refuse records a refusal, and returns it.
func (r *Repo) Refuse(ctx context.Context, cause Cause, err error) error {
	if refusal := fault.From(err); slices.Contains(recordedRefusals, refusal.Code) {
		if _, err := r.Note(ctx, Denial(cause, "refused", refusal)); err != nil {
			slog.Warn("a refusal could not be recorded", "error", err)
		}
	}
	return err
}

// Denial returns the record of a refusal. Its action says what became of the
// change: "refused", "observed" in observe mode, or "violation" if it was too late.
func Denial(cause Cause, action string, refusal *fault.Error) Note {
	payload := Payload{"code": refusal.Code, "message": refusal.Message}
	if paths, ok := refusal.Details["paths"]; ok {
		payload["paths"] = paths
	} else if path, ok := refusal.Details["path"].(string); ok {
		payload["paths"] = []string{path}
	}
	return Note{Cause: cause, Event: trace.Denied, Action: action, Payload: payload}
}

// append adds a note while the lock is held. The caller syncs.
func (r *Repo) append(w *trace.Writer, n Note) error {
	record, err := r.recordOf(n)
	if err != nil {
		return err
	}
	return w.Append(record)
}

func (r *Repo) recordOf(n Note) (record *trace.Record, err error) {
	payload := Payload{}
	maps.Copy(payload, n.Payload)
	if n.Action != "" {
		payload["action"] = n.Action
	}
	record = newRecord(n.Cause, n.Event)
	record.Metadata.Shared, record.Metadata.Model = n.Shared, n.Actor.Model
	record.Payload, err = r.scrub(payload)
	return record, err
}

func newRecord(c Cause, event trace.Event) *trace.Record {
	return &trace.Record{
		Event: event, IntentID: c.Intent, ToolName: c.Tool, TaskID: c.Actor.Task, ToolCallID: c.Actor.Call,
		Metadata: trace.Metadata{Client: c.Actor.Client, Agent: c.Actor.Agent},
	}
}

// scrub encodes a payload with every string in it masked.
func (r *Repo) scrub(payload Payload) (json.RawMessage, error) {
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
	err = encoder.Encode(r.masked(tree))
	return bytes.TrimSpace(out.Bytes()), err
}

func (r *Repo) masked(value any) any {
	switch value := value.(type) {
	case string:
		return mask.Paths(mask.Secrets(value), r.Root)
	case []any:
		for i, item := range value {
			value[i] = r.masked(item)
		}
	case map[string]any:
		for key, member := range value {
			// A receipt is held against the files by its scope, so that must stay as
			// written, as it does in the record of every change.
			if key != "scope" {
				value[key] = r.masked(member)
			}
		}
	}
	return value
}
