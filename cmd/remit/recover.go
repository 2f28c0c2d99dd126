package main

import (
	"context"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/command/transact"
)

func init() {
	register(everyday, recoverCommand)
	transact.RecoveryArgs = []string{"recover"}
}

// recoverCommand is run by the watchdog of a process that was killed while a command's
// changes landed.
func recoverCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "recover", Short: "Finish a change that a crash interrupted", Hidden: true, Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, _ []string) error { return r.Recover(ctx) }),
	}
}
