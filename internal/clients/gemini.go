package clients

import "path/filepath"

// Gemini is Gemini CLI's name in `remit hook`.
const Gemini = "gemini"

func init() {
	register(Client{
		Name: Gemini, Title: "Gemini CLI", Next: gemini.Trust, Agent: &gemini, order: 60,
		parts:    []part{server{path: gemini.File, key: "mcpServers"}, hookSettings{&gemini}},
		signs:    signs{program: "gemini", inProject: ".gemini GEMINI.md"},
		settings: []setting{{gemini.File, "$schema ui model general.vimMode tools.allowed mcpServers.*.trust mcpServers.*.timeout"}},
		switches: []offSwitch{{gemini.File, "hooksConfig enabled", false}, {gemini.File, "mcp excluded", name}},
		userSettings: func(home string) []string {
			return inFolder(filepath.Join(folderFrom("GEMINI_CLI_HOME", home), ".gemini"), "settings.json", "trustedFolders.json")
		},
	})
}

// Gemini is never told to ask, since it hangs if it has no terminal.
var gemini = Agent{
	Name: Gemini, File: ".gemini/settings.json", Rewrites: true,
	Events: []Event{{Name: "SessionStart", Moment: Start}, {Name: "BeforeTool", Moment: Before}, {Name: "AfterTool", Moment: After}, {Name: "AfterAgent", Moment: Stop}},
	Trust:  "Start gemini in the project's root and trust the folder; with --skip-trust or --acp it skips the hooks.",
	tools: tools{
		shell: "run_shell_command", write: "write_file replace",
		harmless: "read_file read_many_files list_directory glob grep_search search_file_content web_fetch google_web_search write_todos " +
			"ask_user activate_skill invoke_agent enter_plan_mode exit_plan_mode update_topic get_internal_docs",
	},
	entry: func(c hookCommand) any {
		return group{[]handler{{Type: "command", Command: c.guarded, Timeout: c.seconds * 1000}}}
	},
	render: func(r Reply, e Event) []object {
		specific := object{}.put("additionalContext", r.Agent)
		if r.Input != nil {
			specific["tool_input"] = r.Input
		}
		return object{}.put("systemMessage", r.Person).block(r).around(specific, e)
	},
}
