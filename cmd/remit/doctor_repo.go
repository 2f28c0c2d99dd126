package main

import (
	"context"
	"fmt"
	"strings"

	"remit/governance"
	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/trace"
)

func examineGit(ctx context.Context, r *governance.Repo) []finding {
	if r.Git == nil {
		return []finding{{"git", warning, "this folder is not a git repository, so records name no revision", "Run `git init` for blame, audit and tasks."}}
	}
	if _, err := r.Git.Run(ctx, "rev-parse", "--git-dir"); err != nil {
		return failed("git", err)
	}
	version, err := r.Git.Run(ctx, "version")
	if err != nil {
		return failed("git", err)
	}
	return []finding{{Check: "git", Level: fine, Message: strings.TrimSpace(string(version))}}
}

func examinePolicy(ctx context.Context, r *governance.Repo) []finding {
	if err := r.CheckNotHidden(ctx); err != nil {
		return failed("policy", err)
	}
	if !r.Governed() {
		return []finding{{"policy", failure, "remit is not set up in this repository", "Run `remit setup`."}}
	}
	p, err := r.Policy()
	if err != nil {
		return failed("policy", err)
	}
	findings := []finding{
		{Check: "config", Level: fine, Message: fmt.Sprintf("autonomy is %s, and mode is %s", p.Config.Autonomy, p.Config.Mode)},
		{Check: "intents", Level: fine, Message: fmt.Sprintf("%d declared, %d open", len(p.Intents.Intents), len(p.OpenIDs()))},
	}
	if p.Config.Mode == config.Observe {
		findings[0].Level, findings[0].Next = warning, "Changes outside a scope are recorded, not refused. Set mode: enforce when you are ready."
	}
	if len(p.OpenIDs()) == 0 {
		findings[1].Level, findings[1].Next = warning, "Agents can change nothing until you run `remit intent add`."
	}
	for _, message := range p.Warnings() {
		findings = append(findings, finding{Check: "intents", Level: warning, Message: message})
	}
	if !p.Ignore.Empty() {
		findings = append(findings, finding{"ignore", warning, intent.IgnoreFile + " only restricts: no intent may write the paths in it, and its ids may not be selected",
			"If a line was meant to exempt something from checks, remove it."})
	}
	return findings
}

func examineLedger(ctx context.Context, r *governance.Repo) []finding {
	if !r.Governed() {
		return nil
	}
	if err := r.Recover(ctx); err != nil {
		return failed("ledger", err)
	}
	report, err := r.Ledger.Verify()
	if err != nil {
		return failed("ledger", err)
	}
	findings := []finding{{Check: "ledger", Level: fine, Message: describeReport(report)}}
	if len(report.Problems) > 0 {
		findings[0].Level, findings[0].Next = failure, "`remit trace verify` names the damage."
	}
	if r.Git == nil {
		return findings
	}
	for _, local := range []string{trace.LedgerFile, trace.MapFile} {
		if r.Git.Tracks(ctx, local) {
			findings = append(findings, finding{"ledger", warning, "git tracks " + local + ", so branches will conflict over it",
				"Run `git rm --cached " + local + "` and `remit setup`, then commit. The team's records are in " + trace.SharedDir + "/."})
		} else if !r.Git.Ignores(ctx, local) {
			findings = append(findings, finding{"ledger", warning, "git does not ignore " + local, "Run `remit setup`."})
		}
	}
	if r.Git.Ignores(ctx, trace.SharedDir+"/any.jsonl") {
		findings = append(findings, finding{"ledger", warning, "git ignores " + trace.SharedDir + "/, so blame and audit will not work for your team",
			"Remove the rule that `git check-ignore -v " + trace.SharedDir + "/any.jsonl` names."})
	}
	return findings
}
