package main

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/text/term"
	"remit/internal/workspace"
)

func init() { register(setup, setupCommand) }

func setupCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Set remit up for this project, step by step",
		Long: `Find the project's build, test and lint commands, run them, and save those that work. Then offer the
clients that are in use, a standing intent for small fixes, proof: require, a folder of intents where
several people commit, and ignore rules for the project's formatters and linters.

It writes nothing until every question is answered, changes no setting that is already there, and is
safe to repeat.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := governance.PersonOnly("run `remit setup`"); err != nil {
				return err
			}
			if !yes && !term.Interactive() {
				return fault.New(fault.Validation, "setup asks questions, and there is no terminal").Then("Run `remit setup --yes` to take the defaults.")
			}
			r, err := a.repoOrFolder(cmd.Context())
			if err != nil {
				return err
			}
			return (&wizard{app: a, repo: r, yes: yes}).run(cmd.Context())
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "take the default answer to every question")
	return cmd
}

// wizard is one run of setup.
type wizard struct {
	*app
	repo *governance.Repo
	yes  bool

	checks        []governance.Trial // the commands to save under verify
	intentsFolder bool
	compactHooks  bool
	written       []string // from the root
	next          []string // what is left for a person to do
}

func (w *wizard) run(ctx context.Context) error {
	if err := w.repo.CheckNotHidden(ctx); err != nil {
		return err
	}
	accepted, err := w.choose(ctx)
	if ctx.Err() != nil {
		w.errs.Printf("Setup was interrupted, and wrote nothing.")
		return errFailed
	}
	if err != nil {
		return err
	}

	made, err := w.repo.InitSmall(w.intentsFolder)
	w.wrote(made...)
	if err != nil {
		return err
	}
	// One file that cannot be edited does not keep the other steps from being done.
	failures := []error{w.saveChecks()}
	for _, o := range accepted {
		if o.apply != nil {
			failures = append(failures, o.apply(ctx, w))
		}
	}
	failures = append(failures, w.recheckLint(ctx))
	w.printSummary(ctx)
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	for _, err := range failures {
		refusal := fault.From(err)
		w.errs.Printf("%s %s\n%s", w.errs.Paint(term.Red, "not done:"), refusal.Message, w.errs.Paint(term.Faint, refusal.Next))
	}
	if len(failures) > 0 {
		return errFailed
	}
	return nil
}

// choose asks every question, and returns the offers that were accepted.
func (w *wizard) choose(ctx context.Context) (accepted []offer, err error) {
	if err := w.chooseChecks(ctx); err != nil {
		return nil, err
	}
	offers, err := findOffers(ctx, w.repo, w.hasCheck("test"))
	if err != nil {
		return nil, err
	}
	var adding []string
	for _, o := range offers {
		if w.confirm(ctx, o.question, !o.optIn) {
			accepted = append(accepted, o)
			adding = append(adding, o.files...)
			w.intentsFolder = w.intentsFolder || o.topic == intentsFolderTopic
		}
	}
	// The settings of a few clients, at a key a line, would be most of the commit.
	const fewFiles = 4
	w.compactHooks = len(adding) > fewFiles
	ignoring, err := ignoreOffers(ctx, w.repo, adding)
	for _, o := range ignoring {
		if o.apply == nil {
			w.next = append(w.next, o.lacking+". "+o.byHand)
		} else if w.confirm(ctx, o.question, true) {
			accepted = append(accepted, o)
		}
	}
	return accepted, err
}

// confirm asks a yes-or-no question until it is answered. With --yes it shows the question with its default.
func (w *wizard) confirm(ctx context.Context, question string, byDefault bool) bool {
	hint, word := "[y/N]", "no"
	if byDefault {
		hint, word = "[Y/n]", "yes"
	}
	if w.yes {
		w.out.Printf("%s %s", question, w.out.Paint(term.Bold, word))
		return byDefault
	}
	for ctx.Err() == nil {
		typed := make(chan string, 1)
		go func() { typed <- w.out.Ask(question + " " + hint) }()
		select {
		case <-ctx.Done():
			w.out.Printf("")
		case answer := <-typed:
			switch strings.ToLower(answer) {
			case "":
				return byDefault
			case "y", "yes":
				return true
			case "n", "no":
				return false
			}
		}
	}
	return false
}

func (w *wizard) wrote(paths ...string) {
	for _, path := range paths {
		if !slices.Contains(w.written, path) {
			w.written = append(w.written, path)
		}
	}
}

func (w *wizard) printSummary(ctx context.Context) {
	w.out.Printf("")
	var toCommit []string
	for _, path := range w.written {
		w.out.Printf("%s %s", w.out.Paint(term.Green, "wrote"), path)
		if strings.HasPrefix(path, workspace.Orchestration+"/") {
			path = workspace.Orchestration
		}
		isProjects := filepath.IsLocal(path) && w.repo.Git != nil && !w.repo.Git.Ignores(ctx, path)
		if isProjects && !slices.Contains(toCommit, path) {
			toCommit = append(toCommit, path)
		}
	}
	if w.written == nil {
		w.out.Printf("remit is set up in %s, and nothing was changed.", w.repo.Name)
	} else {
		w.out.Printf("\nremit is set up in %s. Next:", w.repo.Name)
	}
	if toCommit != nil {
		w.out.Printf("  git add %s && git commit -m \"Set up remit\"", strings.Join(toCommit, " "))
	}
	if !slices.ContainsFunc(clients.All(), func(c clients.Client) bool { return c.Inspect(w.repo.Root).Installed }) {
		w.next = append(w.next, "No client has remit yet. Run `remit install CLIENT`, with one of "+strings.Join(clients.Names(), ", ")+".")
	}
	for _, step := range w.next {
		w.out.Printf("  %s", step)
	}
	if w.written != nil {
		w.out.Printf("  Ask your agent for a change. It proposes an intent, and you approve it.")
		w.out.Printf("  %s", w.out.Paint(term.Faint, "`remit discover` shows the rules that the code keeps today, which can become contracts."))
	}
}
