package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// statelessVersion is the first protocol version that has no sessions.
	statelessVersion = "2026-07-28"
	// idleSessionTimeout ends the session of a client that left without saying so.
	idleSessionTimeout = 12 * time.Hour
)

// HTTP serves Streamable HTTP at /mcp and legacy SSE at /sse until the context ends.
func HTTP(ctx context.Context, o Options, listener net.Listener, guard Guard) error {
	page := newPage(o)
	defer page.close()
	stateful, err := o.newServer(o.perConnection(false), page)
	if err != nil {
		return err
	}
	stateless, err := o.newServer(o.perConnection(true), page)
	if err != nil {
		return err
	}
	o.recoverAll(ctx)

	// The SDK's check of the Host header is off because the guard makes its own,
	// which also accepts the names given with --allow-host.
	sessions := mcp.NewStreamableHTTPHandler(constantServer(stateful), &mcp.StreamableHTTPOptions{
		SessionTimeout: idleSessionTimeout, MaxRequestBodyBytes: maxRequestBytes, DisableLocalhostProtection: true,
	})
	calls := mcp.NewStreamableHTTPHandler(constantServer(stateless), &mcp.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: maxRequestBytes, DisableLocalhostProtection: true,
	})
	legacy := mcp.NewSSEHandler(constantServer(stateful), &mcp.SSEOptions{MaxRequestBodyBytes: maxRequestBytes, DisableLocalhostProtection: true})

	mux := http.NewServeMux()
	mux.Handle("/sse", guard.authorize(legacy))
	mux.Handle("/mcp", guard.authorize(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Mcp-Protocol-Version") >= statelessVersion && req.Header.Get("Mcp-Session-Id") == "" {
			calls.ServeHTTP(w, req)
		} else {
			sessions.ServeHTTP(w, req)
		}
	})))
	page.mount(mux, listener.Addr())
	slog.Info("the dashboard is served here too; sign in with `remit dashboard --at " + page.url + "`")
	return serve(ctx, listener, guard.checkSite(mux))
}

// health tells a supervisor that the process answers. It needs no credential,
// and so says nothing else.
func health(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":"ok"}`+"\n") // the caller may have gone
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	// A graceful shutdown would wait for ever, since streams never become idle.
	// Closing at once is safe: the journal keeps a change under way atomic.
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func constantServer(server *mcp.Server) func(*http.Request) *mcp.Server {
	return func(*http.Request) *mcp.Server { return server }
}
