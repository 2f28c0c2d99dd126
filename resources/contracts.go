package resources

import (
	"context"
	"fmt"

	"remit/governance"
	"remit/internal/spec/contract"
)

func init() {
	register(resource{
		URI: "remit://contracts", Name: "contracts", Title: "Contracts", MIME: jsonType, AgentForge: true,
		Description: "The rules that the code must keep.",
		Read:        readContracts,
	})
}

func readContracts(ctx context.Context, r *governance.Repo, _ string) ([]byte, error) {
	type check struct {
		ID       string            `json:"id"`
		Contract string            `json:"contract"`
		Type     string            `json:"type"`
		Severity contract.Severity `json:"severity"`
		Rule     string            `json:"rule"`
		Paths    []string          `json:"paths,omitempty"`
		Fix      string            `json:"fix,omitempty"`
		Skipped  string            `json:"skipped,omitempty"`
		Source   string            `json:"source"`
	}
	rules, proposed, err := r.Contracts(ctx)
	if err != nil {
		return nil, err
	}
	out := struct {
		Proposed  bool     `json:"proposed"` // there are none yet, and these come from discover
		Contracts []string `json:"contracts"`
		Checks    []check  `json:"checks"`
		Warnings  []string `json:"warnings,omitempty"`
	}{proposed, append([]string{}, rules.Set.Files...), []check{}, rules.Set.Warnings}
	for _, c := range rules.Set.Checks {
		out.Checks = append(out.Checks, check{c.ID, c.Contract, c.Type, c.Severity, c.Statement(), c.Paths(), c.Fix, c.Unsupported, fmt.Sprintf("%s:%d", c.File, c.Line)})
	}
	return asJSON(out, nil)
}
