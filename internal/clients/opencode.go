package clients

import (
	"bytes"
	_ "embed" // for the plug-in
	"errors"
	"path/filepath"
)

// OpenCode is OpenCode's name in `remit hook`.
const OpenCode = "opencode"

// openCodePreferences are the settings that cannot reach remit. OpenCode adds $schema by itself.
const openCodePreferences = "$schema model small_model theme"

func init() {
	register(Client{
		Name: OpenCode, Title: "OpenCode", Next: opencode.Trust, Agent: &opencode, order: 90,
		parts: []part{openCodeServer{}, plugin{}},
		signs: signs{program: "opencode", inProject: ".opencode opencode.json opencode.jsonc"},
		settings: []setting{
			{"opencode.json", openCodePreferences}, {"opencode.jsonc", openCodePreferences}, // at any depth, so in .opencode too
			{path: ".opencode/plugins"}, {path: ".opencode/plugin"}, {path: ".opencode/tools"}, {path: ".opencode/tool"},
		},
		switches: []offSwitch{{"opencode.json", "mcp remit enabled", false}},
		userSettings: func(home string) []string {
			config := filepath.Join(folderFrom("XDG_CONFIG_HOME", filepath.Join(home, ".config")), "opencode")
			return inFolder(config, "opencode.json", "opencode.jsonc", "config.json", "plugins", "plugin", "tools", "tool")
		},
	})
}

// OpenCode has no hook commands. A plug-in sends its events to remit, and carries out the replies.
var opencode = Agent{
	Name: OpenCode, File: ".opencode/plugins/remit.js", Rewrites: true,
	Events: []Event{
		{Name: "session.created", Moment: Start}, {Name: "tool.execute.before", Moment: Before},
		{Name: "tool.execute.after", Moment: After}, {Name: "session.idle", Moment: Stop},
	},
	Trust: "Start opencode in the project; with --pure it skips plug-ins.",
	tools: tools{
		shell: "bash", write: "write edit multiedit apply_patch patch",
		harmless: "read glob grep list lsp webfetch websearch codesearch task batch skill question todowrite todoread plan_enter plan_exit invalid",
	},
	render: func(r Reply, _ Event) []object {
		top := object{}.put("refuse", r.Refuse).put("agent", r.Agent).put("person", r.Person)
		if r.Input != nil {
			top["args"] = r.Input
		}
		return top.around(nil, Event{})
	},
}

// openCodeServer is remit's entry in OpenCode's settings, which has the program and its arguments in one list.
type openCodeServer struct{}

func (openCodeServer) file() string { return "opencode.json" }

// openCodeSchema is a member that OpenCode would add at its first start, and so leave a change that nobody has made.
const openCodeSchema = "https://opencode.ai/config.json"

func (openCodeServer) add(data []byte, o Options) ([]byte, error) {
	if len(data) == 0 {
		data = []byte("{\n  \"$schema\": \"" + openCodeSchema + "\"\n}\n")
	}
	return editEntry(data, "mcp", func(entry node, _ []string) error {
		var old []string
		entry.decode("command", &old)
		command, args := server{}.command(o)
		entry.set("type", "local")
		entry.set("command", append([]string{command}, keepFlags(args, old)...))
		return nil
	})
}

func (openCodeServer) launch(data []byte, root string) Launch {
	var line []string
	decodeAt(data, &line, "mcp", name, "command")
	return server{}.launchOf(line, root)
}

func (openCodeServer) remove(data []byte) ([]byte, error) {
	return editJSON(data, func(top node) error {
		removed := top.prune("mcp", func(key string, _ node) bool { return key == name })
		if i := top.index("$schema"); removed && i >= 0 && len(top.children()) == 1 {
			top.remove(i)
		}
		return nil
	})
}

//go:embed opencode.js
var pluginSource []byte

// plugin is remit's plug-in for OpenCode. The whole file is remit's.
type plugin struct{}

func (plugin) file() string { return opencode.File }

func isPlugin(data []byte) bool { return bytes.Contains(data, []byte("`remit install opencode`")) }

func (plugin) add(data []byte, _ Options) ([]byte, error) {
	if len(data) > 0 && !isPlugin(data) {
		return nil, errors.New("it is a plug-in that remit did not write")
	}
	return pluginSource, nil
}

func (plugin) remove(data []byte) ([]byte, error) {
	if isPlugin(data) {
		return nil, nil
	}
	return data, nil
}
