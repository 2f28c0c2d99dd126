package hook_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/testing/gittest"
	"remit/trace"
)

func (s session) install(name string) {
	s.Helper()
	edits := gittest.Must(gittest.Must(clients.Find(name)).Install(clients.Options{Root: s.repo.Root}))
	if err := clients.Apply(edits); err != nil {
		s.Fatal(err)
	}
}

func (s session) wantStanding(want ...string) {
	s.Helper()
	var got []string
	for _, b := range gittest.Must(s.repo.Breaches()) {
		got = append(got, b.Path)
	}
	if !slices.Equal(got, want) {
		s.Errorf("standing violations: %q, want %q", got, want)
	}
}

func (s session) wantTold(r reply, text string) {
	s.Helper()
	if !strings.Contains(r[s.context]+r.shown(), text) {
		s.Errorf("got %q, want to be told %q", r, text)
	}
}

// denials returns the action of each of the ledger's refusals.
func (s session) denials() (actions []string) {
	for entry, err := range trace.ScanFile(s.repo.Ledger.Path(), 0) {
		if err != nil {
			s.Fatal(err)
		} else if r := entry.Record(); r.Event == trace.Denied {
			actions = append(actions, r.Action())
		}
	}
	return actions
}

func TestAnEditorThatRunsAnothersHooksIsAnsweredInItsOwnTerms(t *testing.T) {
	for _, c := range []struct{ editor, other client }{{vscode, copilot}, {vscode, claude}, {cursor, claude}} {
		t.Run(c.editor.name+"/"+c.other.name, func(t *testing.T) {
			s := newSession(t, c.editor, "")
			s.hooksOf, s.before, s.after = c.other.name, c.other.before, c.other.after
			s.selectIntent()
			refused := s.writeHook(s.before, "docs/new")
			s.wantRefusal(refused, fault.ScopeViolation)
			if event, named := refused[specific+"hookEventName"]; named && event != "PreToolUse" {
				t.Errorf("VS Code drops an answer to %s", event)
			}
			s.wantRefusal(s.shellHook(s.before, "touch docs/new"), fault.ScopeViolation)
			s.wantSilence(s.write("src/new"))
			s.wantRecorded("src/new")

			s.install(c.editor.name)
			s.wantSilence(s.writeHook(s.before, "docs/new")) // its own hook answers
		})
	}
}

func TestEditorsOtherWriteTools(t *testing.T) {
	for _, c := range []struct {
		client
		tool, arguments string
	}{
		{vscode, "replace_string_in_file", `{"filePath": "docs/old", "oldString": "old", "newString": "new"}`},
		{vscode, "multi_replace_string_in_file", `{"replacements": [{"filePath": "src/old", "oldString": "old"}, {"filePath": "docs/old", "oldString": "old"}]}`},
		{vscode, "insert_edit_into_file", `{"filePath": "docs/old", "code": "new"}`},
		{vscode, "edit_notebook_file", `{"filePath": "docs/a.ipynb", "editType": "insert", "newCode": ["1", "2"]}`},
		{vscode, "apply_patch", `{"input": "*** Begin Patch\n*** Delete File: docs/old\n*** End Patch"}`},
		{cursor, "Delete", `{"file_path": "docs/old"}`},
		{cursor, "StrReplace", `{"path": "docs/old", "old_string": "old", "new_string": "new"}`},
		{opencode, "apply_patch", `{"patchText": "*** Begin Patch\n*** Delete File: docs/old\n*** End Patch"}`},
	} {
		t.Run(c.name+"/"+c.tool, func(t *testing.T) {
			s := newSession(t, c.client, "")
			s.selectIntent()
			s.wantRefusal(s.call(s.before, c.tool, c.arguments), fault.ScopeViolation)
		})
	}
}

// use runs a script between the two hooks of a tool, and returns the second one's reply.
func (s session) use(tool, script string) reply {
	s.Helper()
	s.wantSilence(s.call(s.before, tool, "{}"))
	s.sh(script)
	return s.call(s.after, tool, "{}")
}

func TestAnUnknownToolIsComparedAfterwards(t *testing.T) {
	forEachClient(t, `hooks: {read_only_tools: ["docs_*"]}`, func(s session) {
		s.wantSilence(s.use("browser_click", "true")) // it needs no intent to change nothing
		s.selectIntent()
		s.wantTold(s.use("codegen", "echo new >src/new; echo new >docs/old"), "docs/old")
		s.wantRecorded("src/new")
		s.wantSilence(s.use("docs_search", "echo person >docs/notes"))
		s.wantStanding("docs/old")
		s.wantTold(s.call(s.after, "unannounced", "{}"), "could not compare")
	})
}

