package gate

import (
	"slices"

	"remit/internal/command/shell"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/words"
)

// refuse returns the first refusal that a candidate earns. Observe mode waives
// them all, except those that keep an agent from rewriting the policy.
func (g Gate) refuse(c candidate) (waived []*fault.Error, err error) {
	p, paths := g.Policy, c.paths()
	var closed, outOfScope, overBudget *fault.Error
	if in, err := p.Open(c.intent); err == nil {
		outOfScope, overBudget = checkScope(in, c.within, paths), g.checkBudget(in, c)
	} else if c.needsIntent {
		closed = fault.From(err)
	}
	protected, halted := p.checkProtected(paths), g.checkHalts()

	refusals := present(closed, protected, p.checkIgnore(c.intent, paths), outOfScope, halted, g.Phase.check(c), overBudget)
	if g.observing() {
		waived, refusals = refusals, present(halted, protected)
	}
	if len(refusals) > 0 {
		return nil, refusals[0]
	}
	return waived, nil
}

// CheckReachable refuses paths that no scope of an intent could allow.
func (p *Policy) CheckReachable(id string, paths []string) error {
	if refusals := present(p.checkProtected(paths), p.checkIgnore(id, paths)); len(refusals) > 0 {
		return refusals[0]
	}
	return nil
}

func (p *Policy) checkProtected(paths []string) *fault.Error {
	if paths = filter(paths, p.Protected); len(paths) == 0 {
		return nil
	}
	if dir := p.worktreeOf(paths[0]); dir != "" {
		return WithPaths(paths, fault.New(fault.ProtectedPath, "Protected Path: %s is another worktree, with intents and records of its own.", dir)).
			Then("Change the files of this worktree, or work from within that one.")
	}
	return WithPaths(paths, fault.New(fault.ProtectedPath, "Protected Path: no intent may change %s.", words.List(paths))).
		Then("Leave it as it is. If it must change, ask a person to edit it.")
}

func (p *Policy) checkIgnore(id string, paths []string) *fault.Error {
	if paths = filter(paths, func(path string) bool { return p.Ignore.Forbids(id, path) > 0 }); len(paths) == 0 {
		return nil
	}
	line := p.Ignore.Forbids(id, paths[0])
	return WithPaths(paths, fault.New(fault.ProtectedPath, "Protected Path: %s:%d forbids changes to %s.", intent.IgnoreFile, line, words.List(paths))).
		Then("Leave it as it is. No scope can allow it; only a person can edit %s.", intent.IgnoreFile)
}

func checkScope(in *intent.Intent, within intent.Scope, paths []string) *fault.Error {
	scope := in.Scope()
	outside := func(path string) bool { return !scope.Owns(path) || within != nil && !within.Owns(path) }
	if paths = filter(paths, outside); len(paths) == 0 {
		return nil
	}
	refusal := ScopeViolation(in.ID, paths).With("intent_id", in.ID).With("owned_scope", scope)
	switch {
	case scope.Owns(paths[0]):
		return refusal.With("task_scope", within).Then("Stay within this task's narrower scope.")
	case scope.Excludes(paths[0]):
		return refusal.Then("The scope excludes %s on purpose. Leave it, or ask a person to remove the exclusion.", paths[0])
	}
	return refusal.Then("Stay within owned_scope, or call request_scope_expansion with the paths and your reason.")
}

// ScopeViolation words the refusal of paths outside an intent's scope.
func ScopeViolation(id string, paths []string) *fault.Error {
	return WithPaths(paths, fault.New(fault.ScopeViolation, "Scope Violation: %s is not authorized to edit %s. Request scope expansion.", id, words.List(paths)))
}

func (g Gate) checkHalts() *fault.Error {
	if len(g.Halts) == 0 {
		return nil
	}
	return WithPaths(g.Halts, fault.New(fault.ProtectedPath, "Protected Path: %s changed while a command ran, so nothing may be changed until a person has looked.", words.List(g.Halts))).
		Then("Tell the person. They can restore it, or accept it with `remit resolve`.")
}

// Decide applies the autonomy level and the command rules to a command's text.
func (p *Policy) Decide(command *shell.Analysis) shell.Decision {
	return command.Decide(string(p.Config.Autonomy), p.Config.Commands.Rules())
}

// forbidden refuses a command that a rule forbids, or that only a person may run.
func (g Gate) forbidden(command *shell.Analysis) *fault.Error {
	if command == nil {
		return nil
	}
	decision := g.Policy.Decide(command)
	if decision.Action != shell.Forbid {
		return nil
	}
	return fault.New(fault.Forbidden, "%s", decision.Reason).Then("Do not work around it. If it is needed, ask a person to run it.")
}

// sandboxRequired refuses to let an agent's own shell change anything where the
// policy requires the sandbox.
func (g Gate) sandboxRequired(plan Plan) *fault.Error {
	if !plan.OwnShell || !plan.MayChange() || g.Policy.Config.Sandbox.Mode != "required" {
		return nil
	}
	return fault.New(fault.Forbidden, "sandbox.mode is required, and this shell is not in the sandbox").Then("Run the command with execute_command.")
}

// WithPaths adds to a refusal the paths that it concerns.
func WithPaths(paths []string, refusal *fault.Error) *fault.Error {
	const listed = 100
	return refusal.With("path", paths[0]).With("paths", paths[:min(len(paths), listed)])
}

func filter(paths []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !keep(path) })
}
