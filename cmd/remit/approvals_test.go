package main

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func needsApproval(c *remittest.Client, tool string, args remittest.Args) string {
	return c.Refused(fault.ApprovalRequired, tool, args).Get("error.approval_id")
}

func TestAnApprovalServesOneExactCall(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{".orchestration/config.yaml": "autonomy: supervised\n"})
	c := r.Connect("--intent", "AUTH")
	change := editing("src/auth/a.txt", "two", "\x1b[2Ktwo and a half")

	id := needsApproval(c, "edit_file", change)
	mustEqual(t, "the id when asked again", needsApproval(c, "edit_file", change), id)
	mustContain(t, r.Remit("approvals").OK(), id, "-two", `+\x1b[2Ktwo and a half`)
	c.Refused(fault.Forbidden, "task_respond", remittest.Args{"taskId": id, "response": "yes"})
	mustEqual(t, "an agent's `remit approve`", r.Run("env", "REMIT_COMMAND=1", "remit", "approve", id).Exit, 1)
	mustEqual(t, "git status", r.Git("status", "--porcelain"), "")

	c.Close()
	r.Remit("approve", id).OK()
	c = r.Connect("--intent", "AUTH")
	mustEqual(t, "the status", c.OK("task_status", remittest.Args{"taskId": id, "wait": 45000}).Get("task.status"), "completed")
	other := needsApproval(c, "edit_file", editing("src/auth/a.txt", "two", "something else"))
	c.OK("edit_file", change)
	mustEqual(t, "the approval recorded", strings.Join(r.Records(trace.WriteEnd)[0].Metadata.Approvals, " "), id)
	mustContain(t, r.Remit("trace", "log", "--shared", "--event", "approval").OK(), id)

	r.Git("checkout", "src/auth/a.txt")
	again := needsApproval(c, "edit_file", change)
	r.Remit("reject", again, "--reason", "once was enough").OK()
	mustContain(t, c.Refused(fault.Rejected, "edit_file", change).Text, "once was enough")

	r.Remit("approve", "--always", other).OK()
	c.OK("write_to_file", writing("src/auth/b.txt", "b"))
	needsApproval(c, "delete_file", atPath("src/auth/b.txt"))
	needsApproval(r.Connect("--intent", "PAY"), "write_to_file", writing("src/pay/b.txt", "b"))
}

func TestAnApprovalExpires(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{".orchestration/config.yaml": "approvals: {expire: 1ns}\n"})
	c := r.Connect("--intent", "AUTH")
	id := needsApproval(c, "delete_file", atPath("src/auth/a.txt"))
	mustContain(t, r.Remit("approve", id).Stderr, "already expired")
	mustEqual(t, "a new request", needsApproval(c, "delete_file", atPath("src/auth/a.txt")) != id, true)
}

func TestScopeExpansion(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	c := r.Connect("--intent", "AUTH")
	asking := func(path string) remittest.Args {
		return remittest.Args{"paths": []string{path}, "reason": "the fix is there"}
	}
	c.Refused(fault.ProtectedPath, "request_scope_expansion", asking(".orchestration/config.yaml"))
	c.Refused(fault.Validation, "request_scope_expansion", asking("src/auth/keys/k.txt"))
	c.Refused(fault.Validation, "request_scope_expansion", asking("../outside"))

	id := needsApproval(c, "request_scope_expansion", asking("src/pay/p.txt"))
	c.Refused(fault.ScopeViolation, "edit_file", editing("src/pay/p.txt", "pay", "paid"))
	r.Remit("approve", id).OK()
	c.OK("edit_file", editing("src/pay/p.txt", "pay", "paid"))
	mustContain(t, c.OK("request_scope_expansion", asking("src/pay/p.txt")).Text, "src/pay/p.txt")
	mustEqual(t, "the intents file", r.Read(".orchestration/active_intents.yaml"), strings.Replace(shopIntents, `"shared.txt"`, `"shared.txt", "src/pay/p.txt"`, 1))
}

func TestAClientsDialogTakesABareRepositoryToAGovernedWrite(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			r := remittest.NewRepo(t, remittest.Files{"src/a.txt": "a\n"})
			var answer atomic.Pointer[mcp.ElicitResult]
			var shown atomic.Value
			c := r.ConnectWith(remittest.Options{Protocol: version, ClientOptions: mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					shown.Store(req.Params.Message)
					return answer.Load(), nil
				},
			}})
			proposal := remittest.Args{"name": "Tidy up", "owned_scope": []string{"src/**"}, "checks": []string{"make test"}}

			answer.Store(&mcp.ElicitResult{Action: "cancel"})
			needsApproval(c, "propose_intent", proposal)
			mustContain(t, shown.Load().(string), "Tidy up", "src/**", "runs: make test")
			answer.Store(&mcp.ElicitResult{Action: "decline"})
			c.Refused(fault.Rejected, "propose_intent", proposal)
			c.Refused(fault.IntentRequired, "write_to_file", writing("src/b.txt", "b"))
			mustEqual(t, "remit is set up", r.Exists(".orchestration"), false)

			answer.Store(&mcp.ElicitResult{Action: "accept", Content: map[string]any{}})
			c.Select(c.OK("propose_intent", proposal).Get("intent.id"))
			c.OK("delete_file", atPath("src/a.txt"))
			mustContain(t, shown.Load().(string), "delete_file src/a.txt", "-a")

			answer.Store(&mcp.ElicitResult{Action: "accept", Content: map[string]any{"response": "blue"}})
			mustEqual(t, "the answer", c.OK("ask_user", remittest.Args{"question": "Which?", "options": []string{"red", "blue"}}).Get("response"), "blue")
		})
	}
}

func TestAnAnswerToADialogThatWasNotShownGrantsNothing(t *testing.T) {
	t.Parallel()
	c := shop(t, nil).Connect("--intent", "AUTH")
	id := needsApproval(c, "delete_file", atPath("src/auth/a.txt"))
	for _, state := range []string{"", id, id + ":00"} {
		res, err := c.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "delete_file", Arguments: atPath("src/auth/a.txt"), RequestState: state,
			InputResponses: mcp.InputResponseMap{id: &mcp.ElicitResult{Action: "accept"}},
		})
		mustEqual(t, "a protocol error", err != nil, state != "")
		mustEqual(t, "refused", err != nil || res.IsError, true)
	}
	mustEqual(t, "the request that still waits", needsApproval(c, "delete_file", atPath("src/auth/a.txt")), id)
}

func TestAnotherConnectionAnswersAQuestion(t *testing.T) {
	t.Parallel()
	r := shop(t, nil)
	c := r.Connect("--patience", "50ms")
	id := c.OK("ask_user", remittest.Args{"question": "Which port?"}).Get("taskId")
	c.Refused(fault.Forbidden, "task_respond", remittest.Args{"response": "my own"})
	r.Connect().OK("task_respond", remittest.Args{"response": "8080"})
	mustEqual(t, "the answer", c.OK("task_status", remittest.Args{"taskId": id}).Get("task.response"), "8080")
}
