package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/oracle"
	"remit/internal/oracle/report"
	"remit/internal/text/mask"
	"remit/internal/text/term"
	"remit/internal/text/words"
	"remit/internal/version"
)

func init() { register(everyday, checkCommand) }

func checkCommand(a *app) *cobra.Command {
	var req oracle.Request
	var changed, updateBaseline bool
	var format string
	formats := []string{"text", "json", "sarif", "junit"}
	cmd := a.withJSON(&cobra.Command{
		Use:   "check [PATH...]",
		Short: "Check the code against the contracts",
		Long: `Check the code against the contracts in .orchestration/contracts/. Where there are none,
use those that "remit discover" would propose from the committed code.`,
		Example: `  remit check --changed
  remit check --since origin/main --format sarif > remit.sarif
  remit check --update-baseline`,
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) (err error) {
			if updateBaseline {
				return a.updateBaseline(ctx, r, args)
			}
			if a.json || format == "json" {
				a.json = true
				format = "json"
			}
			write := a.checkWriter(r, format)
			if write == nil {
				return fault.New(fault.Validation, "there is no format %q", format).Then("Choose text, json, sarif or junit.")
			}
			if changed {
				req.Since = "HEAD"
			}
			if req.Paths, err = checkPaths(r, args); err != nil {
				return err
			}
			stop := a.errs.Progress("checking")
			res, err := r.CheckContracts(ctx, governance.ContractCheck{Request: req, ByPerson: true})
			stop()
			if err == nil {
				err = write(res)
			}
			if err == nil && !res.Passed {
				return errFailed
			}
			return err
		}),
	})
	flags := cmd.Flags()
	flags.BoolVar(&changed, "changed", false, "check the files that differ from HEAD")
	flags.StringVar(&req.Since, "since", "", "check the files that changed since this branch left `REF`")
	flags.StringVar(&format, "format", "text", "text, json, sarif or junit")
	flags.BoolVar(&updateBaseline, "update-baseline", false, "accept today's contract violations, so that only new ones fail")
	cmd.MarkFlagsMutuallyExclusive("changed", "since", "update-baseline")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return cmd
}

func (a *app) checkWriter(r *governance.Repo, format string) func(*oracle.Result) error {
	switch format {
	case "json":
		return func(res *oracle.Result) error { return a.out.JSON(res) }
	case "sarif":
		return func(res *oracle.Result) error { return report.SARIF(a.out, res, quotable(r), version.String()) }
	case "junit":
		return func(res *oracle.Result) error { return report.JUnit(a.out, res) }
	case "text":
		in := func(style term.Style) func(string) string {
			return func(text string) string { return a.out.Paint(style, text) }
		}
		// The report may end up in a CI log, so it quotes no secret.
		style := report.Style{Bad: in(term.Red), Warn: in(term.Yellow), Good: in(term.Green), Dim: in(term.Faint), Quote: mask.Secrets}
		return func(res *oracle.Result) error { return report.Text(a.out, res, quotable(r), style) }
	}
	return nil
}

// quotable returns a reader of the files that a report may draw on, which leaves out secrets files.
func quotable(r *governance.Repo) func(path string) []byte {
	p, _ := r.Policy() // without a policy any file may be a secret, so none is read
	return func(path string) []byte {
		if p == nil || p.Secret(path) {
			return nil
		}
		content, _ := r.Read(path) // a report does without it
		return content.Bytes()
	}
}

// checkPaths resolves relative paths against the working directory if that is
// in the repository, and otherwise against the repository's root.
func checkPaths(r *governance.Repo, args []string) (paths []string, err error) {
	dir, err := os.Getwd()
	if err == nil {
		_, err = r.Resolve(dir)
	}
	if err != nil {
		dir = r.Root
	}
	for _, arg := range args {
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(dir, arg)
		}
		path, err := r.Resolve(arg)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (a *app) updateBaseline(ctx context.Context, r *governance.Repo, args []string) error {
	if err := governance.PersonOnly("update the baseline"); err != nil {
		return err
	}
	if len(args) > 0 {
		return fault.New(fault.Validation, "the baseline is of the whole repository").Then("Run it without paths.")
	}
	stop := a.errs.Progress("checking")
	n, err := r.Oracle().UpdateBaseline(ctx)
	stop()
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(struct {
			File       string `json:"file"`
			Violations int    `json:"violations"`
		}{oracle.BaselineFile, n})
	}
	a.out.Printf("%s %s with %s; commit it, and only new ones fail", a.out.Paint(term.Green, "wrote"), oracle.BaselineFile, words.Count(n, "known violation"))
	return nil
}
