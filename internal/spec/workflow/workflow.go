// Package workflow describes the phases through which an intent is worked:
// what each may write and call, and the checks that end it. The built-in
// workflows are YAML files like a user's own. Package governance runs the
// checks and tracks the current phase.
package workflow

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Done is the name given as the current phase once the last one has passed.
const Done = "done"

// Workflow is a sequence of phases.
type Workflow struct {
	Name        string  `yaml:"-"`
	Version     int     `yaml:"version"`
	Description string  `yaml:"description"`
	Document    string  `yaml:"document"` // the file that the workflow produces; {intent} is the intent's id
	Phases      []Phase `yaml:"phases"`
}

// Phase is one step of a workflow.
type Phase struct {
	Name     string   `yaml:"name"`
	Guide    string   `yaml:"guide"`
	Write    []string `yaml:"write"` // kinds of file, and globs
	Tools    []string `yaml:"tools"` // nil allows all
	Checks   []Check  `yaml:"checks"`
	Run      []string `yaml:"run"`      // commands that must succeed
	Sections []string `yaml:"sections"` // headings that the document must have, with text
	OnFail   string   `yaml:"on_fail"`  // the earlier phase to which a failure returns
}

// Check names one of the checks that remit knows.
type Check string

// The checks that can end a phase.
const (
	Build        Check = "build"
	Test         Check = "test"
	TestFails    Check = "test_fails"     // the tests compile, and one fails
	NewTestFails Check = "new_test_fails" // the same, for a test that did not fail when the intent started
	Lint         Check = "lint"
	Contracts    Check = "contracts"
	Criteria     Check = "criteria" // the acceptance criteria that have a command
	Settled      Check = "settled"  // the document leaves no question open
	Approval     Check = "approval" // a person approves the document, or else the work so far
)

// The kinds of file that a phase's write list can name.
const (
	tests    = "tests"
	code     = "code" // whatever is not a test
	stubs    = "stubs"
	document = "document"

	dependencies = "dependencies"
)

const manifests = "**/{go.mod,go.sum,package.json,package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock,pyproject.toml,uv.lock,poetry.lock," +
	"requirements*.txt,*.csproj,*.sln,*.slnx,Cargo.toml,Cargo.lock,pom.xml,build.gradle,build.gradle.kts,Gemfile,Gemfile.lock}"

// restrictable are the tools that a phase can disallow. Reading, asking and
// verifying are always allowed, so that no workflow can trap an agent.
var restrictable = []string{"write_to_file", "edit_file", "move_file", "delete_file", "execute_command", "task_create"}

// Restrictable reports whether a phase can disallow a tool.
func Restrictable(tool string) bool { return slices.Contains(restrictable, tool) }

// Phase returns the named phase, or nil.
func (w *Workflow) Phase(name string) *Phase {
	if i := slices.Index(w.Names(), name); i >= 0 {
		return &w.Phases[i]
	}
	return nil
}

// Names returns the phases' names in order.
func (w *Workflow) Names() []string {
	names := make([]string, len(w.Phases))
	for i, p := range w.Phases {
		names[i] = p.Name
	}
	return names
}

// After returns the name of the phase that follows one, or [Done].
func (w *Workflow) After(name string) string {
	names := w.Names()
	if i := slices.Index(names, name); i >= 0 && i+1 < len(names) {
		return names[i+1]
	}
	return Done
}

// DocumentFor returns the path of an intent's document, or "" if the workflow has none.
func (w *Workflow) DocumentFor(intentID string) string {
	return strings.ReplaceAll(w.Document, "{intent}", intentID)
}

// MayCall reports whether the phase allows a tool.
func (p *Phase) MayCall(tool string) bool {
	return p.Tools == nil || !Restrictable(tool) || slices.Contains(p.Tools, tool)
}

// File is what a phase needs to know of a change to one file.
type File struct {
	Path       string
	IsTest     bool
	IsDocument bool
	OnlyStubs  func() bool // called last, since it parses the file
}

// MayWrite reports whether the phase allows a change. It only ever narrows
// what the intent's scope allows.
func (p *Phase) MayWrite(f File) bool {
	allowed := false
	for _, entry := range p.Write {
		entry, negated := strings.CutPrefix(entry, "!")
		var matches bool
		switch entry {
		case tests:
			matches = f.IsTest
		case code:
			matches = !f.IsTest
		case document:
			matches = f.IsDocument
		case dependencies:
			matches = doublestar.MatchUnvalidated(manifests, f.Path)
		case stubs:
		default:
			matches = doublestar.MatchUnvalidated(entry, f.Path) || doublestar.MatchUnvalidated(strings.TrimSuffix(entry, "/")+"/**", f.Path)
		}
		if matches && negated {
			return false
		}
		allowed = allowed || matches
	}
	return allowed || slices.Contains(p.Write, stubs) && !f.IsTest && f.OnlyStubs()
}

// Writes says in words what the phase may write.
func (p *Phase) Writes() string {
	if len(p.Write) == 0 {
		return "nothing"
	}
	return strings.Join(p.Write, ", ")
}
