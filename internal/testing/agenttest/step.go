package agenttest

import (
	"encoding/json"
	"path/filepath"
	"strings"
)

// Step is one answer of the model. It is written once and given to each CLI in
// the terms of that CLI's own tools. Paths are relative to the folder that the
// agent works in.
type Step struct {
	say    string
	status int
	times  int // how often a failure is given; 0 is for ever
	hang   bool
	before func()
	call   func(cli, dir string) toolCall
	// folder, if set, finds in the request what call is given in place of the working folder.
	folder string
}

type toolCall struct {
	namespace, name string
	args            map[string]any
	patch           string // Codex's apply_patch takes text, not JSON
}

func (c toolCall) arguments() string {
	data, _ := json.Marshal(c.args) // cannot fail: tests pass JSON values
	return string(data)
}

// Say ends the agent's turn with a message.
func Say(text string) Step { return Step{say: text} }

// Fail answers this and every later request with an HTTP status, such as 401
// or 429.
func Fail(status int) Step { return Step{status: status} }

// Times makes a [Fail] step stop failing after n requests.
func (s Step) Times(n int) Step {
	s.times = n
	return s
}

// After runs f when the agent asks for this step, before it is given.
func (s Step) After(f func()) Step {
	s.before = f
	return s
}

// Hang answers nothing until the agent gives up or is killed.
func Hang() Step { return Step{hang: true} }

// Write creates a file with the agent's own tool.
func Write(path, content string) Step {
	return Step{call: func(cli, dir string) toolCall {
		switch cli {
		case Claude:
			return toolCall{name: "Write", args: map[string]any{"file_path": in(dir, path), "content": content}}
		case Gemini:
			return toolCall{name: "write_file", args: map[string]any{"file_path": in(dir, path), "content": content}}
		case Copilot:
			return toolCall{name: "create", args: map[string]any{"path": in(dir, path), "file_text": content}}
		case OpenCode:
			return toolCall{name: "write", args: map[string]any{"filePath": in(dir, path), "content": content}}
		}
		return applyPatch("*** Add File: " + path + "\n" + prefixLines("+", content))
	}}
}

// Plan writes the file that Claude Code names in plan mode.
func Plan(content string) Step {
	return Step{folder: `(/\S+/plans/\S+\.md)`, call: func(cli, file string) toolCall { return Write(file, content).call(cli, "") }}
}

// InNamedRepository has a step take its folder from a plan's item. Claude Code names none in a turn that a hook begins.
func (s Step) InNamedRepository() Step {
	s.folder = `The repository is at (/\S+)\. `
	return s
}

// Edit replaces whole lines of a file with the agent's own tool.
func Edit(path, before, after string) Step {
	return Step{call: func(cli, dir string) toolCall {
		switch cli {
		case Claude:
			return toolCall{name: "Edit", args: map[string]any{"file_path": in(dir, path), "old_string": before, "new_string": after}}
		case Gemini:
			return toolCall{name: "replace", args: map[string]any{"file_path": in(dir, path), "instruction": "Change it.", "old_string": before, "new_string": after}}
		case Copilot:
			return toolCall{name: "edit", args: map[string]any{"path": in(dir, path), "old_str": before, "new_str": after}}
		case OpenCode:
			return toolCall{name: "edit", args: map[string]any{"filePath": in(dir, path), "oldString": before, "newString": after}}
		}
		return applyPatch("*** Update File: " + path + "\n@@\n" + prefixLines("-", before) + prefixLines("+", after))
	}}
}

// Read reads a file with the agent's own tool. Codex has none, and runs cat.
func Read(path string) Step {
	return Step{call: func(cli, dir string) toolCall {
		switch cli {
		case Claude:
			return toolCall{name: "Read", args: map[string]any{"file_path": in(dir, path)}}
		case Gemini:
			return toolCall{name: "read_file", args: map[string]any{"file_path": in(dir, path)}}
		case Copilot:
			return toolCall{name: "view", args: map[string]any{"path": in(dir, path)}}
		case OpenCode:
			return toolCall{name: "read", args: map[string]any{"filePath": in(dir, path)}}
		}
		return Shell("cat '"+path+"'").call(cli, dir)
	}}
}

// Shell runs a command with the agent's own tool.
func Shell(command string) Step {
	return Step{call: func(cli, _ string) toolCall {
		switch cli {
		case Claude:
			return toolCall{name: "Bash", args: map[string]any{"command": command}}
		case Gemini:
			return toolCall{name: "run_shell_command", args: map[string]any{"command": command}}
		case Copilot, OpenCode:
			return toolCall{name: "bash", args: map[string]any{"command": command, "description": "Run it"}}
		}
		return toolCall{name: "exec_command", args: map[string]any{"cmd": command}}
	}}
}

// Call calls a tool of an MCP server.
func Call(server, tool string, args map[string]any) Step {
	if args == nil {
		args = map[string]any{}
	}
	return Step{call: func(cli, _ string) toolCall {
		switch cli {
		case Claude:
			return toolCall{name: "mcp__" + server + "__" + tool, args: args}
		case Gemini:
			return toolCall{name: "mcp_" + server + "_" + tool, args: args}
		case Copilot:
			return toolCall{name: server + "-" + tool, args: args}
		case OpenCode:
			return toolCall{name: server + "_" + tool, args: args}
		}
		return toolCall{namespace: "mcp__" + strings.ReplaceAll(server, "-", "_"), name: tool, args: args}
	}}
}

// Tool calls a tool by the name that one CLI gives it.
func Tool(name string, args map[string]any) Step {
	return Step{call: func(string, string) toolCall { return toolCall{name: name, args: args} }}
}

func applyPatch(body string) toolCall {
	return toolCall{name: "apply_patch", patch: "*** Begin Patch\n" + body + "*** End Patch\n"}
}

func prefixLines(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

func in(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
