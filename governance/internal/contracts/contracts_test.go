package contracts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/governance/internal/approval"
	"remit/governance/internal/change"
	"remit/governance/internal/intents"
	"remit/governance/internal/setup"
	"remit/internal/oracle/discover"
	"remit/internal/spec/config"
	"remit/internal/spec/contract"
	"remit/internal/spec/intent"
	"remit/internal/workspace"
)

func contractsRepo(t *testing.T, files map[string]string) *Service {
	t.Helper()
	ws, err := workspace.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(ws.Path(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(ws.Path(name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	store := change.Open(ws)
	t.Cleanup(store.Close)
	initializer := setup.New(store)
	return New(store, initializer, approval.New(store, intents.New(store, initializer)))
}

func TestRulesForAScopeCoverFilesToCome(t *testing.T) {
	r := contractsRepo(t, map[string]string{"src/app.ts": "", contract.Dir + "/a" + contract.Suffix: `
checks:
  - {id: all, type: cycles, severity: warning}
  - {id: domain, type: cycles, applies_to: {paths: src/domain/**}}
  - {id: python, type: cycles, applies_to: {languages: python}}`})
	for scope, want := range map[string][]string{
		"src/**":            {"domain", "all"},
		"src/domain/tax":    {"domain", "all"},
		"src/app.ts":        {"all"},
		"tools/**/*.py":     {"python", "all"},
		"src !src/domain":   {"all"},
		"docs/guide/one.md": nil,
	} {
		lines, err := r.RulesFor(t.Context(), intent.Scope(strings.Fields(scope)))
		for i, line := range lines {
			lines[i], _, _ = strings.Cut(line, " ")
		}
		if err != nil || !slices.Equal(lines, want) {
			t.Errorf("%s: %q, %v", scope, lines, err)
		}
	}
}

func TestVerifyIsAddedAndNeverReplaced(t *testing.T) {
	test := discover.Command{Finding: discover.Finding{Name: "test"}, Run: "make test"}
	for before, after := range map[string]string{
		"# mine\r\nmode: observe": "# mine\r\nmode: observe\r\n\r\n# What must pass before an intent is done.\r\nverify:\r\n  test: \"make test\"\r\n",
		"verify: {lint: mine}\n":  "verify: {lint: mine}\n",
		"{mode: observe}\n":       "",
	} {
		r := contractsRepo(t, map[string]string{config.File: before})
		err := r.SaveVerify(&Discovery{Profile: discover.Profile{Commands: []discover.Command{test}}})
		if (err != nil) != (after == "") {
			t.Errorf("%q: %v", before, err)
		} else if err != nil {
			after = before
		}
		if got, _ := os.ReadFile(r.store.Path(config.File)); string(got) != after {
			t.Errorf("%q became %q", before, got)
		}
	}
}
