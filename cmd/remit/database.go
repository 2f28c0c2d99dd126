package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"remit/internal/task/delegate"
)

// addDatabaseFlag gives --database to the commands that have to do with tasks. The
// variable leaves the environment, so that nothing that remit starts inherits it.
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
