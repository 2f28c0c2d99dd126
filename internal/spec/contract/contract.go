// Package contract reads the rules that a repository's code must keep.
//
// A contract file lists checks, and may extend other contracts. [Load] reads
// them all, resolves the inheritance, and gives a flat [Set] of checks, each
// with the files that it applies to and its compiled rules. Running them is
// the job of package oracle.
package contract

import (
	"cmp"
	"slices"
	"strings"
)

// Dir is where contracts are kept, from the repository's root.
const Dir = ".orchestration/contracts"

// Suffix ends the name of a contract file.
const Suffix = ".contract.yaml"

// Severity says what a contract violation does to the verdict: only an Error fails.
type Severity string

// The severities, most severe first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Rank orders severities, most severe first.
func (s Severity) Rank() int { return slices.Index([]Severity{Error, Warning, Info}, s) }

// Set is all that a repository's contracts say. It is not changed once loaded.
type Set struct {
	Files      []string // the contracts that are in force or disabled, from the root
	Checks     []*Check // the enabled ones
	Exemptions []Exemption
	Warnings   []string
}

// Check is one enabled check, with all that it inherits.
type Check struct {
	ID          string
	Contract    string
	Type        string
	Name        string
	Description string
	Severity    Severity
	Fix         string
	HelpURL     string
	File        string // where it is declared, or last overridden
	Line        int

	// Rules are what it enforces. Most checks have one. It has none if remit
	// cannot run it, and then Unsupported says why.
	Rules       []Rule
	Unsupported string

	// Selectors must all select a file for the check to apply to it: the
	// contract's come first, and the check's own is last.
	Selectors []Selector
	// Overridden lists where a contract that extends this one takes over.
	Overridden []Selector

	inheritedBy []string // the contracts that inherit it unchanged
}

// Applies reports whether the check covers a file of the given language.
func (c *Check) Applies(path, language string) bool {
	return c.Selects(path, language) &&
		!slices.ContainsFunc(c.Overridden, func(s Selector) bool { return s.Selects(path, language) })
}

// Selects is like Applies, but ignores what other contracts override.
func (c *Check) Selects(path, language string) bool {
	return !slices.ContainsFunc(c.Selectors, func(s Selector) bool { return !s.Selects(path, language) })
}

// Excludes reports whether an exclude_paths leaves a file out.
func (c *Check) Excludes(path string) bool {
	return slices.ContainsFunc(c.Selectors, func(s Selector) bool { return s.ExcludePaths.Match(path) })
}

// Paths returns the narrowest list of globs that the check is held to, if any.
func (c *Check) Paths() Globs {
	for _, s := range slices.Backward(c.Selectors) {
		if len(s.Paths) > 0 {
			return s.Paths
		}
	}
	return nil
}

// Statement says in one line what the check asks of the code.
func (c *Check) Statement() string {
	var rules []string
	for _, r := range c.Rules {
		rules = append(rules, r.String())
	}
	rule := strings.Join(rules, " ")
	if said := strings.Join(strings.Fields(cmp.Or(c.Description, c.Name)), " "); said != "" {
		return strings.TrimSpace(strings.TrimRight(said, ".") + ". " + rule)
	}
	return rule
}

// Brief gives the check in one line, with where it applies.
func (c *Check) Brief() string {
	where := ""
	if paths := c.Paths(); len(paths) > 0 {
		where = ", in " + list(paths)
	} else if languages := c.Selectors[len(c.Selectors)-1].Languages; len(languages) > 0 {
		where = ", in " + list(languages)
	}
	return c.ID + " (" + string(c.Severity) + where + "): " + c.Statement()
}
