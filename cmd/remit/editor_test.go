//go:build unix

package main

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/spec/plan"
	"remit/internal/task/supervise"
	"remit/internal/testing/remittest"
)

// other returns another conversation in the same repository, whose client has more variables.
func (c hookClient) other(session string, env ...string) hookClient {
	c.Repo, c.session = c.In("."), session
	c.Env = slices.Concat(c.Env, env)
	return c
}

func (c hookClient) stops() string { return c.fire(clients.Stop, hookTool{}).reason() }

// listed returns some fields of each live conversation.
func (c hookClient) listed(fields string) string {
	return gjson.Get(c.Remit("run", "--json").OK(), "conversations.#.["+fields+"]").Raw
}

// awaitOffer waits until the item that these tests call rotate is on offer.
func (c hookClient) awaitOffer() {
	const why = "next free conversation"
	c.T.Helper()
	remittest.Eventually(c.T, why, func() bool { return strings.Contains(runPlan(c.Repo, 0)["rotate shop"].Why, why) })
}

// inBackground starts a program that ends with the test at the latest.
func inBackground(r *remittest.Repo, name string, args ...string) *exec.Cmd {
	cmd := r.Command(name, args...)
	cmd.Stdout = r.T.Output()
	return remittest.Start(r.T, cmd)
}

func TestLiveConversationsAreListed(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	process := inBackground(c.Repo, "sleep", "1000")
	c = c.other("first", "CLAUDE_PID="+strconv.Itoa(process.Process.Pid))
	is := func(want string) {
		t.Helper()
		mustEqual(t, "the conversations", strings.Join(strings.Fields(c.listed("client,intent_id,state")), ""), want)
	}
	c.fire(clients.Start, hookTool{})
	is(`[["claude","idle"]]`)
	c.selects("AUTH")
	is(`[["claude","AUTH","working"]]`)
	c.fire(clients.Before, hookTool{name: "AskUserQuestion", input: remittest.Args{}})
	is(`[["claude","AUTH","waiting"]]`)
	c.extra = remittest.Args{"permission_mode": "dontAsk"}
	id := c.refused(fault.ApprovalRequired, c.shell("rm auth/a.txt")).Get("approval_id").Str
	c.stops()
	mustContain(t, c.Remit("run").OK(), "CONVERSATION", "waiting", id)
	c.Remit("reject", id).OK()
	is(`[["claude","AUTH","idle"]]`)

	c.other("cleared").fire(clients.Start, hookTool{})
	is(`[["claude","idle"]]`)
	remittest.Kill(process)
	mustContain(t, c.Remit("run").Stderr, "no repository here has")
}

func TestAConversationWorksThroughAPlan(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "verify: {build: '! grep -r broken auth'}")
	c.Write(plan.File, `items:
  - {id: rotate, intent: AUTH, agent: editor, goal: Rotate the tokens, context: Every week.}
  - {id: refund, intent: PAY, agent: editor, goal: Add refunds, depends_on: [rotate]}`)
	runSays(t, runPlan(c.Repo, 1, "--write")["rotate shop"], supervise.Asking, "open an agent in shop")
	mustEqual(t, "what is sent with no supervisor", c.stops(), "")

	run := inBackground(c.Repo, "remit", "run", "--write")
	c.awaitOffer()
	busy, planning := c.other("busy"), c.other("planning")
	busy.selects("PAY")
	planning.extra = remittest.Args{"permission_mode": "plan"}
	for _, unfree := range []hookClient{busy, planning, c.other("script", "CLAUDE_CODE_ENTRYPOINT=sdk-cli"), c.other("pinned", "REMIT_INTENT=OLD")} {
		mustEqual(t, "what is sent to "+unfree.session, unfree.stops(), "")
	}
	mustContain(t, c.stops(), "Rotate the tokens", "Every week.", "works under AUTH")
	mustEqual(t, "what a second conversation is sent", c.other("second").stops(), "")
	mustContain(t, c.listed("item"), "rotate")
	c.refused(fault.ScopeViolation, c.write("pay/new.txt", "x"))
	mustContain(t, c.stops(), "without changing anything")
	c.use(c.write("auth/new.txt", "broken"))

	// Another run takes over where a killed one left off.
	remittest.Kill(run)
	run = inBackground(c.Repo, "remit", "run", "--write")
	remittest.Eventually(t, "the new run has taken over", func() bool { return !strings.Contains(runPlan(c.Repo, 0)["rotate shop"].Why, "no run") })
	mustContain(t, c.stops(), "rotate is not done", "auth/new.txt:broken")
	c.use(c.edit("auth/new.txt", "broken", "whole"))
	mustContain(t, c.stops(), "Add refunds", "works under PAY")
	c.use(c.write("pay/new.txt", "x"))
	mustEqual(t, "what is sent at the end", c.stops(), "")
	if err := run.Wait(); err != nil {
		t.Errorf("the run: %v", err)
	}
	c.refused(fault.IntentRequired, c.write("pay/more.txt", "x"))
	mustEqual(t, "the failures", runPlan(c.Repo, 0)["rotate shop"].Failures, 2)
	mustContain(t, c.Remit("trace", "log").OK(), "rotate was handed to claude-", "rotate was sent back to")
}

