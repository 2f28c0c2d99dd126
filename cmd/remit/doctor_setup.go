package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"remit/governance"
	"remit/internal/text/term"
)

func init() { doctorChecks = append(doctorChecks, examineSetup) }

const setupAdvice = "`remit setup` offers to change that."

// examineSetup reports what setup would offer to a project that is already set up.
func examineSetup(ctx context.Context, r *governance.Repo) (findings []finding) {
	offers, err := findOffers(ctx, r, false)
	if err != nil || !r.Governed() {
		return nil // examinePolicy reports it
	}
	ignoring, err := ignoreOffers(ctx, r, nil)
	if err != nil {
		return []finding{{Check: "linters", Level: warning, Message: "their settings cannot be read: " + err.Error()}}
	}
	for _, o := range append(offers, ignoring...) {
		f := finding{o.topic, fine, o.lacking, cmp.Or(o.byHand, setupAdvice)}
		if o.isProblem {
			f.Level = warning
		}
		findings = append(findings, f)
	}
	return findings
}

// offerSetup asks a person at a terminal whether to run setup, if that would fix a problem that doctor found.
func (a *app) offerSetup(ctx context.Context, r *governance.Repo, findings []finding) error {
	isFixable := func(f finding) bool { return f.Level != fine && strings.Contains(f.Next, "`remit setup`") }
	if !slices.ContainsFunc(findings, isFixable) || !term.Interactive() || governance.PersonOnly("run `remit setup`") != nil {
		return nil
	}
	w := &wizard{app: a, repo: r}
	if !w.confirm(ctx, "\nRun `remit setup` now? It asks before each change.", false) {
		return nil
	}
	return w.run(ctx)
}
