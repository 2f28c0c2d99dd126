package main

import (
	"context"

	"remit/governance"
	"remit/internal/text/words"
)

func init() { doctorChecks = append(doctorChecks, examineContracts) }

func examineContracts(_ context.Context, r *governance.Repo) []finding {
	const check = "contracts"
	rules, err := r.Oracle().Rules()
	if err != nil {
		return failed(check, err)
	}
	if rules.Empty() {
		return []finding{{check, fine, "there are none", "`remit discover` proposes some that the code passes today."}}
	}
	set := rules.Set
	findings := []finding{{check, fine, words.Count(len(set.Checks), "check") + " in " + words.Count(len(set.Files), "file"), ""}}
	for _, message := range set.Warnings {
		findings = append(findings, finding{check, warning, message, ""})
	}
	for _, c := range set.Checks {
		if c.Unsupported != "" {
			findings = append(findings, finding{check, warning, c.ID + " cannot run: " + c.Unsupported, "Fix it in " + c.File + ", or set enabled: false."})
		}
	}
	return findings
}