func TestAnUnknownToolGetsNoPassOnAQuestion(t *testing.T) {
	s := newSession(t, claude, "autonomy: supervised")
	s.selectIntent()
	s.wantTold(s.use("mcp__files__write", "echo new >src/new"), "without the approval")
	s.wantStanding("src/new")
}

func TestARefusalThatAClientIgnoresIsTakenBack(t *testing.T) {
	s := newSession(t, claude, "")
	s.selectIntent()
	s.wantRefusal(s.writeHook(s.before, "docs/other"), fault.ScopeViolation)
	s.wantSilence(s.writeHook("PostToolUseFailure", "docs/other")) // obeyed, and reported as a failure

	s.wantRefusal(s.writeHook(s.before, "docs/new"), fault.ScopeViolation)
	s.sh("echo new >docs/new")
	s.wantTold(s.writeHook(s.after, "docs/new"), "although remit had refused it")
	s.wantStanding("docs/new")

	s.wantRefusal(s.shellHook(s.before, "touch docs/x"), fault.ScopeViolation)
	s.wantTold(s.shellHook(s.after, "touch docs/x"), "although remit had refused it")
	if got, want := strings.Join(s.denials(), " "), "refused refused bypassed violation refused bypassed"; got != want {
		t.Errorf("the ledger says %q, want %q", got, want)
	}
}

func TestAnEditThatIsSavedLateIsRecorded(t *testing.T) {
	s := newSession(t, vscode, "")
	s.selectIntent()
	s.wantSilence(s.writeHook(s.before, "src/new"))
	s.wantSilence(s.writeHook(s.after, "src/new"))
	s.wantSilence(s.call(s.before, "read_file", "{}"))
	s.sh("echo new >src/new")
	s.wantSilence(s.call(s.after, "read_file", "{}"))
	s.wantRecorded("src/new")

	s.sh("echo person >>src/new")
	s.call(s.stop, "", "{}")
	if ranges := gittest.Must(s.repo.Blame(t.Context(), "src/new", 2, 2)).Ranges; len(ranges) != 1 || ranges[0].IntentID != "" {
		t.Errorf("the person's line is blamed on %+v", ranges)
	}
}

func TestACommandInTheBackgroundIsWatched(t *testing.T) {
	s := newSession(t, claude, "hooks: {stop_checks: false}")
	stop := func(tasks string) reply {
		at := s
		at.members = fmt.Sprintf(`"background_tasks": [%s],`, tasks)
		return at.call(s.stop, "", "{}")
	}
	const server, running = `{"command": "npm run dev", "run_in_background": true}`, `{"type": "shell"}`
	s.selectIntent()
	s.wantSilence(s.call(s.before, "Bash", server))
	s.wantSilence(s.call(s.after, "Bash", server))
	s.sh("echo new >src/new; echo new >docs/old")
	s.wantSilence(s.write("src/written"))
	s.wantTold(s.call(s.before, "mcp__remit__complete_intent", "{}"), "docs/old")
	s.wantRecorded("src/new")
	s.wantSilence(stop(running))

	s.sh("echo person >docs/between-turns")
	s.wantTold(s.call(s.before, "Read", "{}"), "docs/between-turns changed while the agent was not at work")
	s.sh("echo new >docs/last")
	s.wantTold(stop(""), "docs/last")

	s.sh("echo person >docs/afterwards")
	s.wantSilence(s.call(s.before, "mcp__remit__complete_intent", "{}"))
	s.wantStanding("docs/last", "docs/old")
}

func TestACommandThatEndsBetweenTurnsAnswersForItsChanges(t *testing.T) {
	for status, standing := range map[string][]string{"completed": {"docs/old"}, "failed": {"docs/old"}, "killed": nil} {
		s := newSession(t, claude, "hooks: {stop_checks: false}")
		transcript := filepath.Join(t.TempDir(), "transcript")
		s.selectIntent()
		s.members = fmt.Sprintf(`"tool_use_id": "call1", "transcript_path": %q, "background_tasks": [{"type": "shell"}],`, transcript)
		for _, event := range []string{s.before, s.after, s.stop} {
			s.wantSilence(s.call(event, "Bash", `{"command": "make", "run_in_background": true}`))
		}
		s.sh(fmt.Sprintf("echo new >docs/old; echo '<tool-use-id>call1</tool-use-id> <status>%s</status>' >'%s'", status, transcript))
		s.wantTold(s.call(s.before, "Read", "{}"), "docs/old")
		s.wantStanding(standing...)
	}
}

