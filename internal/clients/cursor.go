package clients

import (
	"cmp"
	"path/filepath"
)

// Cursor is Cursor's name in `remit hook`.
const Cursor = "cursor"

func init() {
	register(Client{
		Name: Cursor, Title: "Cursor", Next: "Trust the folder, and switch remit on in Cursor's MCP settings.", Agent: &cursor, order: 40,
		parts:        []part{server{path: ".cursor/mcp.json", key: "mcpServers", typed: true, editor: true, root: "${workspaceFolder}"}, hookSettings{&cursor}},
		signs:        signs{program: "cursor", inProject: ".cursor .cursorrules", inHome: ".cursor"},
		settings:     []setting{{path: ".cursor/mcp.json"}, {path: cursor.File}},
		userSettings: func(home string) []string { return inFolder(filepath.Join(home, ".cursor"), "mcp.json", "hooks.json") },
	})
}

// Cursor is never told to ask, since it does not enforce that answer before a tool.
var cursor = Agent{
	Name: Cursor, File: ".cursor/hooks.json", versioned: true, editor: true, tellsThroughAgent: true,
	Events: []Event{
		{Name: "sessionStart", Moment: Start}, {Name: "preToolUse", Moment: Before},
		{Name: "postToolUse", Moment: After}, {Name: "postToolUseFailure", Moment: After}, {Name: "stop", Moment: Stop},
	},
	Trust: "Open the project's root in Cursor and trust it; its settings should list remit under Hooks.",
	tools: tools{
		shell: "Shell", write: "Write StrReplace Edit ApplyPatch", delete: "Delete",
		harmless: "Read Grep Glob List LS SemanticSearch ReadLints WebSearch WebFetch Fetch Task TodoWrite AskQuestion SwitchMode CreatePlan " +
			"ListMcpResources",
	},
	alsoRuns:  []string{Claude},
	recognise: func(e Envelope) bool { return e.CursorVersion != "" },
	// With failClosed, Cursor is reported to block every tool for which a hook does not say "allow", and remit never does.
	entry:  func(c hookCommand) any { return handler{Command: c.guarded, Timeout: c.seconds} },
	render: renderForCursor,
}

// renderForCursor always returns an object, since Cursor takes a hook that prints nothing for one that failed.
func renderForCursor(r Reply, e Event) []object {
	top := object{}
	switch {
	case e.Moment == Stop:
		top.put("followup_message", r.Refuse)
	case e.Moment != Before:
		top.put("additional_context", cmp.Or(r.Agent, r.Person))
	case r.Refuse != "":
		top = object{"permission": "deny", "agent_message": r.Refuse, "user_message": r.Refuse}
	}
	return []object{top}
}
