//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
	"remit/trace"
)

// plainModel stands for a model in a client that shows it only the tool list and the text of results. It may call
// only a tool that something it has read tells it to.
type plainModel struct {
	t       *testing.T
	calls   *json.Encoder
	results *json.Decoder
	tools   map[string]listedTool
	read    string // in this conversation: the results, and the descriptions of the tools that it has called
}

type listedTool struct {
	Name, Description string
	InputSchema       struct {
		Properties map[string]struct{ Description string }
	}
}

func startPlainClient(t *testing.T, r *remittest.Repo, node string, args ...string) *plainModel {
	cmd := r.Command(node+"/node", append([]string{r.Home + "/client.mjs"}, args...)...)
	cmd.Stderr = t.Output()
	in, _ := cmd.StdinPipe() // these fail only after Start
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { in.Close(); _ = cmd.Wait() })
	m := &plainModel{t: t, calls: json.NewEncoder(in), results: json.NewDecoder(out), tools: map[string]listedTool{}}
	var tools []listedTool
	if err := m.results.Decode(&tools); err != nil {
		t.Fatal(err)
	}
	for _, tool := range tools {
		m.tools[tool.Name] = tool
	}
	return m
}

// use calls a tool that the work itself suggests, such as one that writes a file.
func (m *plainModel) use(tool string, args remittest.Args) (text string) {
	m.t.Helper()
	for _, name := range []string{"intent_id", "model", "workspace"} {
		if _, passed := args[name]; passed && tool != "select_active_intent" && m.tools[tool].InputSchema.Properties[name].Description == "" {
			m.t.Errorf("%s does not describe %s", tool, name)
		}
	}
	if err := m.calls.Encode(remittest.Args{"name": tool, "arguments": args}); err != nil {
		m.t.Fatal(err)
	} else if err := m.results.Decode(&text); err != nil {
		m.t.Fatal(err)
	}
	m.read += m.tools[tool].Description + text
	return text
}

// follow calls a tool that the model must have been told of.
func (m *plainModel) follow(tool string, args remittest.Args) string {
	m.t.Helper()
	if !strings.Contains(m.read, tool) {
		m.t.Fatalf("nothing has told the model to call %s:\n%s", tool, m.read)
	}
	return m.use(tool, args)
}

// begin starts a conversation, on the same connection, with the tool that says to start there.
func (m *plainModel) begin() string {
	m.t.Helper()
	m.read = ""
	for name, tool := range m.tools {
		if strings.HasPrefix(tool.Description, "Start here") {
			return m.use(name, remittest.Args{})
		}
	}
	m.t.Fatal("no tool says where to start")
	return ""
}

func TestPlainClients(t *testing.T) {
	// This is the version in Roo Code's last release. Claude Desktop's is not published.
	node, sdk := mcpNode(t), thirdparty.Npm(t, "@modelcontextprotocol/sdk@1.12.0")
	remittest.Binary(t)
	if !agenttest.Isolate(t) {
		return
	}
	for _, client := range []string{"roo-code", "zoo-code", "claude-desktop"} {
		t.Run(client, func(t *testing.T) { plainClientStory(t, client, node, sdk) })
	}
}

func plainClientStory(t *testing.T, client, node, sdk string) {
	r := remittest.NewRepo(t, remittest.Files{"src/auth/token.txt": "old\n"})
	topic, notified := ntfyServer(t)
	r.Write(r.Home+"/.profile", `echo Welcome; export PATH="$HOME/bin:$PATH" JAVA_HOME=/opt/jdk REMIT_NOTIFY_NTFY=`+topic)
	r.Write(r.Home+"/bin/xdg-open", "#!/bin/sh\necho \"$DISPLAY $WAYLAND_DISPLAY.\" >\"$HOME/opened\"\n")
	r.Run("chmod", "+x", r.Home+"/bin/xdg-open").OK()
	r.Run("cp", remittest.ModuleRoot()+"/e2e/testdata/plain_client.mjs", r.Home+"/client.mjs").OK()
	if err := os.Symlink(sdk+"/node_modules", r.Home+"/node_modules"); err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "SHELL=/bin/sh", "DISPLAY=:test", "SSH_AUTH_SOCK=/no/such/agent")
	if archived := strings.Contains(r.Remit("install", client).OK(), "no longer maintained"); archived != (client == "roo-code") {
		t.Errorf("said that it is archived: %v", archived)
	}
	settings, cwd, agent := r.Path(".roo/mcp.json"), r.Dir, "/no/such/agent"
	if client == "claude-desktop" {
		settings, cwd, agent = r.Home+"/.config/Claude/claude_desktop_config.json", "/", ""
	}
	m := startPlainClient(t, r, node, client, settings, cwd)

	// declare proposes an intent, which the person hears of and approves, and selects it.
	declare := func(name, scope, check string) string {
		t.Helper()
		m.begin()
		proposal := remittest.Args{"name": name, "owned_scope": []string{scope}, "checks": []string{check}}
		id := approvalID.FindString(m.follow("propose_intent", proposal))
		notified(name)
		r.Remit("approve", id).OK()
		releaseHolds(t, m.follow("task_status", remittest.Args{"taskId": id}), "Repeat the call")
		intent := regexp.MustCompile(`INT-[\w-]+`).FindString(m.follow("propose_intent", proposal))
		releaseHolds(t, m.follow("select_active_intent", remittest.Args{"intent_id": intent}), scope)
		return intent
	}
	first := declare("Rotate tokens", "src/auth/**", "grep -q new src/auth/token.txt")
	remittest.Eventually(t, "the approval page opens on the person's display", func() bool {
		return r.Exists(r.Home+"/opened") && r.Read(r.Home+"/opened") == ":test .\n"
	})
	releaseHolds(t, m.use("execute_command", remittest.Args{"command": `echo "[$JAVA_HOME $SSH_AUTH_SOCK]"`}), "[/opt/jdk "+agent+"]")
	releaseHolds(t, m.follow("complete_intent", remittest.Args{}), `"passed":false`, "grep -q new")
	firstConversation := m.read

	// A second conversation shares the connection, so from here on each change names its intent.
	second := declare("Explain tokens", "docs/**", "test -f docs/tokens.md")
	write := remittest.Args{"path": "docs/tokens.md", "content": "They rotate.\n", "model": "scripted"}
	releaseHolds(t, m.use("write_to_file", write), "Repeat the call with intent_id")
	write["intent_id"] = second
	m.use("write_to_file", write)
	releaseHolds(t, m.follow("complete_intent", remittest.Args{"intent_id": second}), `"passed":true`)

	m.read = firstConversation
	releaseHolds(t, m.use("read_file", remittest.Args{"path": "src/auth/token.txt"}), "old")
	releaseHolds(t, m.use("write_to_file", remittest.Args{"path": ".roo/tools/a.js", "content": ""}), "PROTECTED_PATH")
	m.use("write_to_file", remittest.Args{"path": "src/auth/token.txt", "content": "new\n"})
	releaseHolds(t, m.follow("complete_intent", remittest.Args{}), `"passed":true`)
	if changes := r.Records(trace.WriteEnd); len(changes) != 2 || changes[0].IntentID != second || changes[1].IntentID != first {
		t.Errorf("the ledger has %d changes, or credits the wrong intent", len(changes))
	}
}
