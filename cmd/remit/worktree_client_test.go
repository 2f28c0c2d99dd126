package main

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

const worktreeChecks = "verify: {build: '! grep -r broken auth'}"

// addWorktree makes a worktree where Claude Code does, and returns the conversation as it goes on there.
func (c hookClient) addWorktree(name string) hookClient {
	c.Git("worktree", "add", "-q", ".claude/worktrees/"+name)
	c.Repo = c.In(".claude/worktrees/" + name)
	return c
}

// announced calls one of remit's tools between its two hooks, as Claude Code does.
func (c hookClient) announced(server *remittest.Client, tool string, args remittest.Args) gjson.Result {
	c.T.Helper()
	const id = "toolu_1"
	c.extra = remittest.Args{"tool_use_id": id}
	var result []byte
	c.use(hookTool{"mcp__remit__" + tool, args, func() {
		res, err := server.CallTool(c.T.Context(), &mcp.CallToolParams{Name: tool, Arguments: args, Meta: mcp.Meta{"claudecode/toolUseId": id}})
		if err != nil {
			c.T.Fatal(err)
		}
		if result, _ = json.Marshal(res.StructuredContent); res.IsError {
			result = []byte(res.Content[0].(*mcp.TextContent).Text)
		}
	}})
	return gjson.ParseBytes(result)
}

// rootedClient is a client whose one root can be moved.
type rootedClient struct {
	*remittest.Client
	client *mcp.Client
	root   string
}

func connectWithRoot(r *remittest.Repo, protocol, root string, flags ...string) *rootedClient {
	c := &rootedClient{client: mcp.NewClient(&mcp.Implementation{Name: "test-client", Version: "1"}, nil)}
	c.moveTo(root)
	c.Client = remittest.DialAs(r.T, c.client, &mcp.CommandTransport{Command: r.Command("remit", append([]string{"serve"}, flags...)...)}, protocol)
	return c
}

//nolint:staticcheck // roots are deprecated, and Claude Code uses them
func (c *rootedClient) moveTo(dir string) {
	c.client.RemoveRoots(c.root)
	c.root = (&url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}).String()
	c.client.AddRoots(&mcp.Root{URI: c.root})
}

func TestServerFollowsTheClientsRoots(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			main := newHookClient(t, clients.Claude, worktreeChecks)
			c := connectWithRoot(main.Repo, protocol, main.Dir)
			c.Select("AUTH")
			worktree := main.addWorktree("w%x")
			c.moveTo(worktree.Dir)
			c.OK("write_to_file", remittest.Args{"path": "auth/new.txt", "content": "broken\n"})
			worktree.wantChanges("AUTH auth/new.txt:1-1")
			for _, name := range []string{"", "shop"} {
				if res := c.Call("complete_intent", remittest.Args{"summary": "Done.", "workspace": name}); !strings.Contains(res.Text, "auth/new.txt:broken") {
					t.Errorf("completing in workspace %q: %s", name, res.Text)
				}
			}

			// The person's terminal is still in the main checkout.
			expand := remittest.Args{"paths": []string{"pay"}, "reason": "It is needed."}
			asked := c.Refused(fault.ApprovalRequired, "request_scope_expansion", expand)
			main.Remit("approve", gjson.Get(asked.Text, "error.approval_id").String()).OK()
			c.OK("request_scope_expansion", expand)

			for _, dir := range []string{main.Dir, newHookClient(t, clients.Claude, "").Dir} { // another repository is not followed
				c.moveTo(dir)
				c.OK("write_to_file", remittest.Args{"path": "auth/main.txt", "content": dir + "\n"})
			}
			main.wantChanges("AUTH auth/main.txt:1-1, AUTH auth/main.txt:1-1")
		})
	}
}

func TestServerTakesARootOnlyWhereItWasGivenNone(t *testing.T) {
	t.Parallel()
	main := newHookClient(t, clients.Claude, "")
	worktree := main.addWorktree("w%x")
	for want, c := range map[string]*rootedClient{
		"shop": connectWithRoot(main.Repo, "", worktree.Dir, "--root", main.Dir),
		"w%x":  connectWithRoot(main.In(".."), "", worktree.Dir),
	} {
		if got := c.OK("workspace_status", nil).Get("name"); got != want {
			t.Errorf("it works in %q, want %q", got, want)
		}
	}
}

