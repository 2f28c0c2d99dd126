package main

import "github.com/spf13/cobra"

func init() { register(agents, serveBundleCommand) }

// serveBundleCommand is what the MCP bundle starts. A manifest can pass the
// folders that a person picked only as bare arguments.
func serveBundleCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "serve-bundle FOLDER...", Short: "Serve the folders on stdio, with the login shell's environment",
		Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, folders []string) error {
			adoptLoginEnvironment(cmd.Context())
			a.roots = append(a.roots, folders...)
			serve := serveCommand(a)
			serve.SetContext(cmd.Context())
			return serve.RunE(serve, nil)
		},
	}
}