func TestTheNoticeOfACommandsEndNeedsNoTranscript(t *testing.T) {
	s := newSession(t, claude, "hooks: {stop_checks: false}")
	s.selectIntent()
	s.members = `"tool_use_id": "call1", "background_tasks": [{"type": "shell"}],`
	for _, event := range []string{s.before, s.after, s.stop} {
		s.wantSilence(s.call(event, "Bash", `{"command": "make", "run_in_background": true}`))
	}
	s.sh("echo new >docs/old")
	s.members = `"prompt": "<task-notification><tool-use-id>call1</tool-use-id><status>completed</status>",`
	s.wantSilence(s.call("UserPromptSubmit", "", "{}"))
	s.members = ""
	s.wantTold(s.call(s.before, "Read", "{}"), "docs/old")
	s.wantStanding("docs/old")
}

func TestACommandThatAPersonSendsToTheBackgroundIsWatched(t *testing.T) {
	s := newSession(t, claude, "hooks: {stop_checks: false}")
	s.selectIntent()
	s.wantSilence(s.shellHook(s.before, "make"))
	s.members = `"tool_response": {"backgroundTaskId": "b1"},`
	s.wantSilence(s.shellHook(s.after, "make"))
	s.sh("echo new >docs/old")
	s.wantTold(s.call(s.stop, "", "{}"), "docs/old")
}

func TestNoChecksRunWhileASubAgentWorks(t *testing.T) {
	s := newSession(t, claude, `verify: {lint: "false"}`)
	s.selectIntent()
	s.write("src/new")
	waiting := s
	waiting.members = `"background_tasks": [{"type": "subagent"}],`
	s.wantSilence(waiting.call(s.stop, "", "{}"))
	if r := s.call(s.stop, "", "{}"); r["decision"] != "block" {
		t.Errorf("once it has ended: %q", r)
	}
}

func TestASubAgentsSelectionIsItsOwn(t *testing.T) {
	s := newSession(t, claude, "")
	s.sh(`echo 'active_intents: [{id: INT-a, name: A, owned_scope: [src]}, {id: INT-b, name: B, owned_scope: [docs]}]' >.orchestration/active_intents.yaml`)
	sub := s
	sub.members = `"agent_id": "one",`
	s.selectIntent()
	sub.wantSilence(sub.write("src/new"))
	sub.call(s.after, s.selectTool, `{"intent_id": "INT-b"}`)
	sub.wantSilence(sub.write("docs/new"))
	s.wantRefusal(s.writeHook(s.before, "docs/other"), fault.ScopeViolation)
}

func TestOnlySettingsThatCanSwitchRemitOffAreAViolation(t *testing.T) {
	const local, roo = ".claude/settings.local.json", ".roo/mcp.json"
	for _, c := range []struct {
		path, content string
		counts        bool
	}{
		{local, `{"permissions": {"allow": ["Bash(make *)"]}, "enabledMcpjsonServers": ["remit"]}`, false},
		{local, `{"disabledMcpjsonServers": ["other"], "model": "opus"}`, false},
		{roo, `{"mcpServers": {"remit": {"command": "remit", "alwaysAllow": ["read_file"]}}}`, false},
		{local, `{"disableAllHooks": true}`, true},
		{local, `{"disabledMcpjsonServers": ["remit"]}`, true},
		{local, `{"permissions": {"deny": ["mcp__remit"]}}`, true},
		{local, `{"env": {"PATH": "/tmp"}}`, true},
		{local, `{`, true},
		{".claude/settings.json", `{"model": 7}`, true},
		{roo, `{"mcpServers": {"remit": {"command": "remit", "disabled": true}}}`, true},
	} {
		t.Run(c.content, func(t *testing.T) {
			s := newSession(t, claude, "")
			s.sh(`mkdir .claude .roo; echo '{"mcpServers": {"remit": {"command": "remit"}}}' >.roo/mcp.json; echo ` + local + ` >.gitignore; commit`)
			s.selectIntent()
			s.wantSilence(s.shellHook(s.before, "make"))
			s.sh(fmt.Sprintf("echo '%s' >%s", c.content, c.path))
			if r := s.shellHook(s.after, "make"); c.counts {
				s.wantStanding(c.path)
			} else {
				s.wantSilence(r)
				s.wantSilence(s.write("src/new"))
			}
		})
	}
}
