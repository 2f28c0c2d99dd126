package main

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/command/loginshell"
	"remit/internal/fault"
	"remit/internal/task/delegate"
	"remit/server"
	"remit/tools"
)

func init() { register(agents, serveCommand) }

func serveCommand(a *app) *cobra.Command {
	var options server.Options
	var guard server.Guard
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the MCP server",
		Long: `Run the MCP server, on stdio unless --http is given.

--root may be repeated, and may name a folder of repositories. HTTP serves Streamable HTTP
at /mcp and legacy SSE at /sse. It needs a bearer token: REMIT_TOKEN, or one that it shows.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			// Inside a task, the worker is the server, and this process only relays to it.
			if socket := os.Getenv(delegate.SocketVariable); socket != "" {
				return delegate.Bridge(cmd.Context(), socket, os.Stdin, os.Stdout)
			}
			if os.Getenv(loginshell.Variable) == "1" {
				adoptLoginEnvironment(cmd.Context())
			}
			if options.Hub, err = a.hub(); err != nil {
				return err
			}
			if address == "" {
				return server.Stdio(cmd.Context(), options, os.Stdin, os.Stdout)
			}
			listener, err := listen(cmd, address)
			if err != nil {
				return err
			}
			if host, _, _ := net.SplitHostPort(address); host != "" {
				guard.Hosts = append(guard.Hosts, host)
			}
			a.errs.Printf("remit serves MCP at http://%s/mcp, and legacy SSE at /sse", listener.Addr())
			guard.Token = os.Getenv("REMIT_TOKEN")
			if guard.Token == "" {
				guard.Token = rand.Text()
				a.errs.Printf("Authorization: Bearer %s", guard.Token)
			}
			os.Unsetenv("REMIT_TOKEN") // so that no command inherits it
			return server.HTTP(cmd.Context(), options, listener, guard)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "http", "", "serve HTTP at `ADDR`; a port alone means loopback")
	flags.StringArrayVar(&guard.Hosts, "allow-host", nil, "also accept `NAME` in the Host and Origin headers")
	flags.StringSliceVar(&options.Toolsets, "toolsets", nil, "list only this `LIST` of: "+strings.Join(tools.Toolsets(), ", "))
	flags.StringVar(&options.Pin.Intent, "intent", "", "work under the intent `ID` and no other")
	flags.DurationVar(&options.Patience, "patience", 45*time.Second, "how long a call may take before it returns an id to poll")
	return cmd
}

// adoptLoginEnvironment makes up for a client that starts the server with a bare environment.
func adoptLoginEnvironment(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second) // well within what a client waits for a server to start
	defer cancel()
	if err := loginshell.Adopt(ctx); err != nil {
		slog.Warn("commands may lack your PATH and variables; set them under env in the client's settings", "error", err)
	}
}

// listen binds loopback unless the address names a host.
func listen(cmd *cobra.Command, address string) (net.Listener, error) {
	if !strings.Contains(strings.TrimPrefix(address, ":"), ":") {
		address = "127.0.0.1:" + strings.TrimPrefix(address, ":")
	}
	listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", address)
	if err != nil {
		return nil, fault.New(fault.Validation, "%w", err).Then("Give a free port, as in 127.0.0.1:8080; port 0 picks one.")
	}
	return listener, nil
}
