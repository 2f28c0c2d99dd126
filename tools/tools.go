// Package tools is remit's MCP tools, a file each.
//
// A tool's file registers a constructor, which pairs its definition with a
// handler. The handler's argument struct gives the input schema (schema.go) and
// is checked before it runs (arguments.go). It calls governance, and returns a
// value that becomes both the text and the structured result (result.go). When
// governance needs a person's answer, the client is asked to show a dialog (elicit.go).
// Before all that, a call finds out which worktree its client is in (roots.go).
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/fault"
)

// Host is what the tools need from the server that lists them.
type Host struct {
	// Session returns the state of the connection that a call came over.
	Session func(*mcp.ServerSession) *governance.Session
	// Patience is how long a call may take before it returns an id to poll.
	Patience time.Duration
	// Asked, if set, is told of a request that the client could not show. What it
	// returns is added to the refusal's next step.
	Asked func(*governance.Repo, governance.Request) string
}

// toolsets holds each toolset's constructors. Nothing is built until a server starts.
var toolsets = map[string][]func() tool{}

func register(toolset string, constructor func() tool) {
	toolsets[toolset] = append(toolsets[toolset], constructor)
}

// Toolsets returns the names that [Add] takes.
func Toolsets() []string { return slices.Sorted(maps.Keys(toolsets)) }

// Add gives a server the tools of the named toolsets, or of all if none is named.
func Add(server *mcp.Server, host Host, names []string) error {
	if len(names) == 0 || slices.Contains(names, "all") {
		names = Toolsets()
	}
	for _, name := range names {
		constructors, ok := toolsets[strings.TrimSpace(name)]
		if !ok {
			return fault.New(fault.Validation, "there is no toolset %q", name).Then("Choose from: %s.", strings.Join(Toolsets(), ", "))
		}
		for _, construct := range constructors {
			t := construct()
			server.AddTool(t.describe(), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				c := &call{Host: host, req: req, session: host.Session(req.Session)}
				if err := c.checkState(); err != nil {
					return nil, err
				}
				if ask := c.followClient(ctx); ask != nil {
					return ask, nil
				}
				res := c.answer(governance.WithPatience(ctx, host.Patience), t)
				if res.IsError && ctx.Err() != nil { // the client has cancelled the call, which is no refusal
					return nil, ctx.Err()
				}
				return res, nil
			})
		}
	}
	return nil
}

// effect is the most that a tool can do, from which its annotations follow.
type effect int

const (
	reads    effect = iota // changes nothing
	adds                   // changes things, and loses nothing
	replaces               // may overwrite or delete
	runs                   // runs programs, which may reach other machines
)

type definition struct {
	Name, Title, Description string
	Effect                   effect
	Idempotent               bool
}

type tool struct {
	definition
	input reflect.Type
	run   func(context.Context, *call) (any, error)
}

// define pairs a definition with its handler.
func define[In, Out any](d definition, handle func(context.Context, *call, In) (Out, error)) tool {
	return tool{d, reflect.TypeFor[In](), func(ctx context.Context, c *call) (_ any, err error) {
		defer fault.RecoverPanic(&err)
		var in In
		if err := decodeArguments(c.req.Params.Arguments, &in); err != nil {
			return nil, err
		}
		return handle(ctx, c, in)
	}}
}

func (t tool) describe() *mcp.Tool {
	return &mcp.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: schemaOf(t.input),
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint: t.Effect == reads, IdempotentHint: t.Effect == reads || t.Idempotent,
			DestructiveHint: new(t.Effect >= replaces), OpenWorldHint: new(t.Effect == runs),
		},
	}
}

// call is one call of a tool.
type call struct {
	Host
	req     *mcp.CallToolRequest
	session *governance.Session
	work    *governance.Work // once the handler has asked for it
}

