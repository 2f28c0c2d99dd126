//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// desk is a person's repository, with remit installed for the Claude Code that they run in a terminal.
type desk struct {
	*remittest.Repo
	cli  agenttest.CLI
	home *agenttest.Home
}

// atDesk returns nil in the process that only starts the test again in its network namespace.
func atDesk(t *testing.T, install ...string) *desk {
	t.Helper()
	cli := agenttest.Install(t, agenttest.Claude)
	agenttest.Tmux(t)
	remittest.Binary(t)
	if !agenttest.Isolate(t) {
		return nil
	}
	d := &desk{cli: cli, home: agenttest.NewHome(t), Repo: remittest.NewRepo(t, remittest.Files{
		".orchestration/config.yaml":         "verify: {build: '! grep -r broken auth'}\n",
		".orchestration/active_intents.yaml": "active_intents:\n  - {id: AUTH, name: Rotate tokens, owned_scope: [auth]}\n",
		"auth/a.txt":                         "one\ntwo\n",
		"pay/b.txt":                          "one\n",
		"late.sh":                            "until [ -e ~/go ]; do [ -d ~ ] || exit; sleep 0.1; done; echo x > auth/late.txt; echo x >> pay/b.txt\n",
	})}
	d.home.Link("remit", remittest.Binary(t))
	d.Env = d.home.Env()
	d.Remit(append([]string{"install", cli.Name}, install...)...).OK()
	d.Commit("install")
	return d
}

func (d *desk) model(steps ...agenttest.Step) *agenttest.Model {
	model := agenttest.NewModel(d.T, steps...)
	d.home.Add(d.cli, model)
	return model
}

// startClaude answers the questions of a first start in a project.
func (d *desk) startClaude(args ...string) *agenttest.Terminal {
	d.T.Helper()
	term := d.home.Terminal(d.Dir, agenttest.Claude, args...)
	term.Choose("Yes, I trust this folder")
	term.Choose("Use this MCP server")
	term.Await(" mode on")
	return term
}

// unasked are the flags of a person who lets Claude Code work without its prompts.
var unasked = []string{"--permission-mode", "default", "--allowedTools", "Bash,Write,Edit,Agent,EnterWorktree,mcp__remit"}

func complete() agenttest.Step {
	return agenttest.Call("remit", "complete_intent", map[string]any{"summary": "Rotated."})
}

func (d *desk) wantNoViolation() {
	d.T.Helper()
	if list := d.Remit("resolve", "--list", "--json").OK(); strings.Contains(list, `"path"`) {
		d.T.Errorf("standing violations: %s", list)
	}
}

func TestClaudeCodePlansAndPrompts(t *testing.T) {
	d := atDesk(t)
	if d == nil {
		return
	}
	model := d.model(
		agenttest.Plan("Rotate the tokens.\n"),
		agenttest.Shell("cat auth/a.txt"),
		agenttest.Tool("ExitPlanMode", map[string]any{}),
		hooksSelect(),
		agenttest.Shell("node make.js"),
		agenttest.Write("auth/new.txt", "x\n"),
		agenttest.Shell("rm auth/a.txt"), // declined, which ends the turn
		agenttest.Shell("rm auth/made.txt auth/a.txt"),
		complete(),
		agenttest.Say("Finished."),
	)
	d.Write("make.js", "require('fs').writeFileSync('auth/made.txt', 'x')\n")
	d.Commit("script")
	// Auto mode needs the provider's own servers.
	d.home.Write(".claude/settings.json", `{"disableAutoMode": "disable", "permissions": {"allow": ["Bash(rm *)", "mcp__remit__complete_intent"]}}`)
	term := d.startClaude("--permission-mode", "plan")
	term.Enter("rotate them")
	term.Choose("Yes, manually approve edits")
	term.Choose("ask again for this tool")
	term.Choose("ask again for: node")
	term.Await("Do you want to create new.txt?")
	term.Choose("1. Yes")
	term.Await("remit asks first") // although a rule of the person's allows rm
	term.Choose("2. No")
	term.Await("Interrupted")
	if !d.Exists("auth/a.txt") {
		t.Error("the declined command ran")
	}
	term.Enter("go ahead after all")
	term.Await("remit asks first")
	term.Choose("1. Yes")
	term.Await("Finished.")

	hooksWant(t, "Claude Code's settings", d.Read(".claude/settings.local.json"), "Bash(node")
	hooksWant(t, "a read in plan mode", model.Result(1), "two")
	hooksWant(t, "completing", model.Result(8), `"receipt":`)
	hooksWantChanges(t, d.Repo, agenttest.Claude, "auth/made.txt", "auth/new.txt", "auth/a.txt", "auth/made.txt")
	d.wantNoViolation()
	if approvals, refusals := len(d.Records(trace.Approval)), len(d.Records(trace.Denied)); approvals != 1 || refusals != 0 {
		t.Errorf("the ledger has %d approvals and %d refusals, want 1 and 0", approvals, refusals)
	}
}

