package governance

import (
	"remit/governance/internal/gate"
	"remit/internal/spec/intent"
	"remit/internal/spec/workflow"
)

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
	return gate.NewPhase(flow, in.ID, pr.Phase), nil
}

// MayCall refuses a tool that the phase of the work's intent does not allow.
func (w *Work) MayCall() error { return w.Repo.CheckTool(w.Intent, w.Tool) }