func (c *call) answer(ctx context.Context, t tool) *mcp.CallToolResult {
	out, err := c.runWithApprovals(ctx, t)
	if dialog, ok := out.(*mcp.CallToolResult); ok && err == nil {
		return dialog
	}
	advice := ""
	if c.work != nil {
		advice = c.work.Advise(ctx, c.req.Params.Arguments, failureOf(out, err))
	}
	if err != nil {
		return refusal(err, advice)
	}
	return result(out, advice)
}

// failureOf returns a call's error or, for a result that reports a failed check
// or command, what failed.
func failureOf(out any, err error) error {
	if result, ok := out.(interface{ Failure() string }); ok && err == nil && result.Failure() != "" {
		return errors.New(result.Failure())
	}
	return err
}

// The arguments that many tools share. Some clients never show a model the server's
// instructions, so each is described here: briefly, since it costs tokens in every tool.
type (
	inWorkspace struct {
		Workspace string `json:"workspace,omitempty" doc:"If there are several"`
	}
	underIntent struct {
		inWorkspace
		IntentID string `json:"intent_id,omitempty" doc:"The one you selected"`
	}
	byModel struct {
		underIntent
		Model string `json:"model,omitempty" max:"250" doc:"Your model's name"`
	}
)

// repo returns the workspace of a call that concerns no intent.
func (c *call) repo(in inWorkspace) (*governance.Repo, error) { return c.session.Repo(in.Workspace) }

// reading returns the work of a call that changes nothing, and may have no intent.
func (c *call) reading(ctx context.Context, in underIntent) (*governance.Work, error) {
	return c.start(ctx, byModel{underIntent: in}, false)
}

// changing returns the work of a call that may change files, whose intent must be unambiguous.
func (c *call) changing(ctx context.Context, in byModel) (*governance.Work, error) {
	return c.start(ctx, in, true)
}

// running returns the work of a command. If the connection has selected several intents, the command runs under none,
// since most need none. explain then replaces the refusal of one that does.
func (c *call) running(ctx context.Context, in byModel) (w *governance.Work, explain func(error) error, err error) {
	var ambiguous error
	if w, err = c.session.Work(in.Workspace, c.cause(in), true); fault.Is(err, fault.IntentRequired) {
		ambiguous, err = err, nil
	}
	w, err = c.admit(ctx, w, err)
	return w, func(err error) error {
		if ambiguous != nil && fault.Is(err, fault.IntentRequired) {
			return ambiguous
		}
		return err
	}, err
}

func (c *call) cause(in byModel) governance.Cause {
	return governance.Cause{Intent: strings.TrimSpace(in.IntentID), Tool: c.req.Params.Name, Actor: c.actor(in.Model)}
}

func (c *call) start(ctx context.Context, in byModel, changes bool) (*governance.Work, error) {
	w, err := c.session.Work(in.Workspace, c.cause(in), changes)
	return c.admit(ctx, w, err)
}

// admit takes what the session made of a call, and records a refusal.
func (c *call) admit(ctx context.Context, w *governance.Work, err error) (*governance.Work, error) {
	if w == nil {
		return nil, err
	}
	c.work = w
	if err == nil {
		err = w.Inherit(ctx)
	}
	if err == nil {
		err = w.MayCall()
	}
	if err != nil {
		return nil, w.Repo.Refuse(ctx, w.Cause, err)
	}
	return w, nil
}

func (c *call) actor(model string) governance.Actor {
	actor := governance.Actor{URL: c.session.URL(), Model: model}
	if client := c.req.ClientInfo(); client != nil {
		actor.Client = clip(client.Name, 100)
	}
	// Clients name their own id for the call in different ways.
	var meta struct {
		Claude string `json:"claudecode/toolUseId"`
		Codex  string `json:"callId"`
	}
	if encoded, err := json.Marshal(c.req.Params.Meta); err == nil && json.Unmarshal(encoded, &meta) == nil {
		actor.Call = clip(cmp.Or(meta.Claude, meta.Codex), 100)
	}
	return actor
}