func TestClaudeCodeInAWorktree(t *testing.T) {
	for name, install := range map[string][]string{"hooks": nil, "roots": {"--no-hooks"}} {
		t.Run(name, func(t *testing.T) {
			d := atDesk(t, install...)
			if d == nil {
				return
			}
			worktree := d.In(".claude/worktrees/w")
			model := d.model(
				agenttest.Call("remit", "select_active_intent", map[string]any{"intent_id": "NEW"}),
				agenttest.Tool("EnterWorktree", map[string]any{"name": "w"}),
				agenttest.Call("remit", "write_to_file", map[string]any{"path": "auth/first.txt", "content": "x\n"}),
				agenttest.Write(worktree.Path("auth/new.txt"), "broken\n"),
				complete(),
				agenttest.Write(worktree.Path("auth/new.txt"), "fixed\n"),
				complete(),
				agenttest.Say("Finished."),
			)
			d.Remit("intent", "add", "--id", "NEW", "--scope", "auth", "In no commit yet").OK()
			term := d.startClaude(unasked...)
			term.Enter("rotate them")
			term.Await("Finished.")

			hooksWant(t, "completing with a broken file", model.Result(4), "auth/new.txt:broken")
			hooksWant(t, "completing", model.Result(6), `"receipt":`)
			if got, want := len(worktree.Records(trace.WriteEnd)), map[string]int{"hooks": 3, "roots": 1}[name]; got != want {
				t.Errorf("the worktree's ledger has %d changes, want %d", got, want)
			}
			if d.Exists("auth/first.txt") || strings.Contains(d.Read(".orchestration/active_intents.yaml"), "COMPLETED") {
				t.Error("the server worked in the main checkout")
			}
		})
	}
}

func TestClaudeCodeSubAgents(t *testing.T) {
	d := atDesk(t)
	if d == nil {
		return
	}
	delegate := func(prompt string, more map[string]any) agenttest.Step {
		more["description"], more["prompt"], more["subagent_type"] = "Help", prompt, "general-purpose"
		return agenttest.Tool("Agent", more)
	}
	// A sub-agent runs beside its parent, whose next turn starts when it has ended.
	release := make(chan struct{})
	waiting := agenttest.Say("Waiting.").After(func() { release <- struct{}{} })
	first := func(step agenttest.Step) agenttest.Step { return step.After(func() { <-release }) }
	model := d.model(
		hooksSelect(),
		delegate("Work in the checkout.", map[string]any{}), waiting,
		delegate("Work in a worktree.", map[string]any{"isolation": "worktree"}), waiting,
		complete(),
		agenttest.Say("Finished."),
	)
	here := model.SubAgent("Work in the checkout.", first(agenttest.Write("auth/new.txt", "x\n")), agenttest.Write("pay/new.txt", "x\n"))
	apart := model.SubAgent("Work in a worktree.", first(agenttest.Shell("echo broken > auth/apart.txt")), complete())
	term := d.startClaude(unasked...)
	term.Enter("rotate them")
	term.Await("Finished.")

	hooksWant(t, "a sub-agent's write out of scope", here.Result(1), "SCOPE_VIOLATION")
	hooksWant(t, "completing in a sub-agent's worktree", apart.Result(1), "auth/apart.txt:broken")
	hooksWant(t, "completing in the checkout", model.Result(5), `"receipt":`)
	hooksWantChanges(t, d.Repo, agenttest.Claude, "auth/new.txt")
	d.wantNoViolation()
}

