package delegate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/task"
	"remit/internal/task/agent"
)

// Auto is the agent's name that leaves the choice to remit.
const Auto = "auto"

// errorWindow is how long an error counts against an agent.
const errorWindow = 15 * time.Minute

// choice is an installed agent, and the reason to use it.
type choice struct {
	agent.Agent
	why string
}

// AgentNames lists the agents that a repository can name: the built-in ones,
// then those of its config.
func AgentNames(c *config.Config) []string {
	names := agent.Builtin()
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// choose returns the agent for a task, followed by its fallbacks. An agent that was asked for by name has fallbacks
// only if the config lists some, because otherwise the code could go to a vendor that nobody chose.
func choose(c *config.Config, root, name string, health map[string]task.Health, now time.Time) ([]choice, error) {
	known := AgentNames(c)
	if i := slices.IndexFunc(c.Tasks.Order, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
		return nil, fault.InFile(config.File, 0, "tasks.order names %q, which is none of %s", c.Tasks.Order[i], strings.Join(known, ", "))
	}
	var chosen []choice
	order := c.Tasks.Order
	switch {
	case name != Auto && !slices.Contains(known, name):
		return nil, fault.New(fault.Validation, "there is no agent named %.60q", name).With("agents", known).
			Then("Use auto or one of %s, or add it under agents in %s.", strings.Join(known, ", "), config.File)
	case name != Auto:
		a, err := agent.Find(name, c.Agents[name].Command, root)
		if err != nil {
			return nil, err
		}
		chosen = []choice{{a, "it was asked for"}}
	case len(order) == 0:
		// Configured agents go before the built-in ones: whoever configured one means to use it.
		order = slices.Concat(known[len(agent.Builtin()):], agent.Builtin())
	}
	others, passedOver := rank(c, root, slices.DeleteFunc(slices.Clone(order), func(n string) bool { return n == name }), health, now)
	chosen = append(chosen, others...)
	if len(chosen) == 0 {
		return nil, fault.New(fault.Harness, "no agent is installed: %s", strings.Join(passedOver, ", ")).
			Then("Install one on remit's PATH and log in to it, or add a command under agents in %s.", config.File)
	}
	return chosen, nil
}

// rank returns the installed agents, those with the fewest recent errors first, and a reason for each agent that is
// missing or has failed recently.
func rank(c *config.Config, root string, order []string, health map[string]task.Health, now time.Time) (ranked []choice, against []string) {
	errors := func(name string) int {
		if now.Sub(health[name].At) > errorWindow {
			return 0
		}
		return health[name].Errors
	}
	for _, name := range order {
		a, err := agent.Find(name, c.Agents[name].Command, root)
		if err != nil {
			against = append(against, name+" is not installed")
			continue
		}
		why := "it is first in the order"
		switch {
		case errors(name) > 0:
			why = "every agent has failed lately, and none less often"
			against = append(against, fmt.Sprintf("%s has failed lately (%d in a row)", name, errors(name)))
		case len(against) > 0:
			why = "it is next in the order: " + strings.Join(against, ", ")
		}
		ranked = append(ranked, choice{a, why})
	}
	slices.SortStableFunc(ranked, func(a, b choice) int { return cmp.Compare(errors(a.Name), errors(b.Name)) })
	return ranked, against
}

// backoff returns how much longer to wait before using an agent that keeps failing.
func backoff(h task.Health, now time.Time) time.Duration {
	const errorsBeforeBackoff = 3
	delays := [...]time.Duration{time.Second, 5 * time.Second, 30 * time.Second}
	if h.Errors < errorsBeforeBackoff {
		return 0
	}
	return max(0, h.At.Add(delays[min(h.Errors-errorsBeforeBackoff, len(delays)-1)]).Sub(now))
}
