package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func TestHookGovernsEachClient(t *testing.T) {
	t.Parallel()
	for _, name := range []string{clients.Claude, clients.Gemini, clients.Copilot, clients.Codex} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newHookClient(t, name, "")
			c.Remit("install", name).OK()
			c.Commit("install")
			started := c.fire(clients.Start, hookTool{}).context()
			if c.want(started, "select_active_intent", "AUTH: Rotate tokens (auth)"); strings.Contains(started, "OLD") {
				t.Errorf("a closed intent is offered: %s", started)
			}
			c.use(c.shell("cat auth/a.txt"))
			c.refused(fault.IntentRequired, c.write("auth/new.txt", "x"))
			c.refused(fault.IntentRequired, c.shell("make"))
			if status := c.Git("status", "--porcelain"); status != "" {
				t.Errorf("reading and refusals left %q", status)
			}

			c.selects("AUTH")
			c.selects("OLD") // refused by the server, so it changes nothing
			c.use(c.write("auth/new.txt", "x"))
			c.use(c.edit("auth/a.txt", "two", "2"))
			c.want(c.refused(fault.ScopeViolation, c.edit("pay/b.txt", "one", "1")).Get("message").String(),
				"Scope Violation: AUTH is not authorized to edit pay/b.txt. Request scope expansion.")
			c.refused(fault.ProtectedPath, c.write(".orchestration/config.yaml", "mode: observe"))
			c.refused(fault.ScopeViolation, c.shell("cd pay && sed -i s/one/1/ b.txt"))
			c.refused(fault.Forbidden, c.shell("remit approve apr_1"))
			c.want(c.use(c.shell("sh stray.sh")).context(), "SCOPE_VIOLATION", "pay/b.txt")
			c.wantChanges("AUTH auth/new.txt:1-1, AUTH auth/a.txt:2-2, AUTH auth/a.txt:4-4")

			c.Remit("trace", "verify").OK()
			c.want(c.Remit("doctor").Stdout, "last fired: ", "Start just now", " never")
		})
	}
}

func TestHookKeepsConversationsApart(t *testing.T) {
	t.Parallel()
	first := newHookClient(t, clients.Claude, "")
	second, third := first, first
	second.session, third.session = "second", "third"
	first.selects("AUTH")
	second.selects("PAY")
	third.refused(fault.IntentRequired, third.write("auth/c.txt", "x"))
	first.refused(fault.ScopeViolation, first.write("pay/c.txt", "x"))
	second.use(second.write("pay/c.txt", "x"))
	first.use(first.write("auth/c.txt", "x"))
	first.wantChanges("PAY pay/c.txt:1-1, AUTH auth/c.txt:1-1")

	first.raw("PostToolUseFailure", `{"session_id": "first", "tool_name": "mcp__remit__select_active_intent", "tool_input": {"intent_id": "PAY"}}`)
	first.refused(fault.ScopeViolation, first.write("pay/d.txt", "x"))
	first.Env = append(first.Env, "REMIT_INTENT=PAY")
	first.use(first.write("pay/d.txt", "x"))
}

func TestHookLeavesAnUngovernedRepositoryAlone(t *testing.T) {
	t.Parallel()
	c := hookClient{Repo: remittest.NewRepo(t, nil), name: clients.Claude}
	all := c.fire(clients.Start, hookTool{}) + c.use(c.write("a.txt", "x")) + c.use(c.shell("rm a.txt")) + c.fire(clients.Stop, hookTool{}) + c.raw("PreToolUse", "{")
	if all != "" || c.Exists(".git/remit") || c.Exists(".orchestration") {
		t.Errorf("replied %q, or left files", all)
	}
}

func TestHookPaths(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.selects("AUTH")
	for link, target := range map[string]string{c.Path("auth/out"): c.Home, c.Path("auth/to-pay"): "../pay", filepath.Join(c.Home, "in"): c.Path("pay/b.txt")} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	c.use(c.write(filepath.Join(c.Home, ".claude/plans/plan.md"), "x"))
	c.use(c.shell("echo x > ~/notes.txt"))
	c.refused(fault.ProtectedPath, c.write(filepath.Join(c.Home, ".claude/settings.json"), "{}"))
	c.refused(fault.ProtectedPath, c.shell("rm -r ~/.codex ~/.claude"))
	c.refused(fault.ProtectedPath, c.write(".claude/settings.local.json", "{}"))
	c.refused(fault.OutsideWorkspace, c.write("auth/out/a.txt", "x"))
	c.refused(fault.ScopeViolation, c.write("auth/to-pay/b.txt", "x"))
	c.refused(fault.ScopeViolation, c.write(filepath.Join(c.Home, "in"), "x"))
	c.wantChanges("")

	// The agent has left the repository with cd.
	away := c
	away.extra = remittest.Args{"cwd": c.Home}
	away.refused(fault.ScopeViolation, c.write("pay/c.txt", "x"))
	away.refused(fault.ScopeViolation, c.shell("touch ../shop/pay/c.txt"))
	away.use(c.shell("ls"))
}

