package server

import (
	"bufio"
	"context"
	"log/slog"
	"net"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/task/delegate"
	"remit/internal/version"
	"remit/tools"
)

// ForTasks returns what serves a delegated agent's connection in the worker. No
// call takes longer than patience.
func ForTasks(patience time.Duration) delegate.Serve {
	return func(ctx context.Context, socket net.Conn, link *delegate.Link) {
		server := mcp.NewServer(&mcp.Implementation{Name: "remit", Title: "remit", Version: version.String()},
			&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
		tools.AddDelegated(server, link, patience)
		conn := &lineConn{out: socket, messages: make(chan jsonrpc.Message), pending: map[jsonrpc.ID]*batch{}}
		conn.life, conn.end = context.WithCancel(ctx)
		go conn.readAll(bufio.NewReader(socket))
		if err := server.Run(ctx, conn); err != nil && ctx.Err() == nil {
			slog.Debug("a task's connection broke", "task", link.TaskID(), "error", err)
		}
	}
}
