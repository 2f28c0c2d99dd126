package hook_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/hook"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// client is how one agent CLI words its payloads, and the replies that it expects.
type client struct {
	name                       string
	start, before, after, stop string // events
	payload                    string // takes the folder, the tool and its arguments
	selectTool, shellTool      string
	writeTool, writeArgs       string // writeArgs takes the path of a file that gets "new\n"

	// These are paths in a reply.
	decision, reason, context, rewritten string
	deny                                 string // the decision that refuses a tool
	sendBack                             string // the reason for which the agent may not stop
	mute                                 bool   // it shows a person nothing that a hook says
}

const (
	snakeCase = `{"session_id": "s", "cwd": %q, "tool_name": %q, "tool_input": %s}`
	specific  = "hookSpecificOutput."
)

var (
	claude = client{
		name: "claude", start: "SessionStart", before: "PreToolUse", after: "PostToolUse", stop: "Stop",
		sendBack: "reason", payload: snakeCase, selectTool: "mcp__remit__select_active_intent", shellTool: "Bash",
		writeTool: "Write", writeArgs: `{"file_path": "%s", "content": "new\n"}`,
		decision: specific + "permissionDecision", deny: "deny", reason: specific + "permissionDecisionReason",
		context: specific + "additionalContext", rewritten: specific + "updatedInput.command",
	}
	gemini = client{
		name: "gemini", start: "SessionStart", before: "BeforeTool", after: "AfterTool", stop: "AfterAgent",
		sendBack: "reason", payload: snakeCase, selectTool: "mcp_remit_select_active_intent", shellTool: "run_shell_command",
		writeTool: "write_file", writeArgs: `{"file_path": "%s", "content": "new\n"}`,
		decision: "decision", deny: "block", reason: "reason",
		context: specific + "additionalContext", rewritten: specific + "tool_input.command",
	}
	copilot = client{
		name: "copilot", start: "sessionStart", before: "preToolUse", after: "postToolUse", stop: "agentStop",
		payload:  `{"sessionId": "s", "timestamp": 1, "cwd": %q, "toolName": %q, "toolArgs": %s}`,
		sendBack: "reason", selectTool: "remit-select_active_intent", shellTool: "bash",
		writeTool: "create", writeArgs: `{"path": "%s", "file_text": "new\n"}`,
		decision: "permissionDecision", deny: "deny", reason: "permissionDecisionReason",
		context: "additionalContext", rewritten: "modifiedArgs.command",
	}
	codex = client{
		name: "codex", start: "SessionStart", before: "PreToolUse", after: "PostToolUse", stop: "Stop",
		sendBack: "reason", payload: snakeCase, selectTool: "mcp__remit__select_active_intent", shellTool: "Bash",
		writeTool: "apply_patch", writeArgs: `{"command": "*** Begin Patch\n*** Add File: %s\n+new\n*** End Patch"}`,
		decision: specific + "permissionDecision", deny: "deny", reason: specific + "permissionDecisionReason",
		context: specific + "additionalContext",
	}
	vscode = client{
		name: "vscode", start: "SessionStart", before: "PreToolUse", after: "PostToolUse", stop: "Stop",
		payload: `{"timestamp": "2026-01-01T00:00:00.000Z", "session_id": "s", "transcript_path": "/storage/GitHub.copilot-chat/transcripts/s.jsonl",
			"cwd": %q, "tool_name": %q, "tool_input": %s}`,
		selectTool: "mcp_remit_select_active_intent", shellTool: "run_in_terminal",
		writeTool: "create_file", writeArgs: `{"filePath": "%s", "content": "new\n"}`,
		decision: specific + "permissionDecision", deny: "deny", reason: specific + "permissionDecisionReason",
		context: specific + "additionalContext", rewritten: specific + "updatedInput.command", sendBack: specific + "reason",
	}
	cursor = client{
		name: "cursor", start: "sessionStart", before: "preToolUse", after: "postToolUse", stop: "stop",
		payload:    "\ufeff\ufeff" + `{"conversation_id": "s", "cursor_version": "3.0.0", "cwd": "", "workspace_roots": [%q], "tool_name": %q, "tool_input": %s}`,
		selectTool: "MCP:select_active_intent", shellTool: "Shell",
		writeTool: "Write", writeArgs: `{"file_path": "%s", "content": "new\n"}`,
		decision: "permission", deny: "deny", reason: "agent_message", context: "additional_context", sendBack: "followup_message", mute: true,
	}
	opencode = client{
		name: "opencode", start: "session.created", before: "tool.execute.before", after: "tool.execute.after", stop: "session.idle",
		payload: snakeCase, selectTool: "remit_select_active_intent", shellTool: "bash",
		writeTool: "write", writeArgs: `{"filePath": "%s", "content": "new\n"}`,
		reason: "refuse", context: "agent", rewritten: "args.command", sendBack: "refuse",
	}
)

// session is one conversation of a client, in a repository where INT-a owns src.
type session struct {
	*testing.T
	client
	repo    *governance.Repo
	hooksOf string // the client whose hook files it runs, if not its own
	members string // further members of each payload, each with a comma after it
}