func TestASilentConversationGivesItsItemBack(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Gemini, "")
	const items = "retries: 1\nretry_after: 0s\nitems: [{id: rotate, intent: AUTH, agent: editor, goal: Rotate the tokens}]\n"
	c.Write(plan.File, items+"stall: 1s")
	c.fire(clients.Start, hookTool{})
	run := inBackground(c.Repo, "remit", "run", "--write")
	c.awaitOffer()
	mustContain(t, c.stops(), "Rotate the tokens")
	remittest.Eventually(t, "it is taken back", func() bool { return !strings.Contains(c.listed("item"), "rotate") })
	mustContain(t, c.use(c.shell("true")).context(), "taken back the plan's item rotate")

	c.awaitOffer()
	mustContain(t, c.other("second").stops(), "tried before", "was silent for 1s")
	if run.Wait() == nil {
		t.Error("the run passed")
	}
	runSays(t, runPlan(c.Repo, 0)["rotate shop"], supervise.Failed, "was silent")

	c.Write(plan.File, "items: [{id: a, intent: AUTH, agent: editor, goal: g, land: review}]")
	mustContain(t, c.Remit("run").Stderr, "works in the checkout itself")
}

func TestTheMonitorSeesHookedCalls(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.selects("AUTH")
	for _, stuck := range []bool{false, false, true} {
		next := c.refused(fault.ScopeViolation, c.write("pay/new.txt", "x")).Get("next").Str
		mustEqual(t, "advice in "+next, strings.Contains(next, "3 tries to write outside the scope"), stuck)
	}
	c.use(c.edit("auth/a.txt", "two", "2"))
	mustEqual(t, "advice", c.use(c.edit("auth/a.txt", "2", "two")).context(), "")
	mustContain(t, c.use(c.edit("auth/a.txt", "two", "2")).context(), "back and forth 3 times", "Step 2 of 6")

	var told string
	for i := range 3 {
		told = c.raw("PostToolUseFailure", `{"session_id": "first", "tool_name": "Bash", "error": "Exit code 1",
			"tool_input": {"command": "cat auth/gone.txt", "description": "Try `+strconv.Itoa(i)+`"}}`).context()
	}
	mustContain(t, told, "Bash has failed 3 times in the same way")
}

func TestAPersonsPromptComesBeforeAnItem(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, clients.Claude, "")
	c.Write(plan.File, "items: [{id: rotate, intent: AUTH, agent: editor, goal: Rotate the tokens}]")
	wake := func() (string, error) {
		cmd := c.Command("remit", "hook", clients.Claude, clients.Wake)
		cmd.Stdin = strings.NewReader(`{"session_id": "first", "source": "startup"}`)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	c.fire(clients.Start, hookTool{})
	if out, err := wake(); out != "" || err != nil {
		t.Fatalf("with no supervisor: %q, %v", out, err)
	}
	run := inBackground(c.Repo, "remit", "run", "--write")
	c.awaitOffer()
	if out, err := wake(); !strings.Contains(out, "Rotate the tokens") || err == nil || err.Error() != "exit status 2" {
		t.Fatalf("with an item on offer: %q, %v", out, err)
	}
	prompt := func(text string) string {
		return c.raw("UserPromptSubmit", `{"session_id": "first", "prompt": "`+text+`"}`).context()
	}
	mustEqual(t, "the answer to the client's own notice", prompt("<task-notification>Done</task-notification>"), "")
	c.use(c.write("auth/new.txt", "x"))

	mustContain(t, prompt("Look at the payments"), "rotate is set aside", "select AUTH")
	c.refused(fault.IntentRequired, c.write("auth/other.txt", "x"))
	mustContain(t, c.stops(), "Rotate the tokens")
	mustEqual(t, "what is sent at the end", c.stops(), "") // the work from before the prompt counts
	if err := run.Wait(); err != nil {
		t.Errorf("the run: %v", err)
	}
	mustEqual(t, "the failures", runPlan(c.Repo, 0)["rotate shop"].Failures, 0)
}
