package governance

import (
	"context"
	"fmt"
	"strings"

	"remit/internal/fault"
	"remit/internal/proof/testcode"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
)

// Phase is where an intent stands in its workflow.
type Phase struct {
	Workflow string   `json:"workflow"`
	Name     string   `json:"name"` // "done" once the last phase has passed
	Phases   []string `json:"phases"`
	Guide    string   `json:"guide,omitempty"`
	Writes   string   `json:"may_write"`
	Document string   `json:"document,omitempty"`

	flow  *workflow.Workflow
	rules *workflow.Phase // the last phase's go on applying once it is done
}

// Phase returns an intent's phase, or nil if it has no workflow.
func (r *Repo) Phase(in *intent.Intent) (*Phase, error) {
	if in == nil || in.Workflow == "" {
		return nil, nil
	}
	flow, err := workflow.Load(r.Root, in.Workflow)
	if err != nil {
		return nil, err
	}
	pr, err := r.progress(in.ID)
	if err != nil {
		return nil, err
	}
	if pr.Workflow != flow.Name || pr.Phase != workflow.Done && flow.Phase(pr.Phase) == nil {
		pr.Phase = flow.Phases[0].Name
	}
	return phaseOf(flow, in.ID, pr.Phase), nil
}

func phaseOf(flow *workflow.Workflow, id, name string) *Phase {
	ph := &Phase{Workflow: flow.Name, Name: name, Phases: flow.Names(), Document: flow.DocumentFor(id), flow: flow, rules: flow.Phase(name)}
	if ph.rules == nil {
		ph.rules, ph.Guide = &flow.Phases[len(flow.Phases)-1], "Every phase has passed. Call complete_intent."
	} else {
		ph.Guide = ph.rules.Guide
	}
	ph.Writes = ph.rules.Writes()
	return ph
}

// MayCall reports whether the phase allows a tool. A nil phase allows all.
func (ph *Phase) MayCall(tool string) bool { return ph == nil || ph.rules.MayCall(tool) }

func (ph *Phase) mayWrite(ctx context.Context, path string, before, after func() []byte) bool {
	return ph.rules.MayWrite(workflow.File{
		Path: path, IsTest: testcode.IsTest(path), IsDocument: path == ph.Document,
		OnlyStubs: func() bool { return testcode.OnlyStubs(ctx, path, before(), after()) },
	})
}

func (ph *Phase) refusal(what string) *fault.Error {
	return fault.New(fault.PhaseViolation, "Phase Violation: %s in phase %s of %s.", what, ph.Name, ph.Workflow).
		With("phase", ph.Name).With("workflow", ph.Workflow).
		Then("%s", strings.TrimSpace(fmt.Sprintf("%s Call tdflow_verify to end the phase; only a person can change it otherwise, with `remit intent transition`.", ph.Guide)))
}

// phaseRule returns what the intent's workflow phase lets it write, or nil.
func (r *Repo) phaseRule(p *Policy, id string) (rule, error) {
	ph, err := r.Phase(p.Intents.Find(id))
	if ph == nil {
		return nil, err
	}
	return func(c *Change) *fault.Error {
		var refused []string
		for _, f := range c.Files {
			if !ph.mayWrite(r.life, f.Path, f.Before.Bytes, f.After.Bytes) {
				refused = append(refused, f.Path)
			}
		}
		if len(refused) == 0 {
			return nil
		}
		writes := ph.Writes
		if ph.Document != "" {
			writes = strings.Replace(writes, "document", ph.Document, 1)
		}
		return about(refused, ph.refusal(fmt.Sprintf("this change to %s is not allowed: you may write %s", listPaths(refused), writes)))
	}, nil
}

// MayCall refuses a tool that the phase of the work's intent does not allow.
func (w *Work) MayCall() error {
	if !workflow.Restrictable(w.Tool) {
		return nil
	}
	p, in, err := w.Repo.open(w.Intent)
	if err != nil || p.Config.Mode == config.Observe {
		return nil // the gate names the cause, or waives it
	}
	ph, err := w.Repo.Phase(in)
	if err == nil && !ph.MayCall(w.Tool) {
		err = ph.refusal(w.Tool + " is not allowed")
	}
	return err
}
