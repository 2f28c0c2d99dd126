package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"remit/internal/task/delegate"
)

// addDatabaseFlag adds --database to the commands that use tasks. It also removes
// the variable from the environment, so that no child process inherits it.
func addDatabaseFlag(root *cobra.Command) {
	delegate.UseDatabase(os.Getenv(delegate.DatabaseVariable))
	os.Unsetenv(delegate.DatabaseVariable)
	for _, cmd := range root.Commands() {
		if slices.Contains([]string{"serve", "task", "worker", "run", "dashboard"}, cmd.Name()) {
			cmd.PersistentFlags().Func("database", "keep tasks in the PostgreSQL database at `URL`; "+delegate.DatabaseVariable+" does the same",
				func(address string) error { delegate.UseDatabase(address); return nil })
		}
	}
}
