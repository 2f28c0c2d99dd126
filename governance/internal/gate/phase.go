package gate

import (
	"context"
	"fmt"
	"strings"

	"remit/internal/fault"
	"remit/internal/proof/testcode"
	"remit/internal/spec/workflow"
	"remit/internal/text/words"
)

// Phase is where an intent stands in its workflow.
type Phase struct {
	Workflow string   `json:"workflow"`
	Name     string   `json:"name"` // "done" once the last phase has passed
	Phases   []string `json:"phases"`
	Guide    string   `json:"guide,omitempty"`
	Writes   string   `json:"may_write"`
	Document string   `json:"document,omitempty"`

	Flow  *workflow.Workflow `json:"-"`
	Rules *workflow.Phase    `json:"-"` // those of the last phase still apply once it is done
}

// NewPhase returns the named phase of an intent's workflow.
func NewPhase(flow *workflow.Workflow, id, name string) *Phase {
	ph := &Phase{Workflow: flow.Name, Name: name, Phases: flow.Names(), Document: flow.DocumentFor(id), Flow: flow, Rules: flow.Phase(name)}
	if ph.Rules == nil {
		ph.Rules = &flow.Phases[len(flow.Phases)-1]
		ph.Guide = "Every phase has passed. Call complete_intent."
	} else {
		ph.Guide = ph.Rules.Guide
	}
	ph.Writes = ph.Rules.Writes()
	return ph
}

// MayCall reports whether the phase allows a tool. A nil phase allows all.
func (ph *Phase) MayCall(tool string) bool { return ph == nil || ph.Rules.MayCall(tool) }

// MayWrite reports whether the phase allows a file to change from one content
// to another. It asks for the contents only if the path does not decide.
func (ph *Phase) MayWrite(path string, before, after func() []byte) bool {
	onlyStubs := func() bool { return testcode.OnlyStubs(context.Background(), path, before(), after()) }
	if !testcode.HasInlineTests(path) {
		return ph.mayWrite(path, testcode.IsTest(path), onlyStubs)
	}
	asTest, asCode := ph.mayWrite(path, true, nil), ph.mayWrite(path, false, func() bool { return false })
	if asTest && asCode {
		return true
	}
	// The code and the tests in the file are judged apart.
	code, tests := testcode.Changed(before(), after())
	return (asTest || !tests) && (asTest && !code || ph.mayWrite(path, false, onlyStubs))
}

func (ph *Phase) mayWrite(path string, isTest bool, onlyStubs func() bool) bool {
	return ph.Rules.MayWrite(workflow.File{Path: path, IsTest: isTest, IsDocument: path == ph.Document, OnlyStubs: onlyStubs})
}

// Refusal words the refusal of something that the phase does not allow.
func (ph *Phase) Refusal(what string) *fault.Error {
	next := ph.Guide + " Call tdflow_verify to end the phase; only a person can change it otherwise, with `remit intent transition`."
	return fault.New(fault.PhaseViolation, "Phase Violation: %s in phase %s of %s.", what, ph.Name, ph.Workflow).
		With("phase", ph.Name).With("workflow", ph.Workflow).Then("%s", strings.TrimSpace(next))
}

func (ph *Phase) check(c candidate) *fault.Error {
	if ph == nil {
		return nil
	}
	refused := c.pathsWhere(func(it item) bool {
		if it.unknown { // it may turn out to be a stub or an inline test, so it is judged again with its contents
			return !ph.mayWrite(it.Path, testcode.IsTest(it.Path), func() bool { return true }) &&
				(!testcode.HasInlineTests(it.Path) || !ph.mayWrite(it.Path, true, nil))
		}
		return !ph.MayWrite(it.Path, it.Before.Bytes, it.After.Bytes)
	})
	if len(refused) == 0 {
		return nil
	}
	writes := ph.Writes
	if ph.Document != "" {
		writes = strings.Replace(writes, "document", ph.Document, 1)
	}
	return WithPaths(refused, ph.Refusal(fmt.Sprintf("this change to %s is not allowed: you may write %s", words.List(refused), writes)))
}

// CheckTool refuses a tool that the phase does not allow, except in observe mode.
func (g Gate) CheckTool(tool string) error {
	if g.observing() || g.Phase.MayCall(tool) {
		return nil
	}
	return g.Phase.Refusal(tool + " is not allowed")
}
