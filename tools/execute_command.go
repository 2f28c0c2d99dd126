package tools

import (
	"cmp"
	"context"
	"time"

	"remit/governance"
)

func init() { register("shell", executeCommand) }

const defaultCommandTimeout = 10 * time.Minute

func executeCommand() tool {
	type input struct {
		Command     string `json:"command"`
		Cwd         string `json:"cwd,omitempty"`
		Timeout     int    `json:"timeout,omitempty" doc:"ms" min:"1" max:"3600000"`
		KeepInScope bool   `json:"keep_in_scope,omitempty" doc:"Drop changes out of scope, and keep the rest"`
		Background  bool   `json:"background,omitempty" doc:"For a server or watcher: returns a taskId"`
		byModel
	}
	return define(definition{
		Name: "execute_command", Title: "Run a command", Effect: runs,
		Description: "Run a bash command, with no input. What it changes must be within the intent's scope; one that only reads needs no intent.",
	}, func(ctx context.Context, c *call, in input) (any, error) {
		w, explain, err := c.running(ctx, in.byModel)
		if err != nil {
			return nil, err
		}
		cmd := governance.Command{Line: in.Command, Dir: in.Cwd, Timeout: cmp.Or(time.Duration(in.Timeout)*time.Millisecond, defaultCommandTimeout)}
		cmd.KeepInScope = in.KeepInScope
		if in.Background {
			cmd.Timeout = time.Duration(in.Timeout) * time.Millisecond
			started, err := startBackground(ctx, w, cmd)
			return started, explain(err)
		}
		return orRunning(governance.Background(ctx, w.Repo, w.Cause, cmd.Title(), func(ctx context.Context) (*governance.Execution, error) {
			done, err := w.Execute(ctx, cmd)
			return done, explain(err)
		}))
	})
}

func startBackground(ctx context.Context, w *governance.Work, cmd governance.Command) (any, error) {
	started, err := w.StartBackground(ctx, cmd)
	return struct {
		*governance.Started
		Next string `json:"next"`
	}{started, "task_status with this taskId shows its newest output, and task_cancel stops it."}, err
}
