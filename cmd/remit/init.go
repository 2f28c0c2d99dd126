package main

import (
	"context"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/text/term"
	"remit/internal/workspace"
)

func init() { register(setup, initCommand) }

const choresID = "INT-chores"

func initCommand(a *app) *cobra.Command {
	var chores, discover bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Set remit up in this repository",
		Long: `Create what .orchestration/ lacks, with its git ignore rules. It overwrites nothing and is
safe to repeat. At a terminal, the first run offers what the flags do; elsewhere it asks nothing.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := governance.PersonOnly("run `remit init`"); err != nil {
				return err
			}
			r, err := a.repoOrFolder(cmd.Context())
			if err != nil {
				return err
			}
			first := !r.Governed()
			made, err := r.Init()
			for _, path := range made {
				a.out.Printf("%s %s", a.out.Paint(term.Green, "wrote"), path)
			}
			if err != nil {
				return err
			}
			wants := func(flag string, set bool, question string) bool {
				mayAsk := first && !cmd.Flags().Changed(flag)
				return set || mayAsk && a.out.Confirm(question)
			}
			if wants("discover", discover, "Discover this codebase's rules, and its build and test commands?") {
				if err := a.discoverAtInit(cmd.Context(), r, made); err != nil {
					return err
				}
			}
			if wants("chores", chores, "Add an always-open intent for chores, so that a typo in the docs needs no intent of its own?") {
				if err := a.addChores(cmd.Context(), r); err != nil {
					return err
				}
			}
			a.out.Printf("remit is set up in %s. Commit .orchestration/, then:", r.Name)
			a.out.Printf("  remit intent add \"What the work is for\" --scope '%s'", exampleScope(r))
			a.out.Printf("  remit install claude-code   %s", a.out.Paint(term.Faint, "# or another client"))
			return nil
		},
	}
	cmd.Flags().BoolVar(&discover, "discover", false, "propose contracts, and save the build, test and lint commands")
	cmd.Flags().BoolVar(&chores, "chores", false, "add an always-open intent for small fixes to the docs")
	return cmd
}

// exampleScope returns a glob that owns code here, so that the hint works as printed.
func exampleScope(r *governance.Repo) string {
	for _, dir := range []string{"src", "lib", "app", "internal", "pkg", "packages"} {
		if mode, _ := r.Kind(dir); mode.IsDir() {
			return dir + "/**"
		}
	}
	return "**"
}

// repoOrFolder opens the repository, or where there is none, the folder itself.
func (a *app) repoOrFolder(ctx context.Context) (*governance.Repo, error) {
	r, err := a.repo(ctx)
	if !fault.Is(err, fault.NoWorkspace) {
		return r, err
	}
	dir, _ := a.dir() // a.repo would have returned this error
	ws, err := workspace.At(dir)
	if err != nil {
		return nil, err
	}
	r = governance.Open(ws)
	a.closers = append(a.closers, r.Close)
	return r, nil
}

func (a *app) addChores(ctx context.Context, r *governance.Repo) error {
	_, err := r.AddIntent(ctx, byPerson("", "init"), intent.Intent{
		ID: choresID, Name: "Chores", Status: intent.InProgress,
		OwnedScope:  []string{"**/*.md", "docs/**", "!**/AGENTS.md", "!**/CLAUDE.md", "!**/GEMINI.md", "!.github/**", "!.claude/**"},
		Constraints: []string{"Only small fixes to wording; anything larger gets an intent of its own", "This intent stays open, so do not complete it"},
	})
	if fault.Is(err, fault.AlreadyExists) {
		return nil
	} else if err == nil {
		a.out.Printf("%s %s, for Markdown files and docs/; widen its scope in %s if you like", a.out.Paint(term.Green, "added"), choresID, intent.File)
	}
	return err
}
