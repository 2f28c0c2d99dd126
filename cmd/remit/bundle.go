package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/command/loginshell"
)

func init() { register(agents, serveBundleCommand) }

// serveBundleCommand is what the MCP bundle starts. A manifest can pass the
// folders that a person picked only as bare arguments.
func serveBundleCommand(a *app) *cobra.Command {
	const shellTimeout = 15 * time.Second // well within what a client waits for a server to start
	return &cobra.Command{
		Use: "serve-bundle FOLDER...", Short: "Serve the folders on stdio, with the login shell's PATH",
		Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, folders []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), shellTimeout)
			defer cancel()
			path, err := loginshell.Path(ctx)
			if err != nil {
				slog.Warn("commands may not find your tools; `remit install claude-desktop` records the PATH instead", "error", err)
			}
			if err := os.Setenv("PATH", path); err != nil {
				return err
			}
			a.roots = append(a.roots, folders...)
			serve := serveCommand(a)
			serve.SetContext(cmd.Context())
			return serve.RunE(serve, nil)
		},
	}
}
