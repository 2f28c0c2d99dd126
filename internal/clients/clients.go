// Package clients adds remit to the settings of MCP clients, and removes it.
//
// The files belong to people, so every edit is made in place: comments, order, layout and other servers stay byte for
// byte. A project's settings get committed, so they hold nothing specific to one machine. Only Claude Desktop, which
// has no project settings and starts servers with a bare environment, is given absolute paths.
package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// name is what remit is called in every client's settings.
const name = "remit"

// Client is a program that remit can be installed in.
type Client struct {
	Name  string // as on the command line
	Title string
	Next  string // what a person does after installing
	Agent *Agent // nil for a client without hooks

	parts []part
}

// part is remit's section of one settings file. Its methods receive the file's content with LF line ends, which is
// empty when there is no file.
type part interface {
	// file is the path from the project's root, or an absolute one.
	file() string
	add(data []byte, o Options) ([]byte, error)
	// remove returns no content when nothing else is left in the file.
	remove(data []byte) ([]byte, error)
}

// Options describe an installation.
type Options struct {
	Root string // the project
	// NoShell starts remit directly. The default goes through sh, which can
	// tell a teammate who lacks remit how to get it, but which Windows lacks.
	NoShell bool
	NoHooks bool
	// Compact writes each hook on one line, for a file that no formatter reads.
	Compact bool

	// For a desktop client.
	Binary string   // absolute
	Roots  []string // absolute; added to those that it already has
	Path   string   // the PATH for git and the project's tools
}

// Desktop is the one client whose settings are the user's, not a project's.
const Desktop = "claude-desktop"

// All lists the clients.
func All() []Client {
	portable := server{path: ".mcp.json", key: "mcpServers", typed: true}
	claude, gemini, copilot, codex := agents()
	return []Client{
		{Desktop, "Claude Desktop", "Quit Claude Desktop and start it again.", nil,
			[]part{desktopServer{}}},
		{"roo-code", "Roo Code", `Pick the mode "Governed by remit"; Roo's other modes write without the gate.`, nil,
			[]part{server{path: ".roo/mcp.json", key: "mcpServers", editor: true}, rooMode{}}},
		{"claude-code", "Claude Code", "Start claude in this folder, and accept the project's MCP server.", claude,
			[]part{portable, hookSettings{claude}}},
		{"cursor", "Cursor", "Switch remit on in Cursor's MCP settings. Cursor's own edit tools do not pass the gate.", nil,
			[]part{server{path: ".cursor/mcp.json", key: "mcpServers", typed: true, editor: true, root: "${workspaceFolder}"}}},
		{"vscode", "VS Code", `Run "MCP: List Servers" and start remit. VS Code's own edit tools do not pass the gate.`, nil,
			[]part{server{path: ".vscode/mcp.json", key: "servers", typed: true, editor: true, root: "${workspaceFolder}"}}},
		{"gemini", "Gemini CLI", gemini.Trust, gemini,
			[]part{server{path: gemini.File, key: "mcpServers"}, hookSettings{gemini}}},
		{"copilot", "Copilot CLI", copilot.Trust, copilot,
			[]part{portable, hookSettings{copilot}}},
		{"codex", "Codex", codex.Trust, codex,
			[]part{codexServer{}, hookSettings{codex}}},
	}
}

// Names lists the clients' names.
func Names() (names []string) {
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// Find returns the client with this name, or whose agent has this name in `remit hook`.
func Find(client string) (Client, error) {
	all := All()
	if i := slices.IndexFunc(all, func(c Client) bool { return c.Name == client || c.Agent != nil && c.Agent.Name == client }); i >= 0 {
		return all[i], nil
	}
	return Client{}, fault.New(fault.Validation, "There is no client named %q. Did you mean %s?", client, yamlfile.Nearest(client, Names())).
		Then("Name one of %s.", strings.Join(Names(), ", "))
}

// ProjectSettings lists the files and folders, from a project's root, through
// which remit or its hooks can be registered, replaced or switched off.
func ProjectSettings() []string {
	return []string{
		".mcp.json", ".roo/mcp.json", ".roomodes", ".cursor/mcp.json", ".cursor/hooks.json", ".vscode/mcp.json",
		".claude/settings.json", ".claude/settings.local.json", ".gemini/settings.json",
		".github/hooks", ".github/mcp.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json",
		".codex/config.toml", ".codex/hooks.json",
	}
}

// UserSettings is like ProjectSettings for the user's own files. It returns absolute paths.
func UserSettings() []string {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	dir := func(variable, fallback string) string {
		if dir := os.Getenv(variable); dir != "" {
			return dir
		}
		return filepath.Join(home, fallback)
	}
	claude, copilot, codex := dir("CLAUDE_CONFIG_DIR", ".claude"), dir("COPILOT_HOME", ".copilot"), dir("CODEX_HOME", ".codex")
	gemini := filepath.Join(dir("GEMINI_CLI_HOME", ""), ".gemini")
	return []string{
		desktopServer{}.file(), filepath.Join(home, ".cursor", "mcp.json"),
		filepath.Join(dir("CLAUDE_CONFIG_DIR", ""), ".claude.json"), filepath.Join(claude, "settings.json"),
		filepath.Join(gemini, "settings.json"), filepath.Join(gemini, "trustedFolders.json"),
		filepath.Join(copilot, "config.json"), filepath.Join(copilot, "settings.json"), filepath.Join(copilot, "mcp-config.json"),
		filepath.Join(copilot, "hooks"),
		filepath.Join(codex, "config.toml"), filepath.Join(codex, "hooks.json"),
	}
}
