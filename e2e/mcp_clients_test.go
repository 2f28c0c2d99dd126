//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
	"remit/trace"
)

func mcpRepo(t *testing.T, node string) *remittest.Repo {
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents:\n  - id: AUTH\n    name: Rotate tokens\n    owned_scope: [\"src/auth/**\"]\n",
		"src/auth/a.txt":                     "one\ntwo\n",
		"src/auth/old.txt":                   "old\n",
	})
	r.Env = remittest.Env(t, r.Home, node)
	return r
}

// mcpNode returns the folder of a Node that is new enough for the Inspector.
func mcpNode(t *testing.T) string { return filepath.Join(thirdparty.Conda(t, "nodejs=22"), "bin") }

func TestTypeScriptSDK(t *testing.T) {
	node, sdk := mcpNode(t), thirdparty.Npm(t, "@modelcontextprotocol/sdk@1.32.3")
	remittest.Binary(t)
	if !agenttest.Isolate(t) {
		return
	}
	script, err := os.ReadFile("testdata/sdk_client.mjs")
	if err != nil {
		t.Fatal(err)
	}
	for _, transport := range []string{"stdio", "http", "sse"} {
		t.Run(transport, func(t *testing.T) {
			r := mcpRepo(t, node)
			r.Write(r.Home+"/client.mjs", string(script))
			if err := os.Symlink(sdk+"/node_modules", r.Home+"/node_modules"); err != nil {
				t.Fatal(err)
			}
			target := remittest.Binary(t)
			if transport != "stdio" {
				target = r.ServeHTTP()
			}
			r.Run(node+"/node", r.Home+"/client.mjs", transport, target, remittest.Token).OK()

			changes := r.Records(trace.WriteEnd)
			if r.Read("src/auth/a.txt") != "one\n2\n" || len(changes) != 2 || changes[0].Metadata.Client != "ts-"+transport {
				t.Errorf("the file holds %q, after %d changes", r.Read("src/auth/a.txt"), len(changes))
			}
			r.Remit("trace", "verify").OK()
		})
	}
}

func TestInspectorCLI(t *testing.T) {
	node, inspector := mcpNode(t), thirdparty.Npm(t, "@modelcontextprotocol/inspector@2.12.0")
	remittest.Binary(t)
	if !agenttest.Isolate(t) {
		return
	}
	r := mcpRepo(t, node)
	inspect := func(want string, args ...string) {
		t.Helper()
		out := r.Run(inspector+"/node_modules/.bin/mcp-inspector", append([]string{"--cli", remittest.Binary(t), "serve", "--method"}, args...)...)
		if !strings.Contains(out.Stdout, want) {
			t.Fatalf("%q is missing from:\n%s%s", want, out.Stdout, out.Stderr)
		}
	}
	inspect("select_active_intent", "tools/list")
	write := []string{"tools/call", "--tool-name", "write_to_file", "--tool-arg", "intent_id=AUTH", "content=new"}
	inspect("SCOPE_VIOLATION", append(write, "path=src/pay/x.go")...)
	inspect("trace_id", append(write, "path=src/auth/new.txt")...)
	inspect("src/auth/new.txt", "resources/read", "--uri", "remit://trace")
	if r.Read("src/auth/new.txt") != "new" || r.Exists("src/pay") {
		t.Error("the files are not as the results say")
	}
}
