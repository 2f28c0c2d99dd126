package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func TestEveryTransportAndProtocolVersion(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	url := r.ServeHTTP()
	for _, version := range mcp.SupportedProtocolVersions() {
		for name, transport := range map[string]mcp.Transport{
			"stdio": &mcp.CommandTransport{Command: r.Command("remit", "serve")},
			"http":  &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: remittest.Authorized()},
			"sse":   &mcp.SSEClientTransport{Endpoint: url + "/sse", HTTPClient: remittest.Authorized()},
		} {
			stateless := version >= "2026-07-28" && name != "stdio"
			if stateless && name == "sse" { // that version has no such transport
				continue
			}
			t.Run(name+" "+version, func(t *testing.T) {
				var updates atomic.Int32
				c := remittest.Dial(t, transport, remittest.Options{Protocol: version, ClientOptions: mcp.ClientOptions{
					ResourceUpdatedHandler: func(context.Context, *mcp.ResourceUpdatedNotificationRequest) { updates.Add(1) },
				}})
				mustEqual(t, "the version", c.InitializeResult().ProtocolVersion, version)
				mustContain(t, c.InitializeResult().Instructions, "select_active_intent")
				must(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "remit://trace"}))

				args := writing("src/auth/"+name+version, "x\n")
				c.Refused(fault.IntentRequired, "write_to_file", args) // no other connection's choice leaks in
				c.Select("AUTH")
				if stateless {
					c.Refused(fault.IntentRequired, "write_to_file", args)
					args["intent_id"] = "AUTH"
				}
				id := c.OK("write_to_file", args).Get("trace_id")
				remittest.Eventually(t, "the subscriber hears of a record", func() bool {
					c.Select("AUTH")
					return updates.Load() > 0
				})
				mustContain(t, r.Read(trace.LedgerFile), id)
			})
		}
	}
}

func TestHTTPChecksTokenHostAndOrigin(t *testing.T) {
	t.Parallel()
	url := shop(t, nil).ServeHTTP("--allow-host", "remit.test")
	mustContain(t, url, "http://127.0.0.1:")
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	for _, each := range []struct {
		path, token, host, origin string
		want                      int
	}{
		{"/mcp", remittest.Token, "", "", http.StatusOK},
		{"/mcp", remittest.Token, "remit.test", "http://localhost:6274", http.StatusOK},
		{"/mcp", "", "", "", http.StatusUnauthorized},
		{"/mcp", "wrong", "", "", http.StatusUnauthorized},
		{"/sse", "", "", "", http.StatusUnauthorized},
		{"/mcp", remittest.Token, "other.test", "", http.StatusForbidden},
		{"/sse", remittest.Token, "other.test", "", http.StatusForbidden},
		{"/mcp", remittest.Token, "", "https://other.test", http.StatusForbidden},
		{"/mcp", remittest.Token, "", "null", http.StatusForbidden},
	} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+each.path, strings.NewReader(initialize))
		must(t, err)
		req.Host = each.host
		req.Header = http.Header{
			"Authorization": {"Bearer " + each.token}, "Origin": {each.origin},
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		res, err := http.DefaultClient.Do(req)
		must(t, err)
		res.Body.Close()
		mustEqual(t, fmt.Sprint("the status for ", each), res.StatusCode, each.want)
	}
}

