package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/oracle/diagram"
	"remit/internal/source"
	"remit/internal/source/lang"
	"remit/internal/text/term"
)

func init() { register(review, graphCommand) }

type graphOptions struct {
	format                          string
	depth                           int
	outside, cycles, ignoreTypeOnly bool
}

type graphResult struct {
	Edges    []source.Edge    `json:"edges"`
	Problems []source.Problem `json:"problems"`
}

func graphCommand(a *app) *cobra.Command {
	var o graphOptions
	formats := []string{"text", "json", "mermaid"}
	cmd := a.withJSON(&cobra.Command{
		Use:   "graph [PATH...]",
		Short: "Show what imports what",
		Long: `Show the imports of the source files under the paths,
or of all of them. It exits 1 if a file could not be read in full.`,
		Example: `  remit graph src/domain --outside
  remit graph --cycles --ignore-type-only
  remit graph --format mermaid --depth 2`,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			if a.json || o.format == "json" {
				a.json = true
				o.format = "json"
			}
			switch {
			case !slices.Contains(formats, o.format):
				return fault.New(fault.Validation, "there is no format %q", o.format).Then("Choose text, json or mermaid.")
			case o.depth < 0 || o.depth > 0 && o.format != "mermaid":
				return fault.New(fault.Validation, "--depth is a number of folders in a diagram").Then("Give 1 or more, with --format mermaid.")
			}
			stop := a.errs.Progress("reading imports")
			res, err := o.find(ctx, r, args)
			stop()
			if err != nil {
				return err
			}
			return a.printGraph(res, o)
		}),
	})
	flags := cmd.Flags()
	flags.StringVar(&o.format, "format", "text", "text, json or mermaid")
	flags.IntVar(&o.depth, "depth", 0, "in a diagram, group files into the folders `N` levels below the root")
	flags.BoolVar(&o.outside, "outside", false, "include outside packages, the standard library, and paths with no file")
	flags.BoolVar(&o.cycles, "cycles", false, "show only the imports that lie on a cycle")
	flags.BoolVar(&o.ignoreTypeOnly, "ignore-type-only", false, "leave out imports that are erased before the program runs")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func (o graphOptions) find(ctx context.Context, r *governance.Repo, args []string) (graphResult, error) {
	res := graphResult{Edges: []source.Edge{}, Problems: []source.Problem{}}
	paths, err := checkPaths(r, args)
	if err != nil {
		return res, err
	}
	files, err := r.Files(ctx)
	if err != nil {
		return res, err
	}
	for _, p := range paths {
		if !slices.ContainsFunc(files, func(file string) bool { return graphCovers(p, file) }) {
			return res, fault.New(fault.NotFound, "there is no file at or under %s, or git ignores it", p).Then("Give a path of the repository, or none.")
		}
	}
	graph, err := source.NewIndex(r.Root).Update(ctx, files)
	if err != nil {
		return res, err
	}
	keep := func(e source.Edge) bool {
		if o.ignoreTypeOnly && e.TypeOnly {
			return false
		}
		return o.outside || e.Kind == lang.ToFile || e.Kind == lang.ToPackage
	}
	onCycle := map[source.Edge]bool{}
	if o.cycles {
		for _, cycle := range graph.Cycles(keep) {
			for _, e := range cycle.Edges {
				onCycle[e] = true
			}
		}
	}
	reported := map[source.Problem]bool{}
	for _, f := range graph.Files() {
		if len(paths) > 0 && !slices.ContainsFunc(paths, func(p string) bool { return graphCovers(p, f.Path) }) {
			continue
		}
		for _, e := range f.Edges {
			if keep(e) && (!o.cycles || onCycle[e]) {
				res.Edges = append(res.Edges, e)
			}
		}
		for _, p := range f.Problems {
			if !reported[p] {
				reported[p] = true
				res.Problems = append(res.Problems, p)
			}
		}
	}
	return res, nil
}

func graphCovers(path, file string) bool {
	return path == "." || path == file || strings.HasPrefix(file, path+"/")
}

func (a *app) printGraph(res graphResult, o graphOptions) (err error) {
	switch {
	case a.json:
		err = a.out.JSON(res)
	case o.format == "mermaid":
		chart, arrows := diagram.Mermaid(res.Edges, o.depth)
		a.out.Printf("%s", strings.TrimSuffix(chart, "\n"))
		if arrows > diagram.MaxArrows {
			a.errs.Printf("The diagram has %d arrows, and Mermaid draws %d by default: narrow it with paths or --depth.", arrows, diagram.MaxArrows)
		}
	case len(res.Edges) == 0:
		a.errs.Printf("No imports to show.")
	default:
		var lines []string
		for _, e := range res.Edges {
			lines = append(lines, term.Safe(e.From)+":"+strconv.Itoa(e.Line)+" -> "+term.Safe(e.To)+a.graphNote(e))
		}
		a.out.Printf("%s", strings.Join(slices.Compact(lines), "\n"))
	}
	for _, p := range res.Problems {
		if !p.Incomplete {
			continue
		}
		place := p.File
		if p.Line > 0 {
			place += ":" + strconv.Itoa(p.Line)
		}
		a.errs.Printf("%s %s", a.errs.Paint(term.Yellow, "imports may be missing:"), term.Safe(place+": "+p.Message))
		if err == nil {
			err = errFailed
		}
	}
	return err
}

func (a *app) graphNote(e source.Edge) string {
	var notes []string
	if e.Kind != lang.ToFile && e.Kind != lang.ToPackage {
		notes = append(notes, string(e.Kind))
	}
	if e.TypeOnly {
		notes = append(notes, "type only")
	}
	if e.Lazy {
		notes = append(notes, "lazy")
	}
	if notes == nil {
		return ""
	}
	return " " + a.out.Paint(term.Faint, "("+strings.Join(notes, ", ")+")")
}
