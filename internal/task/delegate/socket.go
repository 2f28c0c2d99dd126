package delegate

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"

	"remit/internal/fault"
)

// The variables that a delegated agent finds in its environment.
const (
	TaskVariable   = "REMIT_TASK"
	IntentVariable = "REMIT_INTENT"
	// SocketVariable names the socket on which the worker serves the agent's MCP connection. The agent cannot write to
	// remit's state, so a server that it started itself could not store a question or a report.
	SocketVariable = "REMIT_TASK_SOCKET"
)

// Dial opens the connection of the task in which this process runs.
func Dial(ctx context.Context, socket string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fault.New(fault.NotFound, "the task that %s names is not running: %w", SocketVariable, err).
			Then("Outside a task, unset %s.", SocketVariable)
	}
	return conn, nil
}

// Bridge joins standard input and output to a task's connection, until either
// side ends. It is what `remit serve` does inside a task.
func Bridge(ctx context.Context, socket string, in io.Reader, out io.Writer) error {
	conn, err := Dial(ctx, socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	go func() {
		_, _ = io.Copy(conn, in) // the other copy reports a broken connection
		_ = conn.(*net.UnixConn).CloseWrite()
	}()
	if _, err := io.Copy(out, conn); ctx.Err() == nil {
		return err
	}
	return nil
}

// socketDir returns the folder for a task's socket. It is short, because a socket's path is limited to about 100
// bytes, and depends only on the id, so that a later worker can remove it.
func socketDir(id string) string {
	const room = 70
	dir := os.TempDir()
	if len(dir) > room {
		dir = "/tmp"
	}
	return filepath.Join(dir, "remit-"+id)
}

// listen serves each connection to a task's socket, until stop is called.
func listen(ctx context.Context, id string, serve func(context.Context, net.Conn)) (socket string, stop func(), err error) {
	dir := socketDir(id)
	if err := os.RemoveAll(dir); err != nil {
		return "", nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", nil, err
	}
	socket = filepath.Join(dir, "mcp")
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				serve(ctx, conn)
			})
		}
	})
	return socket, func() {
		cancel()
		listener.Close()
		serving.Wait()
		os.RemoveAll(dir)
	}, nil
}