func TestHookFailsClosed(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.selects("AUTH")
	for _, payload := range []string{"", "{", "{}", `{"tool_name": "Write", "tool_input": {"file_path": 7}}`, `{"tool_name": "Write", "tool_input": {}}`, `{"tool_name": "Bash"}`} {
		c.want(c.raw("PreToolUse", payload).reason(), "VALIDATION_ERROR")
	}
	c.refused(fault.Validation, c.shell("echo 'open"))
	unjudged := c.write("auth/unjudged.txt", "x")
	unjudged.do()
	c.want(c.fire(clients.After, unjudged).context(), "without passing the gate")

	c.Write(".orchestration/config.yaml", "autonomy: cautious\nmdoe: observe\n")
	c.want(c.refused(fault.Config, c.write("auth/new.txt", "x")).Get("message").String(), "config.yaml:2")
	c.refused(fault.Config, c.shell("make"))
	c.use(c.shell("cat .orchestration/config.yaml"))
	c.use(hookTool{"Read", remittest.Args{"file_path": "auth/a.txt"}, func() {}})
	for _, reply := range []hookReply{c.fire(clients.Start, hookTool{}), c.fire(clients.Stop, hookTool{})} {
		if c.want(reply.get("systemMessage"), "config.yaml:2"); reply.decision() != "" {
			t.Errorf("blocked: %s", reply)
		}
	}
	if reply := c.raw("UserPromptSubmit", `{"prompt": "fix it"}`); reply != "" {
		t.Errorf("the person's prompt got %s", reply)
	}
}

func TestHookAsksWhereTheClientCan(t *testing.T) {
	t.Parallel()
	claude := newHookClient(t, clients.Claude, "autonomy: supervised")
	claude.selects("AUTH")
	for _, tool := range []hookTool{claude.write("auth/new.txt", "x"), claude.shell("rm auth/a.txt")} {
		if reply := claude.fire(clients.Before, tool); reply.decision() != "ask" {
			t.Fatalf("got %s", reply)
		}
		tool.do()
		claude.fire(clients.After, tool)
	}
	claude.wantChanges("AUTH auth/new.txt:1-1, AUTH auth/a.txt")
	if approvals := claude.Records(trace.Approval); len(approvals) != 2 {
		t.Errorf("%d approvals are in the ledger, want 2", len(approvals))
	}

	bypassing, codex := claude, claude
	bypassing.extra, codex.name = remittest.Args{"permission_mode": "bypassPermissions"}, clients.Codex
	bypassing.refused(fault.ApprovalRequired, claude.shell("git push"))
	codex.selects("PAY")
	for _, tool := range []hookTool{codex.edit("pay/b.txt", "one", "1"), codex.shell("touch pay/c.txt")} {
		codex.Remit("approve", codex.refused(fault.ApprovalRequired, tool).Get("approval_id").String()).OK()
		codex.use(tool)
		codex.refused(fault.ApprovalRequired, tool)
	}
}

func TestHookPatches(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Codex, "")
	c.selects("AUTH")
	c.refused(fault.ScopeViolation, hookPatch("*** Add File: auth/x.txt\n+x\n*** Update File: pay/b.txt\n@@\n-one\n+1\n", nil))
	c.refused(fault.ScopeViolation, hookPatch("*** Update File: auth/a.txt\n*** Move to: pay/a.txt\n", nil))
	c.refused(fault.ApprovalRequired, hookPatch("*** Delete File: auth/a.txt\n", nil))
	c.use(hookPatch("*** Update File: auth/a.txt\n*** Move to: auth/b.txt\n@@\n two\n-three\n+3\n", func() {
		c.Run("rm", "auth/a.txt").OK()
		c.Write("auth/b.txt", "one\ntwo\n3\n")
	}))
	c.wantChanges("AUTH auth/a.txt, AUTH auth/b.txt:3-3")
}

func TestHookRecordsEditsThatWereClearedTogether(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Gemini, "")
	c.selects("AUTH")
	edits := []hookTool{c.edit("auth/a.txt", "one", "1"), c.edit("auth/a.txt", "three", "3")}
	for _, edit := range edits {
		c.fire(clients.Before, edit)
	}
	for _, edit := range edits {
		edit.do()
		c.fire(clients.After, edit)
	}
	c.wantChanges("AUTH auth/a.txt:1-1, AUTH auth/a.txt:3-3")
}

func TestHookReportsBrokenContracts(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.Write(".orchestration/contracts/style.contract.yaml", `contract: {name: style, type: patterns}
checks:
  - {id: no-debugger, type: regex, severity: error, applies_to: {paths: ["**"]}, config: {pattern: debugger, mode: forbid}, fix_hint: Take it out.}
`)
	c.selects("AUTH")
	c.want(c.use(c.write("auth/x.js", "debugger")).context(), "auth/x.js:1", "no-debugger", "Take it out.")
}

