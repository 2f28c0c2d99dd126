package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/testing/remittest"
)

// TestInstalledEntriesStartTheServer starts each entry as its client would.
func TestInstalledEntriesStartTheServer(t *testing.T) {
	t.Parallel()
	for _, client := range []string{"claude-desktop", "roo-code", "cursor", "vscode", "claude-code"} {
		t.Run(client, func(t *testing.T) {
			r := remittest.NewRepo(t, hookFiles(""))
			type entry struct {
				Command string
				Args    []string
				Env     map[string]string
			}
			var settings struct{ McpServers, Servers map[string]entry }
			if err := json.NewDecoder(strings.NewReader(r.Remit("install", client, "--print").OK())).Decode(&settings); err != nil {
				t.Fatal(err)
			}
			e, ok := settings.McpServers["remit"]
			if !ok {
				e = settings.Servers["remit"]
			}
			for i, arg := range e.Args {
				e.Args[i] = strings.ReplaceAll(arg, "${workspaceFolder}", r.Dir)
			}
			cmd := r.Command(e.Command, e.Args...)
			if client != "roo-code" && client != "claude-code" {
				cmd.Dir = "/"
			}
			if client == "claude-desktop" {
				cmd.Env = []string{"HOME=" + r.Home, "PATH=" + e.Env["PATH"]}
			}
			c := remittest.Dial(t, &mcp.CommandTransport{Command: cmd}, remittest.Options{})
			c.Select("AUTH")
			c.OK("write_to_file", remittest.Args{"path": "auth/new.txt", "content": "x\n"})
			if r.Read("auth/new.txt") != "x\n" {
				t.Error("the write did not land in the repository")
			}
		})
	}
}
