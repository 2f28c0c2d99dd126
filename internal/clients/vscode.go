package clients

import "strings"

// VSCode is the name of VS Code's own agent in `remit hook`.
const VSCode = "vscode"

func init() {
	register(Client{
		Name: VSCode, Title: "VS Code", Agent: &vscode, order: 50,
		Next:     `Trust the folder, run "MCP: List Servers" and start remit.`,
		parts:    []part{server{path: ".vscode/mcp.json", key: "servers", typed: true, editor: true, root: "${workspaceFolder}"}, hookSettings{&vscode}},
		signs:    signs{program: "code", inProject: ".vscode/mcp.json"},
		settings: []setting{{path: ".vscode/mcp.json"}, {path: ".github/hooks"}},
		switches: []offSwitch{{".vscode/settings.json", "chat.useHooks", false}},
	})
}

// VS Code is never told to ask: its payload does not show whether it is set to approve everything by itself.
var vscode = Agent{
	Name: VSCode, File: ".github/hooks/remit-vscode.json", Rewrites: true, SavesLate: true, versioned: true, editor: true,
	Events: []Event{{Name: "SessionStart", Moment: Start}, {Name: "PreToolUse", Moment: Before}, {Name: "PostToolUse", Moment: After}, {Name: "Stop", Moment: Stop}},
	Trust:  `Open the project's root in VS Code, trust it, and leave the setting chat.useHooks on; /hooks in the chat should list remit.`,
	tools: tools{
		shell: "run_in_terminal",
		write: "create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file edit_notebook_file apply_patch",
		harmless: "read_file list_dir file_search grep_search semantic_search search_workspace_symbols list_code_usages test_search test_failure " +
			"get_errors get_changed_files read_project_structure get_search_view_results get_vscode_api get_project_setup_info fetch_webpage " +
			"github_repo open_simple_browser view_image manage_todo_list memory runSubagent search_subagent tool_search create_directory " +
			"get_terminal_output get_task_output terminal_selection terminal_last_command copilot_getNotebookSummary read_notebook_cell_output " +
			"vscode_askQuestions vscode_listCodeUsages vscode_get_confirmation vscode_get_confirmation_with_options " +
			"vscode_get_terminal_confirmation switch_agent execution_subagent resolve_memory_file_uri",
	},
	alsoRuns:  []string{Copilot, Claude},
	recognise: sentByVSCode,
	entry: func(c hookCommand) any {
		return handler{Type: "command", Command: c.guarded, Windows: c.direct, Timeout: c.seconds}
	},
	render: func(r Reply, e Event) []object {
		if e.Moment != Stop {
			return nested(r, e, "updatedInput")
		}
		return object{}.put("systemMessage", r.Person).around(object{}.block(r), e)
	},
}

// sentByVSCode tells VS Code from Copilot CLI, which sends a timestamp and the event's name too. VS Code puts its name
// in a call's id, and keeps the transcript in its chat extension's folder.
func sentByVSCode(e Envelope) bool {
	_, dated := e.Timestamp.(string)
	return dated && e.CursorVersion == "" &&
		(strings.Contains(strings.ToLower(e.Transcript), "copilot-chat") || strings.Contains(e.CallID, "__vscode-"))
}