func newSession(t *testing.T, c client, config string) session {
	root := gittest.Init(t, `mkdir src docs .orchestration; echo old >src/old; echo old >docs/old
echo 'echo new >docs/old' >stray.sh
echo 'active_intents: [{id: INT-a, name: A, status: IN_PROGRESS, owned_scope: [src]}]' >.orchestration/active_intents.yaml
echo '`+config+`' >.orchestration/config.yaml; commit`)
	// A hook also looks for a repository around its working directory.
	t.Chdir(root)
	repo := governance.Open(gittest.Must(workspace.At(root)))
	t.Cleanup(repo.Close)
	return session{T: t, client: c, repo: repo}
}

func forEachClient(t *testing.T, config string, test func(s session)) {
	for _, c := range []client{claude, gemini, copilot, codex, vscode, cursor, opencode} {
		t.Run(c.name, func(t *testing.T) { test(newSession(t, c, config)) })
	}
}

// reply is a hook's output, by the dotted path of each member.
type reply map[string]string

func (r reply) add(prefix string, members map[string]any) {
	for key, value := range members {
		if inner, ok := value.(map[string]any); ok {
			r.add(prefix+key+".", inner)
		} else {
			r[prefix+key] = fmt.Sprint(value)
		}
	}
}

// shown returns the text for the person, which Copilot takes as a progress line.
func (r reply) shown() string { return r["systemMessage"] + r["message"] + r["person"] }

func (s session) send(event, payload string) reply {
	s.Helper()
	var out strings.Builder
	if err := hook.Run(s.Context(), cmp.Or(s.hooksOf, s.name), event, strings.NewReader(payload), &out); err != nil {
		s.Fatal(err)
	}
	r := reply{}
	for line := range strings.Lines(out.String()) {
		var members map[string]any
		if err := json.Unmarshal([]byte(line), &members); err != nil {
			s.Fatalf("%v: %s", err, line)
		}
		r.add("", members)
	}
	return r
}

func (s session) call(event, tool, arguments string) reply {
	s.Helper()
	return s.send(event, strings.Replace(fmt.Sprintf(s.payload, s.repo.Root, tool, arguments), "{", "{"+s.members, 1))
}

func (s session) selectIntent() {
	s.Helper()
	s.wantSilence(s.call(s.after, s.selectTool, `{"intent_id": "INT-a"}`))
}

func (s session) writeHook(event, path string) reply {
	s.Helper()
	return s.call(event, s.writeTool, fmt.Sprintf(s.writeArgs, path))
}

// write creates a file between its two hooks, and returns the second one's reply.
func (s session) write(path string) reply {
	s.Helper()
	s.wantSilence(s.writeHook(s.before, path))
	s.sh("echo new >" + path)
	return s.writeHook(s.after, path)
}

func (s session) shellHook(event, command string) reply {
	s.Helper()
	return s.call(event, s.shellTool, fmt.Sprintf(`{"command": %q}`, command))
}

// shell runs a command between its two hooks, and returns the second one's reply.
func (s session) shell(command string) reply {
	s.Helper()
	s.wantSilence(s.shellHook(s.before, command))
	s.sh(command)
	return s.shellHook(s.after, command)
}

func (s session) sh(script string) { gittest.Sh(s.T, s.repo.Root, script) }

func (s session) wantSilence(r reply) {
	s.Helper()
	if len(r) > 0 {
		s.Fatalf("got %q, want no reply", r)
	}
}

func (s session) wantRefusal(r reply, code fault.Code) {
	s.Helper()
	var body struct{ Error struct{ Code fault.Code } }
	err := json.Unmarshal([]byte(r[s.reason]), &body)
	if err != nil || r[s.decision] != s.deny || body.Error.Code != code {
		s.Errorf("got %q, want a refusal with %s", r, code)
	}
}

func (s session) wantRecorded(path string) {
	s.Helper()
	ranges := gittest.Must(s.repo.Blame(s.Context(), path, 0, 0)).Ranges
	if len(ranges) != 1 || ranges[0].IntentID != "INT-a" || ranges[0].Client != s.name {
		s.Errorf("%s is blamed on %+v", path, ranges)
	}
}

func TestStartListsTheOpenIntents(t *testing.T) {
	forEachClient(t, "", func(s session) {
		if r := s.call(s.start, "", "{}"); !strings.Contains(r[s.context], "- INT-a: A (src)") {
			s.Errorf("got %q", r)
		}
		if hook.LastFired(s.repo, s.name, s.start).IsZero() || !hook.LastFired(s.repo, s.name, s.stop).IsZero() {
			s.Error("LastFired does not tell which hook has run")
		}
	})
}

