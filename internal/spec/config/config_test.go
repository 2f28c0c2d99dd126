package config

import (
	"strings"
	"testing"
	"time"

	"remit/internal/fault"
)

func TestDefaultsStayWhereTheFileIsSilent(t *testing.T) {
	c, err := Parse([]byte("version: '1'\nautonomy: Supervised\nverify:\nsecrets: vault.txt\napprovals: {expire: 1h}\n"))
	if err != nil || c.Autonomy != Supervised || c.Mode != Enforce || c.Secrets[0] != "vault.txt" || c.Approvals.Expire != time.Hour || !c.Approvals.OpenBrowser {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"mode: enforce\nautonmy: cautious\n":         `:2: unknown key "autonmy"; did you mean "autonomy"?`,
		"verify:\n  tests: go test\n":                `:2: unknown key "tests"; did you mean "test"?`,
		"```yaml\nmode: enforce\n```\n":              ":1: is a Markdown code fence",
		"secrets:\n  -\u00A0vault.txt\n":             ":2: has a no-break space",
		"mode:\u00A0observe\n":                       ":1: has a no-break space",
		"autonomy: total\n":                          "must be one of: supervised, cautious, autonomous",
		"verify: go test\n":                          "verify must hold key: value pairs",
		"verify: {test: [[go, test]]}\n":             "test must be text",
		"verify: {test: {paths: web}}\n":             "has paths, but no run",
		"verify: {test: {run: a, paths: '!docs'}}\n": "match no file",
		"verify: {test: [{run: a, path: web}]}\n":    `did you mean "paths"?`,
		"approvals: {expire: soon}\n":                "a duration such as",
		"approvals: {expire: -1h}\n":                 "a positive duration",
		"version: 9\nfuture: true\n":                 "format version 9",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: want %q, got %v", text, want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("proof: require\ndefault_intent: INT-small\nverify:\n  test:\n    - {run: make test, paths: [web, '!web/a']}\n  lint: [a, b]\n")
	f.Add("sandbox: {mode: off, writable: [~/a]}\nhooks: {read_only_tools: ['mcp__*'], stop_retries: 2}\napprovals: {expire: 1h}\n")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse([]byte(text))
		if err != nil {
			if fault.From(err).Code != fault.Config {
				t.Errorf("the error does not blame the file: %v", err)
			}
			return
		}
		c.Hooks.ReadOnly("tool")
		for _, check := range c.Verify.All() {
			check.Applies([]string{"web/a"})
		}
	})
}
