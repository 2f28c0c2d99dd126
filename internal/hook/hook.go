// Package hook is the door through which an agent's own tools pass the gate.
//
// A client starts remit before and after each tool call. action.go turns what it
// sends into an action, and write.go and command.go hand that to package
// governance. Package clients knows who sent it, and how to word the answer.
// No policy lives here, and a reply can only restrict.
//
// Each call is a process of its own, on the agent's critical path. What must
// last from one to the next is in state.go, and unsettled.go follows what a tool
// changes after its call has returned.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/clients"
	live "remit/internal/conversation"
	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/text/winpath"
	"remit/internal/workspace"
)

// call is one run of a hook.
type call struct {
	payload
	agent  *clients.Agent // the one that called, which may have run another's hook
	client string         // its name
	event  clients.Event
	// home is the conversation's workspace, or nil if that is not governed.
	home   *governance.Repo
	opened []*governance.Repo
}

// Run answers one event of a client's. It returns an error only when it was
// called wrongly or cannot reply: a refusal is a reply.
func Run(ctx context.Context, client, event string, in io.Reader, out io.Writer) error {
	named, ok := clients.FindAgent(client)
	if !ok {
		return fault.New(fault.Validation, "remit has no hooks for %q", client).Then("Name one of %s.", strings.Join(clients.AgentNames(), ", "))
	}
	p, readErr := readPayload(in)
	agent := named.Sender(p.Envelope)
	c := &call{payload: p, agent: agent, client: agent.Name}
	c.event, ok = agent.Event(event)
	if !ok {
		// Failing here could block the person's own prompt, so only a tool call fails.
		if p.Tool == "" {
			return nil
		}
		return fault.New(fault.Validation, "%s has no event %q that remit handles", client, event).
			Then("Run `remit install %s` to set the hooks up afresh.", client)
	}
	defer c.close()
	c.locate()
	if c.home != nil && agent.Duplicates(named, c.home.Root) {
		return c.send(out, reply{})
	}
	return c.send(out, c.answer(ctx, readErr))
}

// locate finds the conversation's workspace. The agent may have left it with
// cd, so the folder that the client was started in counts too.
func (c *call) locate() {
	own, _ := os.Getwd()
	roots := c.roots()
	c.Cwd = winpath.Native(cmp.Or(c.Cwd, cmp.Or(roots...), own))
	for _, dir := range slices.Concat([]string{c.Cwd}, roots, []string{os.Getenv(strings.ToUpper(c.client) + "_PROJECT_DIR"), own}) {
		c.home = c.repoAround(winpath.Native(dir))
		if c.home != nil {
			return
		}
	}
}

// repoAround opens the innermost governed workspace around a path, if there is one.
func (c *call) repoAround(path string) *governance.Repo {
	for path != "" {
		if info, err := os.Stat(filepath.Join(path, workspace.Orchestration)); err == nil && info.IsDir() || hiddenBySparseCheckout(path) {
			ws, err := workspace.At(path)
			if err != nil {
				return nil
			}
			if i := slices.IndexFunc(c.opened, func(r *governance.Repo) bool { return r.Root == ws.Root }); i >= 0 {
				return c.opened[i]
			}
			r := governance.Open(ws)
			if c.event.Moment == clients.Before || c.event.Moment == clients.After {
				r.ServeOneCall()
			}
			c.opened = append(c.opened, r)
			return r
		}
		if path == filepath.Dir(path) {
			break
		}
		path = filepath.Dir(path)
	}
	return nil
}

func (c *call) close() {
	for _, r := range c.opened {
		r.Close()
	}
}

// answer returns the reply to the event, or to err if the payload was unreadable.
// Before a tool runs, every error and panic becomes a refusal, since most clients run
// the tool when its hook crashes. At other times there is nothing to refuse, so both
// the agent and the person are told.
func (c *call) answer(ctx context.Context, err error) (r reply) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("remit's hook failed: %v", cause)
		}
		switch {
		case err == nil || len(c.opened) == 0:
		case c.event.Moment == clients.Before:
			r = refusal(err).and(r)
		default:
			r = r.and(told(err))
		}
	}()
	if c.inCheckout() {
		noteFired(c.home, c.client, c.event.Name)
	}
	if err == nil {
		r, err = c.dispatch(ctx)
	}
	if c.inCheckout() {
		r = r.and(reply{agent: c.track(r)})
	}
	return r
}

// inCheckout reports whether the conversation is in a governed workspace that is
// not a task's worktree.
func (c *call) inCheckout() bool { return c.home != nil && c.task(c.home) == nil }

// dispatch passes the event to its handler.
func (c *call) dispatch(ctx context.Context) (r reply, err error) {
	var a action
	if c.event.Moment == clients.Before || c.event.Moment == clients.After {
		if a, err = c.action(c.agent); err != nil {
			return reply{}, err
		}
		if c.inCheckout() {
			advise := c.watch(ctx, a)
			defer func() { r, err = advise(r, err) }()
		}
	}
	inCheckout := c.inCheckout()
	var earlier reply
	if inCheckout && c.event.Moment != clients.Start {
		earlier = c.settle(ctx, a)
	}
	switch moment := c.event.Moment; {
	case moment == clients.Before:
		r, err = c.before(ctx, a)
	case moment == clients.After:
		r, err = c.after(ctx, a)
	case moment == clients.Start && inCheckout:
		r, err = c.start()
	case moment == clients.Stop && inCheckout:
		r, err = c.endTurn(ctx)
	}
	return r.and(earlier), err
}

