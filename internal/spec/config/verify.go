package config

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/intent"
)

// Verify holds the project's own checks.
type Verify struct {
	Build Checks `yaml:"build"`
	Test  Checks `yaml:"test"`
	Lint  Checks `yaml:"lint"`
}

// Check is a shell command that runs from the workspace root.
type Check struct {
	Run   string       `yaml:"run" shorthand:"true" doc:"A shell command. It runs from the repository root."`
	Paths intent.Scope `yaml:"paths" doc:"Run it only if the change touches these, written as in owned_scope."`
}

// Checks are the commands of one kind: build, test or lint.
type Checks []Check

// NamedCheck is a check with its kind, which is its key under verify.
type NamedCheck struct {
	Kind string
	Check
}

// All returns every check, in the order in which they run.
func (v Verify) All() []NamedCheck {
	var all []NamedCheck
	add := func(kind string, checks Checks) {
		for _, c := range checks {
			all = append(all, NamedCheck{kind, c})
		}
	}
	add("build", v.Build)
	add("test", v.Test)
	add("lint", v.Lint)
	return all
}

// Applies reports whether a change to these files calls for the check. A check
// without paths always applies.
func (c Check) Applies(changed []string) bool {
	return len(c.Paths) == 0 || slices.ContainsFunc(changed, c.Paths.Owns)
}

// For returns the checks that a change to these files calls for.
func (checks Checks) For(changed []string) Checks {
	return slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return !c.Applies(changed) })
}

// Commands returns the command of each check.
func (checks Checks) Commands() []string {
	var lines []string
	for _, c := range checks {
		lines = append(lines, c.Run)
	}
	return lines
}

// checkVerify drops the blank commands, and refuses a check that could never run.
func (c *Config) checkVerify(node *yaml.Node) error {
	isBlank := func(c Check) bool { return strings.TrimSpace(c.Run) == "" }
	includes := func(pattern string) bool { return !strings.HasPrefix(pattern, "!") }
	for _, check := range c.Verify.All() {
		for _, pattern := range check.Paths {
			if problem := intent.CheckGlob(pattern); problem != "" {
				return fault.InFile(File, lineOf(node, "verify"), "the path %q of %q %s", pattern, check.Run, problem)
			}
		}
		switch {
		case len(check.Paths) == 0:
		case isBlank(check.Check):
			return fault.InFile(File, lineOf(node, "verify"), "an entry of verify.%s has paths, but no run", check.Kind)
		case !slices.ContainsFunc(check.Paths, includes):
			return fault.InFile(File, lineOf(node, "verify"), `the paths of %q match no file; to leave some out, start with "**"`, check.Run)
		}
	}
	for _, checks := range []*Checks{&c.Verify.Build, &c.Verify.Test, &c.Verify.Lint} {
		*checks = slices.DeleteFunc(*checks, isBlank)
	}
	return nil
}

// Proof says what completion does with the evidence that a change is tested.
type Proof string

// The settings of proof.
const (
	ProofOff     Proof = "off"
	ProofReport  Proof = "report"
	ProofRequire Proof = "require"
)