func TestHookHoldsToAPhasesTools(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.Write(".orchestration/workflows/polish.yaml", "phases: [{name: edit, run: 'true', write: [auth], tools: [edit_file]}]\n")
	c.Write(".orchestration/active_intents.yaml", "active_intents: [{id: AUTH, name: Polish, owned_scope: [auth], workflow: polish}]\n")
	c.selects("AUTH")
	c.use(c.edit("auth/a.txt", "one", "1"))
	c.use(c.shell("cat auth/a.txt"))
	c.refused(fault.PhaseViolation, c.write("auth/new.txt", "x"))
	c.refused(fault.PhaseViolation, c.shell("make"))
}

func TestHookInObserveMode(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "mode: observe\nverify: {build: 'false'}")
	c.want(c.use(c.write("pay/new.txt", "x")).get("systemMessage"), "Observe mode", "Intent ID")
	c.selects("AUTH")
	c.want(c.use(c.edit("pay/b.txt", "one", "1")).context(), "Scope Violation")
	c.want(c.use(c.shell("rm pay/new.txt")).context(), "Scope Violation")
	c.wantChanges(" pay/new.txt:1-1, AUTH pay/b.txt:1-1, AUTH pay/new.txt")
	c.refused(fault.ProtectedPath, c.write(".orchestration/config.yaml", ""))
	if reply := c.fire(clients.Stop, hookTool{}); reply.decision() != "" || !strings.Contains(reply.get("systemMessage"), "does not pass") {
		t.Errorf("at stop: %s", reply)
	}
}

func TestHookAtStop(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "verify: {build: 'grep -q fixed auth/a.txt'}")
	stop := func() hookReply { return c.fire(clients.Stop, hookTool{}) }
	c.selects("AUTH")
	if reply := stop(); reply != "" {
		t.Errorf("before any change: %s", reply)
	}
	c.use(c.edit("auth/a.txt", "one", "broken"))
	for range 2 {
		if reply := stop(); reply.decision() != "block" || !strings.Contains(reply.reason(), "build") {
			t.Fatalf("not sent back: %s", reply)
		}
	}
	if reply := stop(); reply.decision() != "" || !strings.Contains(reply.get("systemMessage"), "AUTH does not pass") {
		t.Errorf("the person is not told: %s", reply)
	}
	if reply := stop(); reply != "" {
		t.Errorf("a turn without a change: %s", reply)
	}
	c.use(c.edit("auth/a.txt", "broken", "fixed"))
	if reply := stop(); reply != "" {
		t.Errorf("with the checks passing: %s", reply)
	}
}

func TestHookRunsCommandsThroughExec(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "hooks: {sandbox: true}")
	c.selects("AUTH")
	if reply := c.fire(clients.Before, c.shell("cd auth")); reply != "" {
		t.Errorf("a command that only reads got %s", reply)
	}
	reply := c.fire(clients.Before, c.shell(`echo "it's" >> auth/a.txt`))
	if reply.decision() != "" {
		t.Errorf("the rewrite decides: %s", reply)
	}
	c.Run("sh", "-c", reply.get("hookSpecificOutput.updatedInput.command")).OK()
	c.want(c.Read("auth/a.txt"), "it's\n")
	c.wantChanges("AUTH auth/a.txt:4-4")
	c.want(c.Read(trace.LedgerFile), `"type":"ai"`)
}

func TestHookOfClaudeRunByCopilot(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.extra = remittest.Args{"timestamp": "2026-01-01T00:00:00Z"}
	write := hookTool{name: "Write", input: remittest.Args{"path": "pay/c.txt", "file_text": "x"}}
	c.refused(fault.IntentRequired, write)
	c.Remit("install", "copilot").OK()
	if reply := c.fire(clients.Before, write); reply != "" {
		t.Errorf("both hooks answer: %s", reply)
	}
}

func TestHookInATasksWorktree(t *testing.T) {
	t.Parallel()
	main := newHookClient(t, clients.Claude, "autonomy: supervised")
	const id = "tsk_0123456789"
	main.Git("worktree", "add", "-q", "--detach", "../"+id)
	if err := (task.Marker{Task: id, Intent: "AUTH", Root: main.Dir}).Leave(main.Path(".git/worktrees/" + id)); err != nil {
		t.Fatal(err)
	}
	c := main
	c.Repo = main.In("../" + id)
	c.refused(fault.ScopeViolation, c.write("pay/c.txt", "x"))
	c.refused(fault.Forbidden, c.shell("remit approve apr_1"))
	all := c.fire(clients.Start, hookTool{}) + c.use(c.write("auth/c.txt", "x")) + c.use(c.shell("touch auth/d.txt")) + c.fire(clients.Stop, hookTool{})
	if all != "" || c.Exists(trace.LedgerFile) || main.changes() != "" || len(main.Records(trace.Denied)) > 0 {
		t.Errorf("replied %q, or recorded", all)
	}
}
