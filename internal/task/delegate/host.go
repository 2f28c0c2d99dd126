package delegate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/governance"
	"remit/internal/command/shell"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/task"
	"remit/internal/task/agent"
	"remit/internal/workspace"
)

// host implements [agent.Host] for a run.
type host struct{ *run }

func (h host) Event(e agent.Event) {
	h.eventCount.Add(1)
	if e.Kind == agent.Alive {
		return
	}
	text := h.plain(e.Text)
	h.claim.Log(string(e.Kind), text)
	if e.Kind != agent.Warned {
		h.claim.Report(line(text))
	}
}

// Ask makes the task wait for an answer. If ctx ends first, the question stays open and the agent gets the answer with
// its next turn.
func (h host) Ask(ctx context.Context, question string, options []string) (answer string, err error) {
	h.asking.Lock()
	defer h.asking.Unlock()
	question = h.plain(question)
	switch t, _ := h.claim.Task(); {
	case t.Question == nil:
		if err := askAloud(h.Repo, h.claim, task.Question{Reason: task.AgentAsks, Text: question, Options: options}); err != nil {
			return "", err
		}
	case t.Question.Text != question:
		return "", errStillAsking(t)
	}
	h.awaitAnswer(ctx)
	if errors.Is(ctx.Err(), context.Canceled) {
		return "", ctx.Err() // nobody would get the answer
	}
	_, err = update(h.claim, func(t *task.Task) { answer = takeAnswer(t) })
	if answer != "" {
		h.claim.Log("answered", answer)
	}
	return answer, err
}

func errStillAsking(t task.Task) error {
	return fault.New(fault.TaskRunning, "you have asked a question already: %s", t.Question.Text).
		Then("End your turn. The answer will be your next message.")
}

// Permit answers a permission request as the gate would. A write that the gate
// would ask about goes ahead, since that is asked when the work lands.
func (h host) Permit(ctx context.Context, a agent.Action) error {
	var err error
	switch {
	case len(a.Writes) > 0:
		err = h.mayWrite(a.Writes)
	case a.Command != "":
		err = h.mayRun(ctx, a.Command)
	case !a.ReadOnly && h.config.Autonomy != config.Autonomous:
		tool, _, _ := strings.Cut(a.Title, " ")
		err = h.approve(ctx, a.Title, "remit cannot tell what this tool changes", "task tool: "+tool)
	}
	if err == nil {
		return nil
	}
	refusal := fault.From(err)
	h.claim.Log("refused", h.plain(a.Title+": "+refusal.Message))
	return errors.New(explain(refusal))
}

// explain formats a refusal for a delegated agent, which cannot ask to widen a scope.
func explain(refusal *fault.Error) string {
	if refusal.Code == fault.ScopeViolation {
		refusal = refusal.Then("Leave those files as they were. If the goal needs them, ask the person.")
	}
	return fmt.Sprintf("%s: %s %s", refusal.Code, refusal.Message, refusal.Next)
}

func (h host) mayWrite(paths []string) error {
	tree, err := workspace.At(h.tree.Dir)
	if err != nil {
		return err
	}
	var files []governance.FileChange
	for _, path := range paths {
		if path, err = tree.Resolve(path); err != nil {
			return err
		}
		files = append(files, governance.FileChange{Path: path, After: &governance.Content{}})
	}
	return h.gate(files)
}

func (h host) mayRun(ctx context.Context, command string) error {
	analysis, err := shell.Analyze(command, h.tree.Dir)
	if err != nil {
		return err
	}
	switch d := analysis.Decide(string(h.config.Autonomy), h.config.Commands.Rules()); d.Action {
	case shell.Forbid:
		return fault.New(fault.Forbidden, "%s", d.Reason).Then("Do without it.")
	case shell.Ask:
		return h.approve(ctx, command, d.Reason, "task command: "+command)
	}
	return nil
}

func (h host) approve(ctx context.Context, what, why, class string) error {
	h.asking.Lock()
	defer h.asking.Unlock()
	t, _ := h.claim.Task()
	if t.Question != nil {
		return errStillAsking(t)
	}
	return h.Site.Approve(ctx, h.claim, governance.Request{
		Cause: cause(t), Title: fmt.Sprintf("%s, in %s: %s", t.Chosen, t.ID, line(what)), Detail: what,
		Reasons: []string{why}, Key: t.ID + "\x00" + what, Class: class,
	})
}
