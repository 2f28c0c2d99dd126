package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/term"
	"remit/internal/version"
	"remit/internal/workspace"
)

// app is what commands share: the global flags, the output, and what they opened.
type app struct {
	out, errs *term.Printer
	roots     []string
	json      bool
	recordIDs bool // timelines show each record's id

	started bool // the arguments were accepted, and the command is running
	closers []func()
}

// The places where a command can be registered: a group in the top-level help,
// or under another command.
const (
	setup    = "Set up:"
	everyday = "Work:"
	review   = "Review:"
	agents   = "Run agents:"
)

var commands = map[string][]func(*app) *cobra.Command{}

// register adds a command to a help group, or under the command of that name.
func register(place string, construct func(*app) *cobra.Command) {
	commands[place] = append(commands[place], construct)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "remit",
		Short: "Hold coding agents to the intents that people declare",
		Long: `remit holds coding agents to the intents that people declare. It enforces each
intent's scope, records the lines that change, and grants "done" only when checks pass.

Exit status: 0 fine, 1 a failed check or a refusal, 2 remit could not run.`,
		Version:          version.String(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.PersistentFlags().StringArrayVar(&a.roots, "root", nil, "work in the repository at `DIR`, not the one around the working directory")
	for _, group := range []string{setup, everyday, review, agents} {
		root.AddGroup(&cobra.Group{ID: group, Title: group})
		a.addCommands(root, group)
	}
	addDatabaseFlag(root)
	return root
}

func (a *app) addCommands(parent *cobra.Command, place string) {
	for _, construct := range commands[place] {
		cmd := construct(a)
		if parent.ContainsGroup(place) {
			cmd.GroupID = place
			a.addCommands(cmd, cmd.Name())
		}
		parent.AddCommand(cmd)
	}
}

// parent returns a command that only holds others.
func parent(use, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}

// withJSON gives a command the --json flag.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

// inRepo adapts run for cobra: it opens the repository, and passes it to run.
func (a *app) inRepo(run func(ctx context.Context, r *governance.Repo, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		r, err := a.repo(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), r, args)
	}
}

// asPerson is like [app.inRepo], but refuses when an agent runs the command.
func (a *app) asPerson(run func(ctx context.Context, r *governance.Repo, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := governance.PersonOnly("run `" + cmd.CommandPath() + "`"); err != nil {
			return err
		}
		return a.inRepo(run)(cmd, args)
	}
}

// dir returns the folder given with --root, or else the working directory.
func (a *app) dir() (string, error) {
	switch len(a.roots) {
	case 0:
		return ".", nil
	case 1:
		return a.roots[0], nil
	}
	return "", fault.New(fault.Validation, "this command works in one repository").Then("Give --root once.")
}

// repo opens the repository, and finishes what a crash interrupted there.
func (a *app) repo(ctx context.Context) (*governance.Repo, error) {
	dir, err := a.dir()
	if err != nil {
		return nil, err
	}
	ws, err := workspace.Around(dir)
	if err != nil {
		return nil, err
	}
	r := governance.Open(ws)
	a.closers = append(a.closers, r.Close)
	// Recovery is best effort. A process that holds the lock has already done it,
	// and commands that only read must work in a read-only checkout.
	recoverCtx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if err := r.Recover(recoverCtx); err != nil {
		slog.Debug("could not look for an interrupted change", "error", err)
	}
	return r, nil
}

// hub opens every repository under the roots.
func (a *app) hub() (*governance.Hub, error) {
	hub, err := governance.NewHub(a.roots)
	if err == nil {
		a.closers = append(a.closers, hub.Close)
	}
	return hub, err
}

func (a *app) close() {
	for _, closer := range a.closers {
		closer()
	}
}

// byPerson attributes a change to a person at the command line.
func byPerson(intent, command string) governance.Cause {
	return governance.Cause{Intent: intent, Tool: command, Actor: governance.Actor{Client: "cli", Human: true}}
}

// completeIntents completes a command's first argument, or a flag, with intent ids.
func (a *app) completeIntents(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if r, err := a.repo(cmd.Context()); err == nil {
		listing, _ := r.ListIntents() // if the file is broken, there are no completions
		for _, in := range listing.Intents {
			ids = append(ids, cobra.CompletionWithDesc(in.ID, in.Name))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
