package delegate

import (
	"os"
	"strings"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/task"
	"remit/internal/task/agent"
)

func TestRecoveryByCause(t *testing.T) {
	both := []choice{{Agent: agent.Agent{Name: "a"}}, {Agent: agent.Agent{Name: "b"}}}
	for _, c := range []struct {
		history string // agent:outcome ...
		choices []choice
		want    string
	}{
		{"", both, "a"},
		{"a:refused a:refused", both, "a"},
		{"a:refused a:interrupted a:refused a:refused", both, "HARNESS_ERROR"},
		{"a:timeout", both, "a longer"},
		{"a:timeout a:timeout", both, "a longer longer ask"},
		{"a:timeout a:timeout a:interrupted", both, "a longer longer"},
		{"a:timeout a:timeout a:timeout", both, "TIMEOUT"},
		{"a:login", both, "HARNESS_ERROR"},
		{"a:quota", both, "a wait"},
		{"a:quota a:quota", both, "b"},
		{"a:quota a:quota", both[:1], "HARNESS_ERROR"},
		{"a:quota a:quota b:quota", both, "HARNESS_ERROR"},
		{"a:crash", both, "a"},
		{"a:crash a:crash", both, "b"},
		{"a:crash a:crash b:refused", both, "b"},
		{"a:crash a:crash b:crash", both, "HARNESS_ERROR"},
	} {
		var attempts []task.Attempt
		for word := range strings.FieldsSeq(c.history) {
			name, outcome, _ := strings.Cut(word, ":")
			attempts = append(attempts, task.Attempt{Agent: name, Outcome: task.Outcome(outcome)})
		}
		m := nextMove(attempts, c.choices)
		got := m.agent + strings.Repeat(" longer", m.longer)
		switch {
		case m.fail != nil:
			got = string(m.fail.Code)
		case m.wait:
			got += " wait"
		case m.ask:
			got += " ask"
		}
		if got != c.want {
			t.Errorf("after %q with %d agents: %s, want %s", c.history, len(c.choices), got, c.want)
		}
	}
}

func TestChoosingAnAgent(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	self, now := config.Agent{Command: []string{os.Args[0]}}, time.Now()
	for _, c := range []struct {
		name   string
		order  []string
		health map[string]task.Health
		want   string
		code   fault.Code
	}{
		{name: Auto, want: "a b: it is first in the order"},
		{name: Auto, order: []string{"claude", "b"}, want: "b: it is next in the order: claude is not installed"},
		{name: Auto, health: map[string]task.Health{"a": {Errors: 2, At: now}}, want: "b a: it is next in the order: a has failed lately (2 in a row)"},
		{name: Auto, health: map[string]task.Health{"a": {Errors: 2, At: now.Add(-time.Hour)}}, want: "a b: it is first in the order"},
		{name: "b", want: "b: it was asked for"},
		{name: "b", order: []string{"a", "b"}, want: "b a: it was asked for"},
		{name: Auto, order: []string{"codex"}, code: fault.Harness},
		{name: "gemini", code: fault.Harness},
		{name: "--help", code: fault.Validation},
		{name: "a", order: []string{"typo"}, code: fault.Config},
	} {
		settings := config.Default()
		settings.Agents, settings.Tasks.Order = map[string]config.Agent{"a": self, "b": self}, c.order
		choices, err := choose(settings, "", c.name, c.health, now)
		if c.code != "" || err != nil {
			if !fault.Is(err, c.code) {
				t.Errorf("%s of %v: %v, want %s", c.name, c.order, err, c.code)
			}
			continue
		}
		var names []string
		for _, c := range choices {
			names = append(names, c.Name)
		}
		if got := strings.Join(names, " ") + ": " + choices[0].why; got != c.want {
			t.Errorf("%s of %v: %q, want %q", c.name, c.order, got, c.want)
		}
	}
}

func TestAnAgentIsBackedOffAfterThreeErrors(t *testing.T) {
	now := time.Now()
	for errors, seconds := range []time.Duration{0, 0, 0, 1, 5, 30, 30} {
		h := task.Health{Errors: errors, At: now}
		if got := backoff(h, now); got != seconds*time.Second || backoff(h, now.Add(time.Minute)) != 0 {
			t.Errorf("after %d errors the backoff is %s", errors, got)
		}
	}
}
