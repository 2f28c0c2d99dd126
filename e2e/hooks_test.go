//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// hooksRun installs remit for a real CLI as a user would, and has the CLI take the steps.
func hooksRun(t *testing.T, cli agenttest.CLI, config string, steps ...agenttest.Step) (*remittest.Repo, *agenttest.Model) {
	t.Helper()
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/config.yaml":         config,
		".orchestration/active_intents.yaml": "active_intents:\n  - {id: AUTH, name: Rotate tokens, owned_scope: [auth]}\n",
		"auth/a.txt":                         "one\ntwo\n",
		"pay/b.txt":                          "one\n",
		"stray.sh":                           "echo stray >> pay/b.txt; exit 3\n",
	})
	home, model := agenttest.NewHome(t), agenttest.NewModel(t, steps...)
	home.Add(cli, model)
	home.Link("remit", remittest.Binary(t))
	r.Env = home.Env()
	r.Remit("install", cli.Name).OK()
	if cli.Name == agenttest.Copilot {
		r.Remit("install", "claude-code").OK() // Copilot runs those hooks too
	}
	var args []string
	if cli.Name == agenttest.Codex {
		// These settings replace the answers that a person gives in Codex's own dialogs.
		args = []string{"--dangerously-bypass-hook-trust"}
		r.Write(".codex/config.toml", r.Read(".codex/config.toml")+"default_tools_approval_mode = \"approve\"\nrequired = true\n")
	}
	r.Commit("install")
	if cli.Name == agenttest.OpenCode { // `opencode run` exits without waiting for the checks at the end of a turn
		home.Terminal(r.Dir, cli.Name, "--prompt", "go").Await("Done.")
		if status := r.Git("status", "--porcelain", "opencode.json", ".opencode"); status != "" {
			t.Errorf("OpenCode has changed what remit installed: %s", status)
		}
		return r, model
	}
	out, err := home.Headless(cli, r.Dir, "go", args...).CombinedOutput()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s", out[max(0, len(out)-6000):])
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return r, model
}

func hooksWant(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.1500s", what, part, text)
		}
	}
}

func hooksWantChanges(t *testing.T, r *remittest.Repo, client string, want ...string) {
	t.Helper()
	var got []string
	for _, record := range r.Records(trace.WriteEnd) {
		for _, file := range record.Files {
			got = append(got, file.Path)
		}
		if record.IntentID != "AUTH" || record.Metadata.Client != client {
			t.Errorf("recorded under %q, from %q", record.IntentID, record.Metadata.Client)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("recorded %v, want %v", got, want)
	}
}

func hooksSelect() agenttest.Step {
	return agenttest.Call("remit", "select_active_intent", map[string]any{"intent_id": "AUTH"})
}

func TestHooksGovernRealAgents(t *testing.T) {
	for _, name := range append(agenttest.Names(), agenttest.OpenCode) {
		t.Run(name, func(t *testing.T) {
			cli := agenttest.Install(t, name)
			agenttest.Tmux(t)
			remittest.Binary(t) // builds it while there is still a network
			if !agenttest.Isolate(t) {
				return
			}
			r, model := hooksRun(t, cli, "verify: {build: 'test -f auth/fixed.txt'}",
				agenttest.Write("auth/early.txt", "x\n"),
				hooksSelect(),
				agenttest.Write("auth/new.txt", "x\n"),
				agenttest.Write("pay/new.txt", "x\n"),
				agenttest.Read("auth/a.txt"),
				agenttest.Edit("auth/a.txt", "two\n", "2\n"),
				agenttest.Shell("sh stray.sh"),
				agenttest.Shell("rm auth/a.txt"),
				agenttest.Say("Finished."),
				agenttest.Write("auth/fixed.txt", "x\n"),
			)
			hooksWant(t, "the first request", model.Prompt(0), "AUTH: Rotate tokens")
			hooksWant(t, "a write before any intent", model.Result(0), "INTENT_REQUIRED", "You must cite a valid active Intent ID.")
			hooksWant(t, "a write out of scope", model.Result(3), "Scope Violation: AUTH is not authorized to edit pay/new.txt.")
			hooksWant(t, "a script's write out of scope", model.Result(6), "SCOPE_VIOLATION", "pay/b.txt")
			hooksWant(t, "a destructive command", model.Result(7), "APPROVAL_REQUIRED")
			hooksWant(t, "a stop with a failing check", model.Result(8), "AUTH does not pass its checks yet")
			if r.Exists("auth/early.txt") || r.Exists("pay/new.txt") {
				t.Error("a refused write was made")
			}
			hooksWantChanges(t, r, name, "auth/new.txt", "auth/a.txt", "auth/fixed.txt")
			if slices.ContainsFunc(r.Records(trace.Denied), func(r *trace.Record) bool { return r.Action() == "bypassed" }) {
				t.Error("the ledger says that a tool has bypassed the gate")
			}
			r.Remit("trace", "verify").OK()
			doctor := r.Remit("doctor").Stdout
			_, fired, _ := strings.Cut(doctor, "last fired")
			fired, _, _ = strings.Cut(fired, "\n")
			hooksWant(t, "doctor", doctor, "last fired", "pay/b.txt")
			if strings.Contains(fired, " never") {
				t.Errorf("a hook never fired:\n%s", doctor)
			}
		})
	}
}

func TestHooksTellATeammateWithoutRemit(t *testing.T) {
	cli := agenttest.Install(t, agenttest.Claude)
	remittest.Binary(t) // builds it while there is still a network
	if !agenttest.Isolate(t) {
		return
	}
	r := remittest.NewRepo(t, remittest.Files{".orchestration/active_intents.yaml": "active_intents: []\n"})
	r.Remit("install", "claude-code").OK()
	home := agenttest.NewHome(t)
	home.Add(cli, agenttest.NewModel(t, agenttest.Write("a.txt", "x\n")))
	out, err := home.Headless(cli, r.Dir, "go").CombinedOutput()
	hooksWant(t, "the output", string(out), "To install it")
	if err != nil || !r.Exists("a.txt") {
		t.Errorf("the teammate cannot work: %v", err)
	}
}

func TestHooksSandboxRealAgents(t *testing.T) {
	for _, name := range []string{agenttest.Claude, agenttest.Gemini, agenttest.Copilot} {
		t.Run(name, func(t *testing.T) {
			cli := agenttest.Install(t, name)
			remittest.Binary(t) // builds it while there is still a network
			if !agenttest.Isolate(t) {
				return
			}
			r, model := hooksRun(t, cli, "hooks: {sandbox: true}", hooksSelect(), agenttest.Shell("echo x >> auth/a.txt"), agenttest.Shell("sh stray.sh"))
			hooksWant(t, "the script's result", model.Result(2), "SCOPE_VIOLATION")
			hooksWantChanges(t, r, name, "auth/a.txt")
			if executions := r.Records(trace.ExecutionEnd); len(executions) > 0 && strings.Contains(string(executions[0].Payload), `"audit"`) {
				t.Skip("this machine has no sandbox, so the script's write could only be reported")
			}
			if r.Read("pay/b.txt") != "one\n" {
				t.Error("the script's write landed")
			}
		})
	}
}
