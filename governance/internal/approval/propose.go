package approval

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remit/governance/internal/gate"
	"remit/governance/internal/intents"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
)

// Propose asks a person for a new intent, and returns it once they have agreed.
func (s *Service) Propose(ctx context.Context, cause gate.Cause, in intent.Intent) (*intent.Intent, error) {
	if err := intents.CheckNew(&in); err != nil {
		return nil, err
	}
	s.intents.AddLockFiles(ctx, &in)
	var detail strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&detail, "%s:\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	var criteria []string
	for _, c := range in.Criteria {
		if c.Run != "" {
			c.Text += "\n    runs: " + c.Run
		}
		criteria = append(criteria, c.Text)
	}
	section("May change", in.OwnedScope)
	section("Constraints", in.Constraints)
	section("Done when", criteria)

	cause.Intent = ""
	grant, err := s.Require(ctx, Request{
		Cause: cause, Title: fmt.Sprintf("new intent %q", in.Name), Detail: detail.String(),
		Reasons: []string{"only a person opens an intent"}, Key: in.Name + "\n" + detail.String(), Propose: &in,
	})
	if err != nil {
		return nil, err
	}
	q, err := s.Request(grant.ID)
	return q.Propose, err
}

// Expand asks a person to widen the intent's scope, and returns the scope once
// they have agreed.
func (s *Service) Expand(ctx context.Context, cause gate.Cause, paths []string, reason string) (intent.Scope, error) {
	p, in, err := s.intents.Open(ctx, cause)
	if err != nil {
		return nil, err
	}
	globs := words.Distinct(paths)
	for i, glob := range globs {
		if rel, err := s.store.Resolve(glob); filepath.IsAbs(glob) && err == nil {
			globs[i] = rel
		}
	}
	if err := intents.CheckGlobs(globs); err != nil {
		return nil, err
	}
	scope := in.Scope()
	wanted := slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return slices.Contains(scope, glob) })
	if len(wanted) == 0 {
		return scope, nil
	}
	var reached []string
	for _, glob := range wanted {
		if strings.HasPrefix(glob, "!") || scope.Excludes(glob) {
			return nil, fault.New(fault.Validation, "%s is an exclusion, or lies within one, and an exclusion always wins", glob).
				Then("Ask a person to edit the scope in %s.", p.Intents.FileOf(in.ID))
		}
		reached = append(reached, strings.TrimPrefix(glob, "./"))
	}
	if err := p.CheckReachable(in.ID, reached); err != nil {
		return nil, s.store.Refuse(ctx, cause, err)
	}
	_, err = s.Require(ctx, Request{
		Cause: cause, Title: fmt.Sprintf("let %s change %s", in.ID, words.List(wanted)),
		Detail:  fmt.Sprintf("The agent's reason: %s\n\n  %s\n+ %s\n", reason, strings.Join(scope, "\n  "), strings.Join(wanted, "\n+ ")),
		Reasons: []string{"only a person widens a scope"}, Key: strings.Join(wanted, "\n"), Widen: wanted,
	})
	if err != nil {
		return nil, err
	}
	// That was an old approval, and a person has narrowed the scope since. It is used up
	// now, so this call asks again.
	return s.Expand(ctx, cause, paths, reason)
}
