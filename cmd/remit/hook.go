package main

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/clients"
	"remit/internal/hook"
)

func init() { register(agents, hookCommand) }

func hookCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "hook CLIENT EVENT",
		Short: "Govern an agent's own tools (its client runs this)",
		Long: "CLIENT is one of " + strings.Join(clients.AgentNames(), ", ") + `.

Answers one hook event, whose payload the client sends on standard input. EVENT is the
client's own name for it. ` + "`remit install`" + ` sets the hooks up.`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return hook.Run(cmd.Context(), args[0], args[1], cmd.InOrStdin(), a.out)
		},
	}
}

// quickHook answers the hooks around a tool, which an agent waits for at every
// step, without building the command tree or starting the signal thread. It also
// answers the hook that speaks through its exit status. Any other call is left to hookCommand.
func quickHook(args []string) (status int, handled bool) {
	if len(args) != 3 || args[0] != "hook" {
		return 0, false
	}
	if args[1] == clients.Claude && args[2] == clients.Wake {
		if hook.Wake(context.Background(), os.Stdin, os.Stderr) {
			return 2, true
		}
		return 0, true
	}
	agent, ok := clients.FindAgent(args[1])
	if !ok {
		return 0, false
	}
	if event, ok := agent.Event(args[2]); !ok || event.Moment != clients.Before && event.Moment != clients.After {
		return 0, false
	}
	if hook.Run(context.Background(), args[1], args[2], os.Stdin, os.Stdout) != nil {
		return 2, true // the reply could not be written, and every client blocks on 2
	}
	return 0, true
}
