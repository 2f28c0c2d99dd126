package change

import (
	"context"
	"log/slog"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/trace"
)

// recordedRefusals are the refusals worth a record: they show what an agent tried to
// do, where the others only show a mistake in its arguments.
var recordedRefusals = []fault.Code{
	fault.IntentRequired, fault.ScopeViolation, fault.ProtectedPath, fault.OutsideWorkspace,
	fault.StaleFile, fault.PhaseViolation, fault.BudgetExceeded, fault.Config, fault.Forbidden,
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
