package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/provenance/audit"
	"remit/internal/text/term"
)

func init() { register(review, auditCommand) }

func auditCommand(a *app) *cobra.Command {
	var o audit.Options
	var reportDir string
	var markdown, stage, install, remove bool
	cmd := a.withJSON(&cobra.Command{
		Use:   "audit [RANGE | --staged]",
		Short: "Show a range's changes by intent, and fail if any bypassed remit",
		Long: `List the changed lines by intent, and those with no record. Fail on a committed record that
was altered or removed, a record outside its intent's scope, a standing violation, or an
intent that became COMPLETED without a receipt for its change as it was committed.

RANGE is BASE, BASE..HEAD or BASE...HEAD: the changes in HEAD since it diverged from BASE. With
none, it is all changes in this checkout since it diverged from the default branch, committed or not.`,
		Example: "  remit audit origin/main --require-receipt --verify --markdown\n  remit audit --staged --require-trace\n  remit audit --install-hook",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.inRepo(func(ctx context.Context, r *governance.Repo, args []string) error {
			takesNoRange := o.Staged || stage || install || remove
			if len(args) > 0 && (args[0] == "" || takesNoRange) {
				return fault.New(fault.Validation, "give a range, or one of --staged, --install-hook and --remove-hook").Then("See `remit audit --help`.")
			} else if len(args) > 0 {
				o.Range = args[0]
			}
			if o.AcceptWeakened && !o.Verify {
				return fault.New(fault.Validation, "--accept-weakened applies only to --verify").Then("Add --verify.")
			}
			if install || remove {
				return a.setCommitHook(ctx, r, install, o.RequireTrace)
			}
			if stage {
				if err := r.StageRecords(ctx); err != nil {
					return err
				}
				o.Staged = true
			}
			stop := a.errs.Progress("auditing")
			report, err := r.Audit(ctx, o)
			stop()
			if err == nil && reportDir != "" {
				err = report.WriteFiles(reportDir)
			}
			switch {
			case err != nil:
			case a.json:
				err = a.out.JSON(report)
			case markdown:
				_, err = fmt.Fprint(a.out, report.Markdown())
			default:
				_, err = fmt.Fprint(a.out, report.Text(a.out))
			}
			if err == nil && !report.Passed {
				return errFailed
			}
			return err
		}),
	})
	flags := cmd.Flags()
	flags.BoolVar(&o.Staged, "staged", false, "audit what the next commit would hold")
	flags.BoolVar(&o.RequireTrace, "require-trace", false, "fail on changes outside .orchestration/ that have no record")
	flags.BoolVar(&o.RequireReceipt, "require-receipt", false, "fail on an agent's change that no receipt covers")
	flags.BoolVar(&o.Verify, "verify", false, "run the checks again on the range's end, under the base's config and contracts")
	flags.BoolVar(&o.AcceptWeakened, "accept-weakened", false, "with --verify, list weakened tests instead of failing on them")
	flags.StringVar(&reportDir, "report-dir", "", "also write the report into this `folder`, in the forms that CI hosts read")
	flags.BoolVar(&markdown, "markdown", false, "print Markdown, for a pull request")
	flags.BoolVar(&stage, "stage-records", false, "stage the files under .orchestration/trace/, then audit as --staged does")
	flags.BoolVar(&install, "install-hook", false, "write a pre-commit hook that stages the records and audits each commit")
	flags.BoolVar(&remove, "remove-hook", false, "remove that hook")
	for _, other := range []string{"staged", "stage-records", "install-hook", "remove-hook"} {
		cmd.MarkFlagsMutuallyExclusive("verify", other)
	}
	cmd.MarkFlagsMutuallyExclusive("install-hook", "require-receipt") // The hook would refuse every commit of unfinished work.
	cmd.MarkFlagsMutuallyExclusive("json", "markdown", "install-hook", "remove-hook")
	return cmd
}

func (a *app) setCommitHook(ctx context.Context, r *governance.Repo, install, requireTrace bool) error {
	if err := governance.PersonOnly("change git's hooks"); err != nil {
		return err
	} else if err := r.NeedGit(); err != nil {
		return err
	}
	if !install {
		path, err := audit.RemoveHook(ctx, r.Git)
		if err == nil && path == "" {
			a.out.Printf("There is no pre-commit hook.")
		} else if err == nil {
			a.out.Printf("%s %s", a.out.Paint(term.Green, "removed"), path)
		}
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	path, err := audit.InstallHook(ctx, r.Git, binary, requireTrace)
	if err == nil {
		a.out.Printf("%s %s", a.out.Paint(term.Green, "wrote"), path)
	}
	return err
}