// before judges a tool that is about to run.
func (c *call) before(ctx context.Context, a action) (r reply, err error) {
	inCheckout := c.inCheckout()
	switch {
	case len(a.writes) > 0:
		r, err = c.beforeWrite(ctx, a.writes)
	case a.command != "" && c.home != nil:
		r, err = c.beforeCommand(ctx, a)
	case a.unknown && inCheckout:
		err = c.beforeUnknown(ctx, a)
	case a.own && inCheckout:
		return reply{}, c.announce()
	default:
		return reply{}, nil
	}
	if inCheckout && err != nil {
		mark(c.home, refused, c.key(a))
	} else if inCheckout {
		unmark(c.home, refused, c.key(a)) // the same call may have been refused until a person approved it
	}
	return r, err
}

// after records what a tool has done.
func (c *call) after(ctx context.Context, a action) (reply, error) {
	inCheckout := c.inCheckout()
	acts := len(a.writes) > 0 || a.command != "" || a.unknown
	switch {
	case acts && inCheckout && unmark(c.home, refused, c.key(a)):
		return c.afterRefusal(ctx, a)
	case len(a.writes) > 0:
		return c.afterWrite(ctx, c.id(), a.writes)
	case acts && inCheckout:
		return c.afterCommand(ctx, a)
	case a.own && inCheckout:
		c.home.EndCall(c.CallID)
		if a.selects != "" && !c.toolFailed() {
			return reply{}, c.selectIntent(a.selects)
		}
	}
	return reply{}, nil
}

// afterRefusal handles the report of a tool that remit refused. Some clients report that as a failure. Any other has
// run the tool, and the ledger must not be left saying otherwise.
func (c *call) afterRefusal(ctx context.Context, a action) (reply, error) {
	cause, err := c.cause(c.home)
	if err != nil || c.toolFailed() {
		return reply{}, err
	}
	overruled := told(c.home.Work(cause).Overruled(ctx))
	r, err := c.afterWrite(ctx, c.refusedWriteKey(), a.writes)
	return overruled.and(r), err
}

// announce tells the server which worktree and intent a call of its tools comes from, since it cannot see that itself.
func (c *call) announce() error {
	if c.CallID == "" {
		return nil
	}
	conv, err := c.conversation(c.home)
	if err != nil {
		return err
	}
	o := governance.Origin{Dir: c.home.Root, Conversation: c.id()}
	if inner := c.worktreeAround(c.Cwd); inner != nil {
		o.Dir = inner.Root
	}
	if conv.Intent != "" {
		o.Intent = c.home.IntentOrDefault(conv.Intent)
	}
	return c.home.Announce(c.CallID, o)
}

func (c *call) toolFailed() bool { return strings.HasSuffix(c.event.Name, "Failure") || c.failed() }

// task returns the delegated task that a workspace is the worktree of, or nil. In such
// a worktree the hook only refuses changes that could not land later. It asks nobody
// and records nothing: the task's worker and the landing do that.
func (c *call) task(r *governance.Repo) *task.Marker {
	if r.Git != nil {
		if marker, ok := task.Enclosing(r.Git.Dir); ok {
			return &marker
		}
	}
	return nil
}

// judgeForTask gives the verdict of the workspace that a task will land in.
func (c *call) judgeForTask(marker *task.Marker, files []governance.FileChange) error {
	target := c.repoAround(marker.Root)
	if target == nil {
		return fault.New(fault.NoWorkspace, "the workspace of task %s has gone", marker.Task).Then("Stop, and say so.")
	}
	work := target.Work(governance.Cause{Intent: marker.Intent, Tool: c.Tool})
	return work.Landing(governance.TaskWork{Scope: marker.Scope}).Refusal(files)
}

// cause says who is calling, and under which intent.
func (c *call) cause(r *governance.Repo) (governance.Cause, error) {
	conv, err := c.conversation(r)
	return governance.Cause{Intent: r.IntentOrDefault(conv.Intent), Tool: c.Tool, Actor: governance.Actor{
		URL: live.URL(c.id()), Client: c.client, Model: c.model(), Call: c.CallID,
	}}, err
}

// mayCall readies the intent for a change by an agent's own tool. It refuses the tool if
// the workflow's phase does not allow tool, which is remit's equivalent of it.
func mayCall(ctx context.Context, r *governance.Repo, cause governance.Cause, tool string) error {
	like := cause
	like.Tool = tool
	err := r.Work(cause).Inherit(ctx)
	if err == nil {
		err = r.Work(like).MayCall()
	}
	if err != nil {
		return r.Refuse(ctx, cause, err)
	}
	return nil
}

// clientAsks reports whether the client will put a question to a person.
func (c *call) clientAsks() bool { return c.agent.Asks(c.Envelope) }
