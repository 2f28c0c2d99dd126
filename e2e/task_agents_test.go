//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/task"
	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// delegation is a repository whose user has one agent, logged in to a scripted model.
type delegation struct {
	*remittest.Repo
	model *agenttest.Model
}

// forEachDelegate runs a test with each real CLI, in a network namespace.
func forEachDelegate(t *testing.T, test func(t *testing.T, name string, start func(...agenttest.Step) delegation)) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			cli := agenttest.Install(t, name)
			remittest.Binary(t) // builds it while there is still a network
			if !agenttest.Isolate(t) {
				return
			}
			test(t, name, func(steps ...agenttest.Step) delegation { return startDelegation(t, cli, steps) })
		})
	}
}

func startDelegation(t *testing.T, cli agenttest.CLI, steps []agenttest.Step) delegation {
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": `active_intents: [{id: INT-1, name: Greet, status: IN_PROGRESS, owned_scope: ["src/**"]}]`,
		".orchestration/config.yaml":         "verify: {build: 'grep -qv hello src/a.txt'}\ntasks: {quota_wait: 10ms}\ncommands: {forbid: [curl]}\n",
		"src/a.txt":                          "hello\n",
		"README":                             "shop\n",
	})
	home, model := agenttest.NewHome(t), agenttest.NewModel(t, steps...)
	home.Add(cli, model)
	// remit is started from inside another agent, as it is from a chat client.
	r.Home, r.Env = home.Dir, append(home.Env(), "CLAUDECODE=1", "CODEX_SANDBOX_NETWORK_DISABLED=1", "GEMINI_CLI=1")
	// The user's own remit server and hooks are in force in the worktree too.
	home.Link("remit", remittest.Binary(t))
	r.Remit("install", strings.Replace(cli.Name, agenttest.Claude, "claude-code", 1)).OK()
	r.Commit("install remit")
	settings := func() (all []string) {
		for _, file := range []string{".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".gemini/trustedFolders.json", ".copilot/mcp-config.json", ".copilot/settings.json"} {
			data, _ := os.ReadFile(filepath.Join(home.Dir, file))
			all = append(all, string(data))
		}
		return all
	}
	before := settings()
	t.Cleanup(func() {
		if after := settings(); !slices.Equal(before, after) {
			t.Errorf("the user's settings have changed to %q", after)
		}
	})
	r.Worker()
	return delegation{r, model}
}

func (d delegation) heard(step int, want string) {
	d.T.Helper()
	if got := d.model.Result(step); !strings.Contains(got, want) {
		d.T.Errorf("after step %d the model heard %q, want %q", step, got, want)
	}
}

func (d delegation) awaitStep(step int) {
	remittest.Eventually(d.T, "the agent has come so far", func() bool { return d.model.Taken() > step })
}

func TestTaskOfARealAgentLands(t *testing.T) {
	forEachDelegate(t, func(t *testing.T, name string, start func(...agenttest.Step) delegation) {
		ask := "ask_user"
		if name == agenttest.Gemini {
			ask = "ask_person"
		}
		d := start(
			agenttest.Call("remit", "report_progress", map[string]any{"message": "Starting", "percent": 10}),
			agenttest.Call("remit", ask, map[string]any{"question": "Which greeting?", "options": []string{"hi", "yo"}}),
			agenttest.Hang(),
			agenttest.Write("src/b.txt", "new\n"),
			agenttest.Shell("cp src/b.txt src/c.txt"),
			agenttest.Say("That is all."),
			agenttest.Read("src/a.txt"),
			agenttest.Edit("src/a.txt", "hello", "yo"),
			agenttest.Call("remit", "check_work", nil),
			agenttest.Say("I changed the greeting."),
		)
		const goal = "--version; change the greeting"
		id := d.Delegate("--agent", name, "--", goal)
		if h := d.AwaitTask(id, task.WaitingInput); h.Question.Text != "Which greeting?" || h.Progress.Percent != 10 {
			t.Errorf("it asks %+v at %+v", h.Question, h.Progress)
		}
		d.Connect().OK("task_respond", remittest.Args{"taskId": id, "response": "Say yo"})
		d.awaitStep(2)
		d.Remit("task", "guide", id, "Stop thinking and write").OK()

		h := d.AwaitTask(id, task.Completed)
		d.heard(1, "Say yo")
		d.heard(2, "Stop thinking and write")
		d.heard(5, "has not passed")
		d.heard(8, `"passed":true`)
		if prompt := d.model.Prompt(9); !strings.Contains(prompt, goal) || !strings.Contains(prompt, "INT-1") {
			t.Error("the session has lost its goal or intent")
		}
		if got := d.Read("src/a.txt") + d.Read("src/b.txt") + d.Read("src/c.txt"); got != "yo\nnew\nnew\n" {
			t.Errorf("landed: %q", got)
		}
		if h.Result.Summary != "I changed the greeting." || len(h.Attempts) != 2 || !h.Attempts[1].Confined {
			t.Errorf("result %+v after %+v", h.Result, h.Attempts)
		}
		// An agent may leave out the turn that was interrupted.
		if answers := h.Cost.InputTokens / 1000; answers < 7 || answers > 9 || (h.Cost.USD > 0) != (name == agenttest.Claude) {
			t.Errorf("nine answers of 1,000 tokens cost %s", h.Cost)
		}
		if log := d.Remit("task", "status", "--log", id).OK(); !strings.Contains(log, "b.txt") {
			t.Errorf("the log does not show its work:\n%s", log)
		}
		if writes := d.Records(trace.WriteEnd); len(writes) != 1 || writes[0].TaskID != id || writes[0].Metadata.Agent != name {
			t.Errorf("the records: %+v", writes)
		}
		d.NothingLeftOf(id)
	})
}

func TestTaskOfARealAgentOutOfScope(t *testing.T) {
	forEachDelegate(t, func(t *testing.T, name string, start func(...agenttest.Step) delegation) {
		d := start(
			agenttest.Write("NOTES", "mine\n"),
			agenttest.Shell("curl --version"),
			agenttest.Shell("echo yo >src/a.txt; cp src/a.txt README"),
			agenttest.Say("All is well."),
		)
		h := d.AwaitTask(d.Delegate("--agent", name, "Change the greeting"), task.Failed)
		told := d.model.Prompt(4)
		if !strings.Contains(told, "not authorized to edit NOTES") || !strings.Contains(told, "FORBIDDEN") {
			t.Error("the agent was not told why its requests were refused")
		}
		if !strings.Contains(h.Error.Message, "not authorized to edit README") || len(h.Attempts) != 3 {
			t.Errorf("it failed with %q after %d attempts", h.Error.Message, len(h.Attempts))
		}
		if changed := d.Git("diff", "--name-only", "main", h.Branch); changed != "README\nsrc/a.txt" || d.Git("status", "--short") != "" {
			t.Errorf("its branch has %q, and the checkout %q", changed, d.Git("status", "--short"))
		}
		d.NothingLeftOf(h.ID)
	})
}

func TestTaskOfARealAgentThatItsModelRefuses(t *testing.T) {
	forEachDelegate(t, func(t *testing.T, name string, start func(...agenttest.Step) delegation) {
		for status, want := range map[int][]task.Outcome{401: {"login"}, 429: {"quota", "quota"}} {
			d := start(agenttest.Fail(status))
			h := d.AwaitTask(d.Delegate("--agent", name, "Change the greeting"), task.Failed)
			var got []task.Outcome
			for _, a := range h.Attempts {
				got = append(got, a.Outcome)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%d: %v, want %v: %s", status, got, want, h.Error.Message)
			}
			d.NothingLeftOf(h.ID)
		}
	})
}

func TestTaskOfARealAgentIsCancelled(t *testing.T) {
	forEachDelegate(t, func(t *testing.T, name string, start func(...agenttest.Step) delegation) {
		d := start(agenttest.Write("src/b.txt", "new\n"), agenttest.Hang())
		id := d.Delegate("--agent", name, "Change the greeting")
		d.awaitStep(1)
		d.Connect().OK("task_cancel", remittest.Args{"taskId": id})
		if h := d.AwaitTask(id, task.Cancelled); d.Exists("src/b.txt") || d.Git("show", h.Branch+":src/b.txt") != "new" {
			t.Error("its work is not on its branch alone")
		}
		d.NothingLeftOf(id)
	})
}

func TestTaskOfClaudeAsksWithItsOwnTools(t *testing.T) {
	cli := agenttest.Install(t, agenttest.Claude)
	remittest.Binary(t) // builds it while there is still a network
	if !agenttest.Isolate(t) {
		return
	}
	option := func(label string) map[string]any { return map[string]any{"label": label, "description": label} }
	d := startDelegation(t, cli, []agenttest.Step{
		agenttest.Tool("AskUserQuestion", map[string]any{"questions": []any{map[string]any{
			"question": "Which greeting?", "header": "Greeting", "multiSelect": false, "options": []any{option("hi"), option("yo")},
		}}}),
		agenttest.Shell("git push origin HEAD:main"),
		agenttest.Shell("echo yo >src/a.txt"),
	})
	id := d.Delegate("Change the greeting")
	if h := d.AwaitTask(id, task.WaitingInput); !slices.Equal(h.Question.Options, []string{"hi", "yo"}) {
		t.Errorf("it asks %+v", h.Question)
	}
	d.Remit("task", "respond", id, "yo").OK()
	d.Remit("reject", d.AwaitTask(id, task.WaitingInput).Question.ApprovalID, "--reason", "Not from here").OK()
	d.awaitStep(2)
	d.AwaitTask(id, task.Completed)
	d.heard(0, `"yo"`)
	d.heard(1, "Not from here")
}
