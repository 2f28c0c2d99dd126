package delegate

import (
	"slices"

	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/agent"
)

// maxRetries is how many times work that fails its checks goes back to the agent.
const maxRetries = 2

// move is what a task does next. It depends only on the stored attempts, so a worker that takes over from a dead one
// reaches the same decision.
type move struct {
	agent, why string
	longer     int  // how many times the time limit has doubled
	wait       bool // wait for the quota to reset
	ask        bool // ask a person whether to continue
	fail       *fault.Error
}

func nextMove(attempts []task.Attempt, choices []choice) move {
	m := move{agent: choices[0].Name, why: choices[0].why}
	if len(attempts) == 0 {
		return m
	}
	last := attempts[len(attempts)-1]
	m.agent = last.Agent
	m.longer = count(attempts, task.Overran)
	switch last.Outcome {
	case task.Refused:
		m.why = "its work went back to it"
		if count(attempts, task.Refused) > maxRetries {
			m.fail = fault.New(fault.Harness, "the work did not pass in %d attempts:\n%s", maxRetries+1, last.Detail).
				Then("Look at what it did with `remit task status`, then create a task with a sharper goal, or widen the intent.")
		}
	case task.Overran:
		m.why = "it ran out of time, and gets twice as long"
		m.ask = m.longer == 2
		if m.longer > 2 {
			m.fail = outOfTime(last)
		}
	case task.Outcome(agent.Login):
		m.fail = fault.New(fault.Harness, "%s is not logged in: %s", last.Agent, last.Detail).
			Then("A person must run %s once and log in, or set its API key where remit starts. Or choose another agent.", last.Agent)
	case task.Outcome(agent.Quota), task.Outcome(agent.Crash):
		m.afterError(attempts, choices)
	case task.Passed:
		m.why = "it starts again from the present files"
	default:
		m.why = "it was interrupted, and goes on"
	}
	if m.fail != nil {
		m.fail = m.fail.With("cause", last.Outcome).With("agent", last.Agent)
	}
	return m
}

// afterError tries the first agent once more, and then one other.
func (m *move) afterError(attempts []task.Attempt, choices []choice) {
	last := attempts[len(attempts)-1]
	quota := last.Outcome == task.Outcome(agent.Quota)
	first := last.Agent == attempts[0].Agent
	trouble, next := "crashed", "Run it by hand to see what is wrong, or choose another agent."
	if quota {
		trouble, next = "is over its quota", "Create the task again later, or choose another agent."
	}
	other := slices.IndexFunc(choices, func(c choice) bool { return c.Name != last.Agent })
	switch {
	case first && count(attempts, last.Outcome) == 1:
		m.why, m.wait = "it "+trouble+", and gets one more try", quota
	case first && other >= 0:
		m.agent, m.why = choices[other].Name, "it stands in for "+last.Agent+", which "+trouble
	default:
		m.fail = fault.New(fault.Harness, "%s %s: %s", last.Agent, trouble, last.Detail).Then("%s", next)
	}
}

func outOfTime(last task.Attempt) *fault.Error {
	return fault.New(fault.Timeout, "%s: %s", last.Agent, last.Detail).Then("Split the goal, or create the task with a longer timeout.")
}

func count(attempts []task.Attempt, outcome task.Outcome) (n int) {
	for _, a := range attempts {
		if a.Outcome == outcome {
			n++
		}
	}
	return n
}
