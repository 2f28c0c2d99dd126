package intents

import (
	"context"
	"slices"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
	"remit/trace"
)

// SetScope gives the cause's intent the globs that a person has chosen, and records that.
// It is refused unless the intent still has the globs that they started from.
func (s *Service) SetScope(ctx context.Context, cause gate.Cause, by string, from, to []string) error {
	to = words.Distinct(to)
	if err := CheckGlobs(to); err != nil {
		return err
	}
	without := func(globs, others []string) []string {
		return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return slices.Contains(others, glob) })
	}
	added, removed := without(to, from), without(from, to)
	return s.store.Locked(ctx, func(w *trace.Writer) error {
		p, err := s.store.ParsedPolicy()
		if err != nil {
			return err
		}
		if in := p.Intents.Find(cause.Intent); in == nil || !slices.Equal(in.OwnedScope, from) {
			return fault.New(fault.StaleFile, "the scope of %.100s has changed since it was shown", cause.Intent).Then("Nothing was changed. Look at it again.")
		} else if len(added)+len(removed) == 0 {
			return nil
		}
		payload := gate.Payload{"paths": to, "added": added, "removed": removed, "by": by}
		return s.editIntent(w, cause, "scope", payload, func(file string, data []byte) (_ []byte, err error) {
			if len(added) > 0 {
				data, err = intent.Widen(file, data, cause.Intent, added)
			}
			if err == nil && len(removed) > 0 {
				data, err = intent.Narrow(file, data, cause.Intent, removed)
			}
			return data, err
		})
	})
}
