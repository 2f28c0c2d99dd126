package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/governance"
	"remit/internal/spec/config"
)

// start tells the agent how the repository is governed, and what is open.
func (c *call) start() (reply, error) {
	const listed = 20
	sweep(c.home)
	p, err := c.home.Policy()
	if err != nil {
		return reply{}, err
	}
	conv, err := c.conversation(c.home)
	if err != nil {
		return reply{}, err
	}
	lines := []string{"remit governs this repository: every change, with your own tools too, must fall within the scope of an intent."}
	open := p.OpenIDs()
	_, closed := p.Open(conv.Intent)
	switch {
	case closed == nil:
		lines = append(lines,
			fmt.Sprintf("This conversation works under %s; remit's select_active_intent tool gives its context. Open intents:", conv.Intent))
	case slices.Contains(open, p.Config.DefaultIntent):
		lines = append(lines, fmt.Sprintf("Make a small fix at once: it falls under %s. For anything larger, first call remit's select_active_intent tool, "+
			"or propose_intent. Open intents:", p.Config.DefaultIntent))
	case len(open) == 0:
		lines = append(lines, "No intent is open. Before you change anything, call remit's propose_intent tool.")
	default:
		lines = append(lines, "Before you change anything, call remit's select_active_intent tool with the one that fits, or propose_intent. Open intents:")
	}
	for _, id := range open[:min(len(open), listed)] {
		in := p.Intents.Find(id)
		lines = append(lines, fmt.Sprintf("- %s: %.100s (%.200s)", id, in.Name, strings.Join(in.Scope(), ", ")))
	}
	if len(open) > listed {
		lines = append(lines, fmt.Sprintf("- and %d more, which list_intents shows", len(open)-listed))
	}
	r := reply{agent: strings.Join(lines, "\n")}
	if p.Config.Mode == config.Observe {
		r.person = "remit is in observe mode: it records and warns, and does not refuse."
	}
	return r, nil
}

// checkTime is under the time-out that the stop hook is installed with.
const checkTime = 9 * time.Minute

// stop sends an agent that has changed something back to the checks that fail,
// a bounded number of times, and then tells the person.
func (c *call) stop(ctx context.Context) (reply, error) {
	p, err := c.home.Policy()
	if err != nil {
		return reply{}, err
	}
	conv, err := c.conversation(c.home)
	if err != nil {
		return reply{}, err
	}
	_, closed := p.Open(conv.Intent)
	// While a sub-agent is at work the checks would see half of a change. Its result starts another turn.
	if closed != nil || c.interrupted() || c.stillRunning("subagent", "workflow") || !p.Config.Hooks.ChecksAtStop() {
		return reply{}, nil
	}
	// A turn that only answered a question is not held up.
	newest, err := c.home.Index.Recent(ctx, conv.Intent, 1)
	if err != nil || len(newest) == 0 || newest[0].Time.Before(conv.CheckedAt.Truncate(time.Millisecond)) {
		return reply{}, err
	}
	cause, err := c.cause(c.home)
	if err != nil {
		return reply{}, err
	}
	cause.Tool = "stop"
	unmet, err := c.home.Work(cause).Unmet(ctx)
	var r reply
	mayRetry := conv.Retries < p.Config.Hooks.Retries() && p.Config.Mode != config.Observe
	if err == nil && len(unmet) > 0 && mayRetry {
		conv.Retries++
		r.refuse = fmt.Sprintf("remit: %s does not pass its checks yet. Fix these, or say why you cannot and stop again.\n%s",
			conv.Intent, describe(unmet, governance.Check.String))
	} else {
		conv.Retries = 0
		conv.CheckedAt = time.Now()
		if len(unmet) > 0 {
			r.person = fmt.Sprintf("remit: the agent has stopped, and %s does not pass its checks.\n%s",
				conv.Intent, describe(unmet, governance.Check.Headline))
		}
	}
	// If the count cannot be saved, let the agent stop, or it could be sent back
	// forever.
	if err := conversations(c.home).Put(c.id(), conv); err != nil {
		return reply{}, err
	}
	return r, err
}

func describe(checks []governance.Check, text func(governance.Check) string) string {
	var lines []string
	for _, check := range checks {
		lines = append(lines, fmt.Sprintf("- %.2500s", text(check)))
	}
	return strings.Join(lines, "\n")
}
