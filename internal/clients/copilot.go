package clients

import "path/filepath"

// Copilot is Copilot CLI's name in `remit hook`.
const Copilot = "copilot"

func init() {
	register(Client{
		Name: Copilot, Title: "Copilot CLI", Next: copilot.Trust, Agent: &copilot, order: 70,
		parts: []part{portable, hookSettings{&copilot}},
		signs: signs{program: "copilot", inProject: ".github/copilot"},
		settings: []setting{
			{path: ".github/hooks"}, {path: ".github/mcp.json"},
			{".github/copilot/settings.json", "model effortLevel"}, {".github/copilot/settings.local.json", "model effortLevel"},
		},
		userSettings: func(home string) []string {
			return inFolder(folderFrom("COPILOT_HOME", filepath.Join(home, ".copilot")), "config.json", "settings.json", "mcp-config.json", "hooks")
		},
	})
}

// Copilot refuses the tool when a hook answers "ask". In another client's hooks it gives its tools Claude Code's names.
var copilot = Agent{
	Name: Copilot, File: ".github/hooks/remit.json", Rewrites: true, versioned: true, tellsThroughAgent: true,
	Events: []Event{
		{Name: "sessionStart", Moment: Start}, {Name: "preToolUse", Moment: Before},
		{Name: "postToolUse", Moment: After}, {Name: "postToolUseFailure", Moment: After}, {Name: "agentStop", Moment: Stop},
	},
	Trust: "Start copilot in the project's root and trust the folder; with -p it skips the hooks unless given --trust-folder.",
	tools: tools{
		shell: "bash powershell Bash PowerShell", write: "create edit str_replace_editor apply_patch Write Edit",
		harmless: "view glob grep rg web_fetch web_search task read_agent list_agents ask_user report_intent update_todo skill sql store_memory " +
			"read_bash list_bash stop_bash read_powershell list_powershell stop_powershell exit_plan_mode task_complete " + claudeHarmless,
	},
	alsoRuns:  []string{VSCode, Claude},
	recognise: func(e Envelope) bool { return e.Timestamp != nil && e.CursorVersion == "" && !sentByVSCode(e) },
	entry: func(c hookCommand) any {
		return handler{Type: "command", Bash: c.guarded, PowerShell: c.direct, TimeoutSec: c.seconds}
	},
	render: renderForCopilot,
}

func renderForCopilot(r Reply, e Event) (lines []object) {
	if r.Person != "" { // Copilot shows a person nothing but progress lines
		lines = append(lines, object{"type": "progress", "message": r.Person})
	}
	top := object{}.put("additionalContext", r.Agent)
	if e.Moment == Stop {
		top.block(r)
	} else if top.decide(r); r.Refuse != "" {
		// Should a later VS Code be taken for Copilot, it still hears the refusal.
		top["hookSpecificOutput"] = object{}.decide(r)
	}
	if r.Input != nil {
		top["modifiedArgs"] = r.Input
	}
	if len(top) > 0 {
		lines = append(lines, top)
	}
	return lines
}