func TestClaudeCodeClearedAndResumed(t *testing.T) {
	d := atDesk(t)
	if d == nil {
		return
	}
	const conversation = "11111111-1111-4111-8111-111111111111"
	viaRemit := func(path string) agenttest.Step {
		return agenttest.Call("remit", "write_to_file", map[string]any{"path": path, "content": "x\n"})
	}
	model := d.model(
		hooksSelect(), agenttest.Say("Selected."),
		agenttest.Write("auth/cleared.txt", "x\n"), viaRemit("auth/cleared.txt"), agenttest.Say("Refused."),
		agenttest.Write("auth/resumed.txt", "x\n"), viaRemit("auth/resumed-too.txt"), complete(), agenttest.Say("Finished."),
	)
	term := d.startClaude(append([]string{"--session-id", conversation}, unasked...)...)
	term.Enter("select it")
	term.Await("Selected.")
	term.Enter("/clear")
	term.AwaitGone("Selected.")
	term.Enter("something else")
	term.Await("Refused.")
	term.Close()
	term = d.home.Terminal(d.Dir, agenttest.Claude, append([]string{"--resume", conversation}, unasked...)...)
	term.Await("Selected.")
	term.Await(" mode on")
	term.Enter("go on")
	term.Await("Finished.")

	hooksWant(t, "the request after /clear", model.Prompt(2), "Before you change anything")
	hooksWant(t, "its own write after /clear", model.Result(2), "INTENT_REQUIRED")
	hooksWant(t, "remit's write after /clear", model.Result(3), "INTENT_REQUIRED")
	hooksWant(t, "the resumed request", model.Prompt(5), "This conversation works under AUTH")
	hooksWant(t, "completing", model.Result(7), `"receipt":`)
	if got := len(d.Records(trace.WriteEnd)); got != 2 {
		t.Errorf("the ledger has %d changes, want 2", got)
	}
}

func TestClaudeCodeCommandInTheBackground(t *testing.T) {
	d := atDesk(t)
	if d == nil {
		return
	}
	model := d.model(
		hooksSelect(),
		agenttest.Tool("Bash", map[string]any{"command": "sh late.sh", "run_in_background": true}),
		agenttest.Say("It runs."),
		agenttest.Read("auth/a.txt"),
		agenttest.Say("It still runs."),
		complete(), // woken by the command's end
		agenttest.Say("Stopped."),
	)
	d.Write(".orchestration/config.yaml", "hooks: {stop_retries: 0}\n")
	term := d.startClaude(unasked...)
	turnsEnded := func(n int) {
		remittest.Eventually(t, "the end of a turn", func() bool { return strings.Count(term.Screen(), "· done") == n })
	}
	term.Enter("start it")
	turnsEnded(1)
	d.Write("notes.txt", "the person's\n")
	term.Enter("how is it going?")
	turnsEnded(2)
	d.home.Write("go", "")
	term.Await("Stopped.")

	hooksWant(t, "the next turn", model.Result(3), "notes.txt changed while the agent was not at work")
	hooksWant(t, "completing", model.Result(5), "SCOPE_VIOLATION", "pay/b.txt")
	hooksWantChanges(t, d.Repo, agenttest.Claude, "auth/late.txt")
	if strings.Contains(d.Read(".orchestration/active_intents.yaml"), "COMPLETED") || strings.Contains(d.Remit("resolve", "--list").OK(), "notes.txt") {
		t.Error("the intent was completed, or the person's file is a violation")
	}
}
