package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"remit/governance"
	"remit/internal/command/shell"
	"remit/internal/command/transact"
	"remit/internal/fault"
	"remit/internal/text/term"
)

func init() {
	register(everyday, execCommand)
	doctorChecks = append(doctorChecks, examineSandbox)
}

func execCommand(a *app) *cobra.Command {
	var command governance.Command
	var explain bool
	cause := governance.Cause{Tool: "exec"}
	cmd := a.withJSON(&cobra.Command{
		Use:   "exec [flags] COMMAND [ARG]...",
		Short: "Run a command within an intent's scope",
		Long: `Run a command within an intent's scope, as execute_command does. One argument is
a shell command line; several are a program and its arguments.

The exit status is the command's own, or 1 if remit refuses it or its changes.`,
		Example: `  remit exec --intent INT-001 'gofmt -w . && go test ./...'
  remit exec --explain git push --force`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) (err error) {
			if command.Timeout < 0 {
				return fault.New(fault.Validation, "--timeout is negative").Then("Give a duration such as 90s.")
			}
			if command.Line, err = commandLine(args); err != nil {
				return err
			}
			if len(a.roots) == 0 { // with --root, --cwd is relative to that root
				if command.Dir, err = filepath.Abs(command.Dir); err != nil {
					return err
				}
			}
			if explain {
				return a.explainCommand(ctx, r, command)
			}
			cause.Intent = r.IntentOrDefault(cause.Intent)
			return a.execute(ctx, r.Work(cause), command)
		}),
	})
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&cause.Intent, "intent", "", "work under the intent `ID`; a command that changes no tracked file needs none")
	flags.StringVar(&cause.Actor.Model, "model", "", "attribute the changes to the model `NAME`")
	flags.StringVar(&cause.Actor.Client, "client", "cli", "record the client `NAME` as having asked")
	flags.StringVar(&command.Dir, "cwd", "", "run in the folder `DIR`")
	flags.DurationVar(&command.Timeout, "timeout", 0, "stop the command after this long, such as 90s")
	flags.BoolVar(&command.KeepInScope, "keep-in-scope", false, "in the sandbox, drop the changes out of scope and keep the rest")
	flags.BoolVar(&explain, "explain", false, "say how the command is judged, and do not run it")
	_ = cmd.RegisterFlagCompletionFunc("intent", a.completeIntents) // the flag exists
	return cmd
}

func commandLine(args []string) (string, error) {
	if len(args) == 1 {
		return args[0], nil
	}
	words := make([]string, len(args))
	for i, arg := range args {
		var err error
		if words[i], err = syntax.Quote(arg, syntax.LangBash); err != nil {
			return "", fault.New(fault.Validation, "argument %d: %w", i+1, err).Then("Give the command as one shell command line.")
		}
	}
	return strings.Join(words, " "), nil
}

func (a *app) execute(ctx context.Context, w *governance.Work, command governance.Command) error {
	// A terminal is not passed on as input, since the command would consume what
	// the person types ahead for their own shell.
	if info, err := os.Stdin.Stat(); err == nil && info.Mode()&os.ModeCharDevice == 0 {
		command.Stdin = os.Stdin
	}
	if !a.json {
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
	}
	done, err := w.Execute(ctx, command)
	switch {
	case ctx.Err() != nil && done == nil && fault.From(err).Code == fault.Internal:
		return exitStatus(130) // as a shell reports an interrupt
	case fault.Is(err, fault.IntentRequired):
		return fault.From(err).Then("Pass --intent with an open intent; `remit intent list` shows them.")
	case fault.Is(err, fault.ApprovalRequired):
		refusal := fault.From(err)
		return refusal.Then("A person can run `remit approve %s`. Then repeat this command.", refusal.Details["approval_id"])
	case err != nil:
		return err
	case a.json:
		if err := a.out.JSON(done); err != nil {
			return err
		}
	default:
		for _, warning := range done.Warnings {
			a.errs.Printf("%s %s", a.errs.Paint(term.Yellow, "remit:"), term.Safe(warning))
		}
		if n := len(done.Changed) + done.MoreChanged; n > 0 {
			a.errs.Printf("%s", a.errs.Paint(term.Faint, fmt.Sprintf("remit: %d changed, and recorded under %s", n, w.Intent)))
		}
	}
	if done.ExitCode != 0 {
		return exitStatus(done.ExitCode)
	}
	return nil
}

func (a *app) explainCommand(ctx context.Context, r *governance.Repo, command governance.Command) error {
	j, err := r.ExplainCommand(command)
	if err != nil {
		return err
	}
	how, why, err := r.Enforcement(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(struct {
			*governance.Judgement
			Writes      []shell.Write        `json:"writes,omitempty"`
			Enforcement transact.Enforcement `json:"enforcement"`
			Why         string               `json:"why_audit,omitempty"`
		}{j, j.Writes(), how, why})
	}
	style := map[shell.Action]term.Style{shell.Allow: term.Green, shell.Ask: term.Yellow, shell.Forbid: term.Red}[j.Action]
	rows := [][]string{{"risk", j.Risk.String()}, {"decision", a.out.Paint(style, j.Action.String()) + ": " + term.Safe(j.Reason)}}
	for _, step := range j.Steps {
		rows = append(rows, []string{"step", term.Safe(fmt.Sprintf("%s: `%s` %s", step.Risk, step.Text, step.Reason))})
	}
	for _, write := range j.Writes() {
		verb, path := "writes", write.Path
		if write.Delete {
			verb = "deletes"
		}
		if rel, err := r.ResolveEntry(path); err == nil {
			path = rel
		}
		rows = append(rows, []string{verb, term.Safe(path)})
	}
	a.out.Table(nil, append(rows, []string{"enforcement", strings.TrimSuffix(string(how)+": "+why, ": ")}))
	return nil
}