func TestWritesAreJudgedAndRecorded(t *testing.T) {
	forEachClient(t, "", func(s session) {
		s.wantRefusal(s.writeHook(s.before, "src/new"), fault.IntentRequired)
		s.selectIntent()
		s.wantRefusal(s.writeHook(s.before, "docs/new"), fault.ScopeViolation)
		s.wantRefusal(s.writeHook(s.before, ".orchestration/config.yaml"), fault.ProtectedPath)
		s.wantRefusal(s.writeHook(s.before, filepath.Join(governance.PrivateDir(), "file")), fault.ProtectedPath)
		s.wantSilence(s.writeHook(s.before, filepath.Join(s.TempDir(), "plan.md")))
		s.wantSilence(s.write("src/new"))
		s.wantRecorded("src/new")
	})
}

func TestCommandsAreJudgedAndRecorded(t *testing.T) {
	forEachClient(t, "", func(s session) {
		s.wantSilence(s.shell("cat src/old"))
		s.selectIntent()
		s.wantRefusal(s.shellHook(s.before, "echo new >docs/new"), fault.ScopeViolation)
		s.wantSilence(s.shell("echo new >src/new"))
		s.wantRecorded("src/new")

		// The script's write cannot be seen in the command, so it is found afterwards.
		r := s.shell("sh stray.sh")
		standing := gittest.Must(s.repo.Breaches())
		if len(standing) != 1 || standing[0].Path != "docs/old" || !strings.Contains(r[s.context], "docs/old") || !s.mute && !strings.Contains(r.shown(), "remit resolve") {
			s.Errorf("got %q, with standing violations %+v", r, standing)
		}
	})
}

func TestOnlyClaudeAsksThePersonItself(t *testing.T) {
	forEachClient(t, "", func(s session) {
		s.selectIntent()
		r := s.shellHook(s.before, "git reset --hard")
		if s.name != claude.name {
			s.wantRefusal(r, fault.ApprovalRequired)
		} else if r[s.decision] != "ask" || !strings.HasPrefix(r[s.reason], "remit asks first: ") {
			s.Errorf("got %q", r)
		}
	})
}

func TestCommandsAreRewrittenForTheSandbox(t *testing.T) {
	forEachClient(t, "hooks: {sandbox: true}", func(s session) {
		s.selectIntent()
		r := s.shellHook(s.before, "touch src/new")
		if s.rewritten == "" {
			s.wantSilence(r)
		} else if !strings.HasSuffix(r[s.rewritten], " exec --intent INT-a --client "+s.name+" -- 'touch src/new'") || r[s.decision] != "" {
			s.Errorf("got %q", r)
		}
	})
}

func TestObserveModeWarnsAndDoesNotRefuse(t *testing.T) {
	forEachClient(t, "mode: observe", func(s session) {
		s.selectIntent()
		if r := s.write("docs/new"); !strings.Contains(r[s.context], "docs/new") || !s.mute && !strings.Contains(r.shown(), "docs/new") {
			s.Errorf("got %q", r)
		}
		s.wantRecorded("docs/new")
	})
}

func TestStopSendsTheAgentBackThenTellsThePerson(t *testing.T) {
	forEachClient(t, `{verify: {lint: "false"}, hooks: {stop_retries: 1}}`, func(s session) {
		stop := func() reply { return s.call(s.stop, "", "{}") }
		s.selectIntent()
		s.wantSilence(stop())
		s.write("src/new")
		if r := stop(); s.sendBack == "reason" && r["decision"] != "block" || !strings.Contains(r[s.sendBack], "lint") {
			s.Errorf("the first stop got %q", r)
		}
		if r := stop(); r[s.sendBack] != "" || !s.mute && !strings.Contains(r.shown(), "does not pass its checks") {
			s.Errorf("the second stop got %q", r)
		}
	})
}

func TestAnUnreadableCallIsRefusedOnlyWhereRemitGoverns(t *testing.T) {
	forEachClient(t, "", func(s session) {
		s.wantRefusal(s.send(s.before, "{"), fault.Validation)
		s.wantRefusal(s.call(s.before, s.shellTool, "{}"), fault.Validation)
		s.sh("rm -r .orchestration")
		s.wantSilence(s.send(s.before, "{"))
		s.wantSilence(s.writeHook(s.before, "docs/new"))
	})
}

func TestABrokenPolicyStopsChangesButNotReading(t *testing.T) {
	forEachClient(t, "mode: [", func(s session) {
		s.wantRefusal(s.writeHook(s.before, "src/new"), fault.Config)
		s.wantRefusal(s.shellHook(s.before, "touch src/new"), fault.Config)
		s.wantSilence(s.shellHook(s.before, "cat .orchestration/config.yaml"))
	})
}

func TestAnUnknownClientOrEventFailsOnlyAToolCall(t *testing.T) {
	for _, c := range []struct {
		client, event, payload string
		fails                  bool
	}{
		{"other", "PreToolUse", "{}", true},
		{"claude", "NewEvent", `{"tool_name": "Write"}`, true},
		{"claude", "NewEvent", "{}", false},
	} {
		if err := hook.Run(t.Context(), c.client, c.event, strings.NewReader(c.payload), io.Discard); (err != nil) != c.fails {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