func TestStdioSurvivesBadLines(t *testing.T) {
	t.Parallel()
	cmd := shop(t, nil).Command("remit", "serve")
	cmd.Env = append(cmd.Env, "REMIT_LOG=debug")
	cmd.Stdin = strings.NewReader(strings.Join([]string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`not json`,
		`{"id":2}`,
		`{"method":"tools/call","params":{"content":"` + strings.Repeat("x", 49<<20) + `"},"jsonrpc":"2.0","id":3}`,
		`{"jsonrpc":"2.0","id":4,"method":"ping","params":` + strings.Repeat("[", 100_000) + `}`,
		`[{"jsonrpc":"2.0","id":5,"method":"ping"},{"jsonrpc":"2.0","id":6,"method":"ping"}]`,
		`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"list_intents"}}`,
	}, "\n"))
	out, err := cmd.Output()
	must(t, err)
	for line := range strings.Lines(string(out)) {
		mustEqual(t, "standard output is all JSON", json.Valid([]byte(line)), true)
	}
	mustContain(t, string(out), `"id":null,"error":{"code":-32700`, `"id":2,"error":{"code":-32600`, `"id":3,"error":{"code":-32600,"message":"TOO_LARGE`,
		`"id":4,"error"`, `[{"jsonrpc":"2.0","id":`, `"id":7,"result"`, "Rotate tokens")
}

func TestAFolderOfRepositories(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{"go.mod": "module shop\n"})
	folder := filepath.Dir(r.Dir)
	r.Git("clone", "-q", ".", "../team/shop")
	r.Write("untracked.txt", "x")

	mustContain(t, r.In("/").Connect().Refused(fault.NoWorkspace, "list_intents", nil).Text, "--root")

	c := r.In("/").Connect("--root", folder)
	repos := c.OK("workspace_list", nil)
	first, second := repos.Get("repos.0.name"), repos.Get("repos.1.name")
	mustEqual(t, "the second name", second, "team/shop")
	mustEqual(t, "dirty", repos.Get("repos.0.dirty")+" "+repos.Get("repos.1.dirty"), "true false")
	c.Refused(fault.NoWorkspace, "read_file", atPath("shared.txt"))
	c.Refused(fault.NotFound, "workspace_select", remittest.Args{"name": "../elsewhere"})

	c.OK("workspace_select", remittest.Args{"name": first})
	c.Select("AUTH")
	c.OK("write_to_file", writing("src/auth/new.txt", "x"))
	status := c.OK("workspace_status", nil)
	mustEqual(t, "the status", status.Get("branch")+" "+status.Get("projectType")+" "+status.Get("unrecordedFiles"), `main go ["untracked.txt"]`)

	c.OK("workspace_select", remittest.Args{"name": second})
	c.Refused(fault.NoWorkspace, "write_to_file", writing("src/auth/two.txt", "x"))
	c.Refused(fault.IntentRequired, "write_to_file", plus(writing("src/auth/two.txt", "x"), "workspace", second))
	c.OK("write_to_file", plus(writing("src/auth/two.txt", "x"), "workspace", first))

	must(t, os.Rename(r.Path("../team/shop"), r.Path("../team/renamed")))
	mustContain(t, c.OK("workspace_list", nil).Text, `"renamed"`)
	named, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "remit://intents/AUTH?workspace=renamed"})
	must(t, err)
	mustContain(t, named.Contents[0].Text, "Rotate tokens")
}

func TestPromptsAndCompletion(t *testing.T) {
	t.Parallel()
	c := shop(t, nil).Connect("--toolsets", "intents")
	prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "start_intent", Arguments: map[string]string{"intent_id": "PAY", "goal": "Add refunds"}})
	must(t, err)
	mustContain(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, "PAY (Take payments)", "src/pay/**", "Add refunds")
	for name, ref := range map[string]*mcp.CompleteReference{
		"intent_id": {Type: "ref/prompt", Name: "start_intent"}, "id": {Type: "ref/resource", URI: "remit://intents/{id}"},
	} {
		res, err := c.Complete(t.Context(), &mcp.CompleteParams{Ref: ref, Argument: mcp.CompleteParamsArgument{Name: name, Value: "a"}})
		must(t, err)
		mustEqual(t, "the completions", strings.Join(res.Completion.Values, " "), "AUTH ALL")
	}
	if _, err := c.Try("read_file", atPath("shared.txt")); err == nil {
		t.Error("a tool outside the chosen toolsets is served")
	}
}
