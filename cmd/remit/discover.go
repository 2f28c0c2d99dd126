package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/oracle/discover"
	"remit/internal/text/term"
)

func init() { register(setup, discoverCommand) }

func discoverCommand(a *app) *cobra.Command {
	var write bool
	cmd := a.withJSON(&cobra.Command{
		Use:   "discover",
		Short: "Find the codebase's rules, and propose contracts that it passes",
		Long: `Report the languages, frameworks, layers, naming conventions, patterns and commands, each with
its evidence. Where remit is set up, this is saved as .orchestration/codebase_profile.yaml.
With --write the proposed contracts are saved too, except over one that you have edited.`,
		Args: cobra.NoArgs,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, _ []string) error {
			notPerson := governance.PersonOnly("write contracts")
			if write && notPerson != nil {
				return notPerson
			}
			d, err := a.runDiscovery(ctx, r)
			switch {
			case err != nil:
			case write:
				err = r.SaveDiscovery(d)
			case notPerson == nil:
				err = r.SaveProfile(d)
			}
			if err != nil {
				return err
			}
			if a.json {
				return a.out.JSON(d)
			}
			a.printProfile(d.Profile)
			a.printProposal(d, write)
			return nil
		}),
	})
	cmd.Flags().BoolVar(&write, "write", false, "save the proposed contracts")
	return cmd
}

func (a *app) runDiscovery(ctx context.Context, r *governance.Repo) (*governance.Discovery, error) {
	defer a.errs.Progress("reading the code")()
	return r.Discover(ctx)
}

func (a *app) printProfile(p discover.Profile) {
	var languages, commands []discover.Finding
	for _, l := range p.Languages {
		l.Name = fmt.Sprintf("%s, %g%%", l.Name, l.Percentage)
		languages = append(languages, l.Finding)
	}
	for _, c := range p.Commands {
		c.Name += ": " + c.Run
		commands = append(commands, c.Finding)
	}
	section := func(title string, findings []discover.Finding) {
		if len(findings) > 0 {
			a.out.Printf("%s", a.out.Paint(term.Bold, title))
		}
		for _, f := range findings {
			a.out.Printf("  %s  %s", term.Safe(f.Name), a.out.Paint(term.Faint, fmt.Sprintf("(%.2f: %s)", f.Confidence, term.Safe(f.Evidence))))
		}
	}
	section("Languages", languages)
	section("Frameworks", p.Frameworks)
	section("Layers", p.Layers)
	section("Naming", p.Naming)
	section("Patterns", p.Patterns)
	section("Commands", commands)
	for _, note := range p.Notes {
		a.out.Printf("%s %s", a.out.Paint(term.Yellow, "note:"), term.Safe(note))
	}
	a.out.Printf("")
}

func (a *app) printProposal(d *governance.Discovery, saved bool) {
	for _, path := range d.Written {
		a.out.Printf("%s %s", a.out.Paint(term.Green, "wrote"), path)
	}
	hasUnsaved := false
	for _, c := range d.Contracts {
		switch {
		case c.Status == discover.Edited:
			a.out.Printf("%s %s, which a person has edited", a.out.Paint(term.Yellow, "kept"), c.Path)
		case c.Status == discover.Unchanged:
			a.out.Printf("%s is up to date", c.Path)
		case !saved:
			hasUnsaved = true
			a.out.Printf("%s %s (%s)", a.out.Paint(term.Cyan, "proposed"), c.Path, c.Status)
		}
	}
	switch {
	case len(d.Contracts) == 0:
		a.out.Printf("No contract is proposed; the note above says why.")
	case hasUnsaved:
		a.out.Printf("The code passes these contracts today. `remit discover --write` saves them.")
	}
}
