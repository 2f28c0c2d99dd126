package clients

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Claude is Claude Code's name in `remit hook`.
const Claude = "claude"

// Wake stands for the event in the one hook that can start a turn: Claude Code runs it in the background when a
// conversation opens.
const Wake = "Wake"

const claudeLocal = ".claude/settings.local.json"

// claudeRules are all that may change in the file that holds the hooks: Claude Code skips a whole file in which any
// other setting has a wrong value.
const claudeRules = "permissions.allow? permissions.ask? permissions.deny?"

// claudePreferences are the settings that Claude Code saves as a person answers its prompts and menus.
const claudePreferences = "permissions.allow permissions.ask permissions.deny? permissions.additionalDirectories permissions.defaultMode " +
	"enabledMcpjsonServers enableAllProjectMcpServers disabledMcpjsonServers? $schema model effortLevel alwaysThinkingEnabled outputStyle " +
	"language theme spinnerTipsEnabled prefersReducedMotion attribution includeCoAuthoredBy sandbox"

func init() {
	register(Client{
		Name: "claude-code", Title: "Claude Code", Agent: &claude, order: 30,
		Next:     "Start claude in this folder, and accept the project's MCP server.",
		parts:    []part{portable, hookSettings{&claude}},
		signs:    signs{program: "claude", inProject: ".claude CLAUDE.md"},
		settings: []setting{{path: portable.path}, {claude.File, claudeRules}, {claudeLocal, claudePreferences}},
		switches: []offSwitch{
			{claudeLocal, "disableAllHooks", true}, {"~/.claude/settings.json", "disableAllHooks", true},
			{claudeLocal, "disabledMcpjsonServers", name}, {claude.File, "disabledMcpjsonServers", name},
		},
		userSettings: func(home string) []string {
			return []string{
				filepath.Join(folderFrom("CLAUDE_CONFIG_DIR", home), ".claude.json"),
				filepath.Join(folderFrom("CLAUDE_CONFIG_DIR", filepath.Join(home, ".claude")), "settings.json"),
			}
		},
	})
}

var claude = Agent{
	Name: Claude, File: ".claude/settings.json", Rewrites: true,
	Events: []Event{
		{Name: "SessionStart", Moment: Start}, {Name: "UserPromptSubmit", Moment: Prompt}, {Name: "PreToolUse", Moment: Before},
		{Name: "PostToolUse", Moment: After}, {Name: "PostToolUseFailure", Moment: After}, {Name: "Stop", Moment: Stop},
	},
	Trust: "Start claude in the project's root and trust the folder; /hooks there should list remit.",
	tools: tools{shell: "Bash PowerShell Monitor", write: "Write Edit MultiEdit NotebookEdit", harmless: claudeHarmless},
	asks: func(e Envelope) bool {
		return e.PermissionMode != "bypassPermissions" && e.PermissionMode != "dontAsk" && os.Getenv("CLAUDE_CODE_ENTRYPOINT") != "sdk-cli"
	},
	ended: claudeEnded,
	entry: func(c hookCommand) any {
		hook := handler{Type: "command", Command: c.guarded, Timeout: c.seconds}
		if c.Moment == Before && c.guarded != c.direct {
			hook.OnFailure = "block" // by default, a crash or a time-out lets the tool run
		}
		if c.Moment == Start {
			wake := "remit hook " + Claude + " " + Wake
			if c.guarded != c.direct {
				wake = ifInstalled(wake, "true")
			}
			return group{[]handler{hook, {Type: "command", Command: wake, AsyncRewake: true}}}
		}
		return group{[]handler{hook}}
	},
	render: func(r Reply, e Event) []object { return nested(r, e, "updatedInput") },
}

// claudeEnded looks for the notice with which Claude Code wakes its model when a command ends. The hook for prompts gets
// it. Without that hook there is only the transcript, which may be written a moment too late.
func claudeEnded(e Envelope, callID string) bool {
	text := e.Notice()
	if text == "" {
		text = tailOf(e.Transcript)
	}
	_, notice, _ := strings.Cut(text, "<tool-use-id>"+callID+"</tool-use-id>")
	_, status, _ := strings.Cut(notice, "<status>")
	return strings.HasPrefix(status, "completed<") || strings.HasPrefix(status, "failed<")
}

func tailOf(file string) string {
	const tail = 1 << 20
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	_, _ = f.Seek(-tail, io.SeekEnd) // a shorter file is read from its start
	text, _ := io.ReadAll(f)
	return string(text)
}

const claudeHarmless = "Read Glob Grep LS LSP WebFetch WebSearch ToolSearch Skill AskUserQuestion TodoWrite Agent Task Workflow SendMessage " +
	"TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree " +
	"CronCreate CronDelete CronList ScheduleWakeup PushNotification ListMcpResourcesTool ReadMcpResourceTool"
