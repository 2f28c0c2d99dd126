package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/task/delegate"
	"remit/server"
)

func init() { register(agents, workerCommand) }

func workerCommand(a *app) *cobra.Command {
	var shift delegate.WorkerOptions
	var patience time.Duration
	cmd := &cobra.Command{
		Use: "worker", Short: "Run delegated tasks", Args: cobra.NoArgs,
		Long: `Run delegated tasks until interrupted. An interrupted task goes back to the queue.

remit starts a worker by itself when there is work. Run one to give agents this terminal's environment.

With --database, run one in a clone on each machine that is to run agents. It takes the tasks
of any checkout of the repository, and passes code through the git remote.`,
		RunE: a.asPerson(func(ctx context.Context, r *governance.Repo, _ []string) error {
			if shift.Idle < 0 || patience <= 0 {
				return fault.New(fault.Validation, "--idle and --patience must be positive").Then("Give a duration such as 30s.")
			}
			if shift.Slots < 0 || shift.Slots > config.MaxParallel {
				return fault.New(fault.Validation, "--slots is %d", shift.Slots).Then("Give a number from 1 to %d.", config.MaxParallel)
			}
			d, err := delegate.Open(ctx, r)
			if err != nil {
				return err
			}
			defer d.Close()
			if shift.Idle == 0 {
				a.errs.Printf("Running the tasks of %s until interrupted.", r.Name)
			}
			shift.Serve = server.ForTasks(patience)
			return d.Work(ctx, shift)
		}),
	}
	cmd.Flags().IntVar(&shift.Slots, "slots", 0, "run at most `N` agents at once (default 2 with --database, otherwise tasks.parallel)")
	cmd.Flags().DurationVar(&shift.Idle, "idle", 0, "exit after `DURATION` without work, or at once if a worker is running")
	cmd.Flags().DurationVar(&patience, "patience", 45*time.Second, "how long an agent's call may wait for an answer or a check")
	return cmd
}
