package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

func hookFiles(config string) remittest.Files {
	return remittest.Files{
		".orchestration/config.yaml": config,
		".orchestration/active_intents.yaml": `active_intents:
  - {id: AUTH, name: Rotate tokens, status: IN_PROGRESS, owned_scope: [auth]}
  - {id: PAY, name: Take payments, status: IN_PROGRESS, owned_scope: [pay]}
  - {id: OLD, name: Finished, status: COMPLETED, owned_scope: ["**"]}
`,
		"auth/a.txt": "one\ntwo\nthree\n",
		"pay/b.txt":  "one\n",
		"stray.sh":   "echo x >> auth/a.txt; echo x >> pay/b.txt; exit 3\n",
	}
}

// hookClient plays one conversation of a client: it sends the payloads that the
// client would, and does what the tool would unless the hook refuses.
type hookClient struct {
	*remittest.Repo
	name, session string
	extra         remittest.Args // further members of every payload
}

func newHookClient(t *testing.T, name, config string) hookClient {
	return hookClient{Repo: remittest.NewRepo(t, hookFiles(config)), name: name, session: "first"}
}

type hookTool struct {
	name  string
	input any
	do    func()
}

// hookReply is a reply in any client's format.
type hookReply string

func (r hookReply) get(paths ...string) string {
	lines := strings.Split(strings.TrimSpace(string(r)), "\n")
	for _, path := range paths {
		if value := gjson.Get(lines[len(lines)-1], path); value.Exists() {
			return value.String()
		}
	}
	return ""
}

func (r hookReply) decision() string {
	return r.get("decision", "permissionDecision", "hookSpecificOutput.permissionDecision")
}

func (r hookReply) reason() string {
	return r.get("reason", "permissionDecisionReason", "hookSpecificOutput.permissionDecisionReason")
}

func (r hookReply) context() string {
	return r.get("additionalContext", "hookSpecificOutput.additionalContext")
}

func (c hookClient) raw(event, payload string) hookReply {
	c.T.Helper()
	cmd := c.Command("remit", "hook", c.name, event)
	cmd.Stdin = strings.NewReader(payload)
	out, err := cmd.Output()
	reply := hookReply(out)
	if err != nil || reply.decision() == "allow" || reply.decision() == "approve" {
		c.T.Fatalf("%s %s: %v: %s", event, payload, err, out)
	}
	return reply
}

func (c hookClient) fire(moment clients.Moment, tool hookTool) hookReply {
	c.T.Helper()
	payload := remittest.Args{"session_id": c.session, "tool_name": tool.name, "tool_input": tool.input}
	if c.name == clients.Copilot {
		payload = remittest.Args{"sessionId": c.session, "toolName": tool.name, "toolArgs": tool.input}
	}
	payload["cwd"] = c.Dir
	for key, value := range c.extra {
		payload[key] = value
	}
	data, _ := json.Marshal(payload)
	agent, _ := clients.FindAgent(c.name)
	for _, event := range agent.Events {
		if event.Moment == moment {
			return c.raw(event.Name, string(data))
		}
	}
	return ""
}

// use runs a tool that must not be refused, and returns the reply after it.
func (c hookClient) use(tool hookTool) hookReply {
	c.T.Helper()
	if reply := c.fire(clients.Before, tool); reply.decision() != "" {
		c.T.Fatalf("%s %v: %s", tool.name, tool.input, reply)
	}
	tool.do()
	return c.fire(clients.After, tool)
}

func (c hookClient) refused(code fault.Code, tool hookTool) gjson.Result {
	c.T.Helper()
	reply := c.fire(clients.Before, tool)
	refusal := gjson.Get(reply.reason(), "error")
	if refusal.Get("code").String() != string(code) || refusal.Get("next").String() == "" || reply.decision() != "deny" && reply.decision() != "block" {
		c.T.Fatalf("%s %v: got %q, want %s", tool.name, tool.input, reply, code)
	}
	return refusal
}

func (c hookClient) selects(id string) {
	c.T.Helper()
	prefix := map[string]string{clients.Gemini: "mcp_remit_", clients.Copilot: "remit-", clients.Claude: "mcp__remit__", clients.Codex: "mcp__remit__"}[c.name]
	c.use(hookTool{prefix + "select_active_intent", remittest.Args{"intent_id": id}, func() {}})
}

func hookPatch(body string, do func()) hookTool {
	return hookTool{"apply_patch", remittest.Args{"command": "*** Begin Patch\n" + body + "*** End Patch\n"}, do}
}

// write writes a file of one line.
func (c hookClient) write(path, line string) hookTool {
	do := func() { c.Write(path, line+"\n") }
	return map[string]hookTool{
		clients.Claude:  {"Write", remittest.Args{"file_path": c.Path(path), "content": line + "\n"}, do},
		clients.Gemini:  {"write_file", remittest.Args{"file_path": path, "content": line + "\n"}, do},
		clients.Copilot: {"create", remittest.Args{"path": c.Path(path), "file_text": line + "\n"}, do},
		clients.Codex:   hookPatch(fmt.Sprintf("*** Add File: %s\n+%s\n", path, line), do),
	}[c.name]
}

func (c hookClient) edit(path, old, with string) hookTool {
	do := func() { c.Write(path, strings.Replace(c.Read(path), old, with, 1)) }
	return map[string]hookTool{
		clients.Claude:  {"Edit", remittest.Args{"file_path": c.Path(path), "old_string": old, "new_string": with}, do},
		clients.Gemini:  {"replace", remittest.Args{"file_path": c.Path(path), "old_string": old, "new_string": with}, do},
		clients.Copilot: {"edit", remittest.Args{"path": c.Path(path), "old_str": old, "new_str": with}, do},
		clients.Codex:   hookPatch(fmt.Sprintf("*** Update File: %s\n@@\n-%s\n+%s\n", path, old, with), do),
	}[c.name]
}

func (c hookClient) shell(command string) hookTool {
	name := map[string]string{clients.Gemini: "run_shell_command", clients.Copilot: "bash", clients.Claude: "Bash", clients.Codex: "Bash"}[c.name]
	return hookTool{name, remittest.Args{"command": command}, func() { c.Run("sh", "-c", command) }}
}

// changes lists the ledger's changes, each as "INTENT path:first-last".
func (c hookClient) changes() string {
	var changes []string
	for _, record := range c.Records("write_end") {
		for _, file := range record.Files {
			change := record.IntentID + " " + file.Path
			for _, lines := range file.Conversations[0].Ranges {
				change += fmt.Sprintf(":%d-%d", lines.StartLine, lines.EndLine)
			}
			changes = append(changes, change)
		}
	}
	return strings.Join(changes, ", ")
}

func (c hookClient) wantChanges(want string) {
	c.T.Helper()
	if got := c.changes(); got != want {
		c.T.Errorf("recorded %q, want %q", got, want)
	}
}

func (c hookClient) want(text string, parts ...string) {
	c.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.T.Errorf("want %q in %q", part, text)
		}
	}
}
