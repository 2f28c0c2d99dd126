package enforce

import (
	"context"
	"fmt"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/oracle"
	"remit/internal/text/words"
)

// maxIntroduced is how many violations a change's outcome lists.
const maxIntroduced = 20

// afterChange tells the monitor of a change that is on disk, and adds to its
// outcome the contract violations that it introduced.
func (s *Service) afterChange(ctx context.Context, c gate.Change, out *Outcome) *Outcome {
	for _, f := range c.Files {
		s.monitors.Of(c.Intent).Edited(f.Path, f.Before.Bytes(), f.After.Bytes())
	}
	out.Violations = []oracle.Violation{}
	res, err := s.contracts.Introduced(ctx, c.Files)
	if err != nil {
		out.Warnings = append(out.Warnings, "The change was made, but the contracts could not be checked: "+fault.From(err).Message)
	}
	if res == nil {
		return out
	}
	out.Violations = res.Violations[:min(len(res.Violations), maxIntroduced)]
	if more := len(res.Violations) - maxIntroduced; more > 0 {
		out.Warnings = append(out.Warnings, fmt.Sprintf("It brought %s more; conformance_check lists them.", words.Count(more, "violation")))
	}
	for _, skip := range res.Skipped[:min(len(res.Skipped), maxIntroduced)] {
		out.Warnings = append(out.Warnings, skip.String())
	}
	return out
}
