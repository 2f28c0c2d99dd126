// Package server joins remit's tools, resources and prompts to the MCP
// transports, and keeps the state of each connection.
package server

import (
	"context"
	_ "embed" // for the instructions
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/governance"
	"remit/internal/telemetry"
	"remit/internal/version"
	"remit/prompts"
	"remit/resources"
	"remit/tools"
)

// maxRequestBytes leaves room for a file of the largest size, with its escapes.
const maxRequestBytes = 48 << 20

//go:embed instructions.md
var instructions string

// Options holds the settings of `remit serve`.
type Options struct {
	Hub      *governance.Hub
	Toolsets []string
	Pin      governance.Pin
	Patience time.Duration
}

type sessionFunc = func(*mcp.ServerSession) *governance.Session

func (o Options) newServer(session sessionFunc, page *page) (*mcp.Server, error) {
	watcher := &resources.Watcher{Session: session}
	server := mcp.NewServer(&mcp.Implementation{Name: "remit", Title: "remit", Version: version.String()}, &mcp.ServerOptions{
		Instructions:       instructions,
		Capabilities:       &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}, Resources: &mcp.ResourceCapabilities{}}, // the lists never change
		CompletionHandler:  completer(session),
		SubscribeHandler:   watcher.Subscribe,
		UnsubscribeHandler: watcher.Unsubscribe,
	})
	watcher.Server = server
	server.AddReceivingMiddleware(logCalls)
	if telemetry.Enabled() {
		server.AddReceivingMiddleware(observeCalls)
	}
	resources.Add(server, session)
	prompts.Add(server, session)
	return server, tools.Add(server, tools.Host{Session: session, Patience: o.Patience, Asked: page.show}, o.Toolsets)
}

// recoverAll finishes what a crash interrupted, before any client can read.
func (o Options) recoverAll(ctx context.Context) {
	for _, r := range o.Hub.Repos() {
		// If the lock is taken, its holder is alive and has done this already.
		short, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		if err := r.Recover(short); err != nil && short.Err() == nil {
			slog.Warn("the workspace cannot be changed until this is fixed", "workspace", r.Name, "error", err)
		}
		cancel()
	}
}

// perConnection gives each MCP session a state of its own, for as long as it lasts.
func (o Options) perConnection(stateless bool) sessionFunc {
	var mu sync.Mutex
	sessions := map[*mcp.ServerSession]*governance.Session{}
	return func(connection *mcp.ServerSession) *governance.Session {
		mu.Lock()
		defer mu.Unlock()
		if sessions[connection] == nil {
			session := o.Hub.Connect(o.Pin)
			session.Stateless = stateless
			sessions[connection] = session
			go func() {
				_ = connection.Wait() // however it ends
				mu.Lock()
				defer mu.Unlock()
				delete(sessions, connection)
				session.Close()
			}()
		}
		return sessions[connection]
	}
}

// logCalls logs which tool was called and how it went, never with its arguments.
func logCalls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		started := time.Now()
		res, err := next(ctx, method, req)
		if call, ok := req.(*mcp.CallToolRequest); ok && slog.Default().Enabled(ctx, slog.LevelDebug) {
			result, _ := res.(*mcp.CallToolResult)
			slog.Debug(call.Params.Name, "refused", err != nil || result.IsError, "took", time.Since(started))
		}
		return res, err
	}
}
