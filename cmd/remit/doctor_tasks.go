package main

import (
	"context"
	"strings"

	"remit/governance"
	"remit/internal/task/agent"
	"remit/internal/task/delegate"
)

func init() { doctorChecks = append(doctorChecks, examineAgents) }

// examineAgents says which agents a task could use. Having none is fine,
// but a configured agent that cannot be found gets a warning.
func examineAgents(_ context.Context, r *governance.Repo) (findings []finding) {
	p, err := r.Policy()
	if err != nil {
		return nil // examinePolicy reports it
	}
	var installed []string
	for _, name := range delegate.AgentNames(p.Config) {
		command := p.Config.Agents[name].Command
		if _, err := agent.Find(name, command, r.Root); err == nil {
			installed = append(installed, name)
		} else if command != nil {
			missing := failed("agents", err)[0]
			missing.Level = warning
			findings = append(findings, missing)
		}
	}
	if len(installed) > 0 {
		findings = append(findings, finding{Check: "agents", Level: fine, Message: "tasks can use " + strings.Join(installed, ", ")})
	}
	return findings
}
