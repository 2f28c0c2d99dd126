package hook

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"remit/internal/clients"
	live "remit/internal/conversation"
)

// tracker returns what reports the conversation to the dashboard and the supervisor.
// A sub-agent's calls count as its parent's.
func (c *call) tracker() (live.Tracker, error) {
	parent := *c
	parent.SubAgent = ""
	conv, err := parent.conversation(c.home)
	t := live.Tracker{
		Repo: c.home,
		Caller: live.Caller{
			ID: c.id(), Client: c.client, Intent: conv.Intent, Pinned: os.Getenv("REMIT_INTENT") != "",
			Unavailable: c.interrupted() || c.PermissionMode == "plan",
		},
		Bind: func(intent string) error {
			return conversations(c.home).Put(c.id(), conversation{Intent: intent, CheckedAt: time.Now()})
		},
	}
	if c.client == clients.Claude { // the others say neither which process they are, nor whether a script runs them
		pid, _ := strconv.Atoi(os.Getenv("CLAUDE_PID"))
		t.Process = live.ProcessHere(pid)
		t.Unavailable = t.Unavailable || strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk-")
	}
	return t, err
}

// track reports a hook other than the stop hook, and returns what there is to tell the agent.
// A failure only leaves the list of conversations behind, so it fails no call.
func (c *call) track(answer reply) (notice string) {
	t, err := c.tracker()
	switch moment := c.event.Moment; {
	case err != nil || c.Session == "":
	case moment == clients.Start:
		_ = t.Started(c.compacted())
	case moment == clients.Prompt && c.Notice() != "":
		_ = t.Enters(live.Working)
	case moment == clients.Prompt:
		notice, _ = t.Prompted()
	case moment == clients.Before && (answer.ask != "" || c.Tool == "AskUserQuestion" || c.Tool == "ExitPlanMode"):
		_ = t.Enters(live.Waiting)
	case moment == clients.Before:
		_ = t.Enters(live.Working)
	case moment == clients.After:
		notice, _ = t.Called()
	}
	return notice
}

// endTurn runs the checks, or leaves them to the supervisor if the turn was for a plan's
// item. An agent that may stop is given the next item, if there is one.
func (c *call) endTurn(ctx context.Context) (r reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	t, err := c.tracker()
	if err != nil || c.Session == "" {
		return c.stop(ctx)
	}
	if !t.Supervised() {
		r, err = c.stop(ctx)
	}
	switch {
	case r.refuse != "" || c.stillRunning("subagent", "workflow"):
		_ = t.Enters(live.Working)
	case err != nil || r.person != "": // the person is to see what fails before other work covers it
		_ = t.Enters(live.Idle)
	default:
		r.refuse, err = t.Stop(ctx)
	}
	return r, err
}

// Wake answers Claude Code's [clients.Wake] hook. It reports whether it has written a plan's item, with which the new
// conversation is to begin.
func Wake(ctx context.Context, in io.Reader, out io.Writer) bool {
	claude, _ := clients.FindAgent(clients.Claude)
	p, err := readPayload(in)
	if err != nil || p.Session == "" || claude.Sender(p.Envelope) != claude || p.compacted() {
		return false
	}
	c := &call{payload: p, agent: claude, client: claude.Name}
	defer c.close()
	if c.locate(); !c.inCheckout() {
		return false
	}
	t, err := c.tracker()
	if err != nil {
		return false
	}
	message, _ := t.Wake(ctx) // after a failure the item stays on offer, and the stop hook reports the cause
	fmt.Fprint(out, message)
	return message != ""
}