func TestAnIntentStaysBoundInAWorktree(t *testing.T) {
	t.Parallel()
	main := newHookClient(t, clients.Claude, worktreeChecks)
	server := main.Connect()
	// No commit has this intent, so no new worktree does.
	main.Write(".orchestration/intents/NEW.yaml", "{id: NEW, name: New, owned_scope: [auth], forbidden: [auth/keys], acceptance_criteria: [{run: 'test -f auth/new.txt'}]}\n")
	main.announced(server, "select_active_intent", remittest.Args{"intent_id": "NEW"})
	worktree := main.addWorktree("w")
	worktree.use(worktree.shell("cat auth/a.txt"))
	if status := worktree.Git("status", "--porcelain"); status != "" {
		t.Errorf("reading left %q", status)
	}

	main.use(main.write(".claude/worktrees/w/auth/new.txt", "broken"))
	main.refused(fault.ScopeViolation, main.write(".claude/worktrees/w/pay/new.txt", "x"))
	worktree.refused(fault.ScopeViolation, worktree.write("auth/keys/a.txt", "x"))
	done := remittest.Args{"summary": "Done."}
	worktree.want(worktree.announced(server, "complete_intent", done).Raw, "auth/new.txt:broken")
	worktree.use(worktree.edit("auth/new.txt", "broken", "fixed"))
	worktree.want(worktree.announced(server, "complete_intent", done).Raw, `"receipt":`, "test -f auth/new.txt")
	worktree.wantChanges("NEW auth/new.txt:1-1, NEW auth/new.txt:1-1")
	main.wantChanges("")

	// An intent that only a worktree has gives nothing in the main checkout.
	worktree.Write(".orchestration/intents/ALL.yaml", `{id: ALL, name: All, owned_scope: ["**"]}`)
	worktree.selects("ALL")
	main.refused(fault.IntentRequired, main.write("pay/new.txt", "x"))
}

func TestAWorktreeFromBeforeRemitIsNotTakenForTheCheckout(t *testing.T) {
	t.Parallel()
	main := newHookClient(t, clients.Claude, "")
	main.Git("rm", "-rq", "--cached", ".orchestration")
	main.Git("commit", "-qm", "without remit")
	server := main.Connect()
	main.announced(server, "select_active_intent", remittest.Args{"intent_id": "AUTH"})
	worktree := main.addWorktree("w")
	worktree.want(worktree.refused(fault.NoWorkspace, worktree.write("auth/new.txt", "x")).Get("next").String(), "commit .orchestration")
	if res := worktree.announced(server, "complete_intent", remittest.Args{"summary": "Done."}); !res.Get("error").Exists() || worktree.Exists(".orchestration/active_intents.yaml") {
		t.Errorf("completing there: %s", res.Raw)
	}
}

func TestServerKeepsUpWithConversations(t *testing.T) {
	t.Parallel()
	first := newHookClient(t, clients.Claude, "")
	write := func(c hookClient, server *remittest.Client, path string) string {
		return c.announced(server, "write_to_file", remittest.Args{"path": path, "content": "x\n"}).Get("error.code").String()
	}
	server := first.Connect()
	first.announced(server, "select_active_intent", remittest.Args{"intent_id": "AUTH"})

	cleared := first
	cleared.session = "second"
	if code := write(cleared, server, "auth/early.txt"); code != string(fault.IntentRequired) {
		t.Errorf("a new conversation's write got %q", code)
	}
	cleared.announced(server, "select_active_intent", remittest.Args{"intent_id": "PAY"})
	write(cleared, server, "pay/new.txt")
	write(first, first.Connect(), "auth/new.txt") // resumed, with a new server
	first.wantChanges("PAY pay/new.txt:1-1, AUTH auth/new.txt:1-1")
}
