package server

import (
	"bufio"
	"context"
	"log/slog"
	"net"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/task/delegate"
	"remit/internal/version"
	"remit/tools"
)

// ForTasks returns the function with which a worker serves MCP to a delegated
// agent. No call takes longer than patience.
func ForTasks(patience time.Duration) delegate.Serve {
	return func(ctx context.Context, socket net.Conn, link *delegate.Link) {
		server := mcp.NewServer(&mcp.Implementation{Name: "remit", Title: "remit", Version: version.String()},
			&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
		tools.AddDelegated(server, link, patience)
		conn := newLineConn(ctx, socket)
		go conn.readAll(bufio.NewReader(socket))
		if err := server.Run(ctx, conn); err != nil && ctx.Err() == nil {
			slog.Debug("a task's connection broke", "task", link.TaskID(), "error", err)
		}
	}
}
