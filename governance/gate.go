package governance

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
)

// Verdict is the gate's answer: refuse, ask a person, or else allow.
type Verdict struct {
	Refusal *fault.Error
	Ask     []string       // why a person must approve first
	Waived  []*fault.Error // what would have been refused, in observe mode
}

// A rule is a restriction that comes from local state and not from the policy's
// files, such as a workflow's phase. It looks at nothing but the change.
type rule func(*Change) *fault.Error

// decide is the gate. It is pure: the same policy, rules and change always give
// the same verdict.
func decide(p *Policy, c *Change, rules ...rule) Verdict {
	var refusals []*fault.Error
	add := func(refusal *fault.Error) {
		if refusal != nil {
			refusals = append(refusals, refusal)
		}
	}
	in, closed := p.Open(c.Intent)
	if closed != nil {
		add(fault.From(closed))
	}
	protected := checkProtected(p, c)
	add(protected)
	add(checkIgnore(p, c))
	if in != nil {
		add(checkScope(in, c))
	}
	for _, rule := range rules {
		if rule != nil {
			add(rule(c))
		}
	}
	switch {
	case p.Config.Mode == config.Observe: // even so, an agent may not rewrite the policy
		return Verdict{Refusal: protected, Waived: refusals}
	case len(refusals) > 0:
		return Verdict{Refusal: refusals[0]}
	}
	return Verdict{Ask: reasonsToAsk(p, c)}
}

func checkProtected(p *Policy, c *Change) *fault.Error {
	paths := pathsWhere(c, p.Protected)
	if len(paths) == 0 {
		return nil
	}
	return about(paths, fault.New(fault.ProtectedPath, "Protected Path: no intent may change %s.", listPaths(paths))).
		Then("Leave it as it is. If it must change, ask a person to edit it.")
}

func checkIgnore(p *Policy, c *Change) *fault.Error {
	paths := pathsWhere(c, func(path string) bool { return p.Ignore.Forbids(c.Intent, path) > 0 })
	if len(paths) == 0 {
		return nil
	}
	line := p.Ignore.Forbids(c.Intent, paths[0])
	return about(paths, fault.New(fault.ProtectedPath, "Protected Path: %s:%d forbids changes to %s.", intent.IgnoreFile, line, listPaths(paths))).
		Then("Leave it as it is. No scope can allow it; only a person can edit %s.", intent.IgnoreFile)
}

func checkScope(in *intent.Intent, c *Change) *fault.Error {
	scope := in.Scope()
	paths := pathsWhere(c, func(path string) bool { return !scope.Owns(path) || c.Within != nil && !c.Within.Owns(path) })
	if len(paths) == 0 {
		return nil
	}
	refusal := about(paths, fault.New(fault.ScopeViolation, "Scope Violation: %s is not authorized to edit %s. Request scope expansion.", in.ID, listPaths(paths))).
		With("intent_id", in.ID).With("owned_scope", scope)
	switch {
	case scope.Owns(paths[0]):
		return refusal.With("task_scope", c.Within).Then("Stay within this task's narrower scope.")
	case scope.Excludes(paths[0]):
		return refusal.Then("The scope excludes %s on purpose. Leave it, or ask a person to remove the exclusion.", paths[0])
	}
	return refusal.Then("Stay within owned_scope, or call request_scope_expansion with the paths and your reason.")
}

func reasonsToAsk(p *Policy, c *Change) []string {
	var reasons []string
	if p.Config.Autonomy == config.Supervised && len(c.Grants) == 0 {
		reasons = append(reasons, "autonomy is supervised, so every change is asked")
	}
	if p.Config.Autonomy != config.Autonomous {
		reasons = append(reasons, c.Risks...)
		// What git ignores is neither governed nor recorded when a command writes it.
		if rules := pathsWhere(c, func(file string) bool { return strings.EqualFold(path.Base(file), ".gitignore") }); len(rules) > 0 {
			reasons = append(reasons, "it changes what git ignores: "+listPaths(rules))
		}
	}
	if marked := pathsWhere(c, func(path string) bool { return p.Ignore.Asks(c.Intent, path) > 0 }); len(marked) > 0 {
		reasons = append(reasons, intent.IgnoreFile+" requires approval for "+listPaths(marked))
	}
	return slices.DeleteFunc(reasons, func(reason string) bool { return slices.Contains(c.Answered, reason) })
}

func pathsWhere(c *Change, test func(path string) bool) []string {
	return slices.DeleteFunc(c.Paths(), func(path string) bool { return !test(path) })
}

// about gives a refusal the paths that it concerns.
func about(paths []string, refusal *fault.Error) *fault.Error {
	const listed = 100
	return refusal.With("path", paths[0]).With("paths", paths[:min(len(paths), listed)])
}

func listPaths(paths []string) string {
	const named = 5
	if len(paths) > named {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:named], ", "), len(paths)-named)
	}
	return strings.Join(paths, ", ")
}
