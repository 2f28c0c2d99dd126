package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/command/shell"
	"remit/internal/spec/config"
)

func init() { doctorChecks = append(doctorChecks, examineVerify) }

// examineVerify looks for what would fail every completion, whatever an agent does.
func examineVerify(_ context.Context, r *governance.Repo) (findings []finding) {
	const check = "verify"
	p, err := r.Policy()
	if err != nil || !r.Governed() {
		return nil // examinePolicy reports it
	}
	var names []string
	for _, c := range p.Config.Verify.All() {
		names = append(names, c.Kind)
		if missing := shell.Missing(c.Run); missing != nil {
			findings = append(findings, finding{check, warning, fmt.Sprintf("`%s` needs %s, which is not on PATH", c.Run, strings.Join(missing, " and ")),
				fmt.Sprintf("Install it, or change verify.%s in %s.", c.Kind, config.File)})
		}
	}
	switch {
	case names == nil:
		return []finding{{check, fine, "no build, test or lint command is set", "`remit setup` finds and tries them, so that an intent is done only when they pass."}}
	case findings == nil:
		return []finding{{Check: check, Level: fine, Message: "completion runs " + strings.Join(slices.Compact(names), ", ")}}
	}
	return findings
}
