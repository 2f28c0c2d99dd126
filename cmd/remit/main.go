// Remit holds coding agents to the intents that people declare: it enforces each
// intent's scope, records the lines that change, and grants "done" only when
// checks pass. It is an MCP server, and the command line that goes with it.
//
// Each command has a file here, which registers it. A command reads its flags,
// calls the same functions as the MCP tools do, and prints.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"remit/internal/fault"
	"remit/internal/text/term"
)

func main() {
	os.Exit(run(os.Args[1:]))
}

// exitStatus is the error of a command that has already printed its outcome, and
// only needs to exit with this status.
type exitStatus int

func (exitStatus) Error() string { return "the command has reported its outcome" }

// errFailed means that a check ran and did not pass.
const errFailed = exitStatus(1)

func run(args []string) int {
	a := &app{out: term.New(os.Stdout), errs: term.New(os.Stderr)}
	defer a.close()
	slog.SetDefault(a.errs.Logger())
	if status, handled := quickHook(args); handled {
		return status
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if status, reported := errors.AsType[exitStatus](err); reported || err == nil {
		return int(status)
	}
	refusal := fault.From(err)
	if !a.started {
		refusal = fault.New(fault.Validation, "%w", err).Then("Usage: %s. See `%s --help`.", cmd.UseLine(), cmd.CommandPath())
	}
	if a.json {
		_ = a.out.JSON(map[string]*fault.Error{"error": refusal}) // standard error has it too
	}
	a.errs.Printf("%s %s", a.errs.Paint(term.Red, "remit: "+string(refusal.Code)+":"), refusal.Message)
	a.errs.Printf("%s", a.errs.Paint(term.Faint, refusal.Next))
	// Exit 1 is a refusal; exit 2 means that remit could not run.
	if slices.Contains([]fault.Code{fault.Validation, fault.Config, fault.NoWorkspace, fault.TooLarge, fault.Harness, fault.Timeout, fault.Internal}, refusal.Code) {
		return 2
	}
	return 1
}
