package governance

import (
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/spec/intent"
)

func TestDecide(t *testing.T) {
	const intents = `
- {id: A, scope: ["src/**", "!src/keys/**", .gitignore], forbidden: [src/legacy]}
- {id: ALL, scope: "**"}
- {id: NONE}
- {id: DONE, status: done, scope: "**"}
- {id: TWICE, scope: "**"}
- {id: TWICE, scope: "**"}
- {id: BARRED, scope: "**"}
- {id: AFTER-A, scope: "**", depends_on: [A]}
- {id: AFTER-DONE, scope: "**", depends_on: [DONE]}
`
	const ignore = "BARRED\nvendor/\nsrc/api/** require_approval\n"
	frozen := func(*Change) *fault.Error { return fault.New(fault.PhaseViolation, "frozen") }
	for _, each := range []struct {
		config, intent, paths string
		change                Change
		rule                  rule
		want                  string
	}{
		{intent: "A", paths: "src/a src/b/c", want: "allow"},
		{intent: "AFTER-DONE", paths: "a", want: "allow"},
		{intent: "", paths: "src/a", want: "INTENT_REQUIRED"},
		{intent: "unknown", paths: "src/a", want: "INTENT_REQUIRED"},
		{intent: "DONE", paths: "a", want: "INTENT_REQUIRED"},
		{intent: "TWICE", paths: "a", want: "INTENT_REQUIRED"},
		{intent: "BARRED", paths: "a", want: "INTENT_REQUIRED"},
		{intent: "AFTER-A", paths: "a", want: "INTENT_REQUIRED"},
		{intent: "A", paths: "src/a docs/b", want: "SCOPE_VIOLATION"},
		{intent: "A", paths: "src/keys/k", want: "SCOPE_VIOLATION"},
		{intent: "A", paths: "src/legacy/k", want: "SCOPE_VIOLATION"},
		{intent: "NONE", paths: "a", want: "SCOPE_VIOLATION"},
		{intent: "A", paths: "src/a", change: Change{Within: intent.Scope{"src/b"}}, want: "SCOPE_VIOLATION"},
		{intent: "A", paths: "docs/a", change: Change{Within: intent.Scope{"**"}}, want: "SCOPE_VIOLATION"},
		{intent: "ALL", paths: "a .GIT/config", want: "PROTECTED_PATH"},
		{intent: "ALL", paths: "GIT~1/config", want: "PROTECTED_PATH"},
		{intent: "ALL", paths: ".orchestration./config.yaml", want: "PROTECTED_PATH"},
		{intent: "ALL", paths: "a/vendor/b", want: "PROTECTED_PATH"},
		{intent: "ALL", paths: ".github/workflows/ci.yml .gitattributes contracts/Token.sol", want: "allow"},
		{intent: "A", paths: "src/a", rule: frozen, want: "PHASE_VIOLATION"},

		{intent: "A", paths: ".gitignore", want: "ask"},
		{intent: "A", paths: "src/a", change: Change{Risks: []string{"deletes"}}, want: "ask"},
		{intent: "A", paths: "src/a", change: Change{Risks: []string{"deletes"}, Answered: []string{"deletes"}}, want: "allow"},
		{intent: "A", paths: "docs/a", change: Change{Risks: []string{"deletes"}}, want: "SCOPE_VIOLATION"},
		{config: "autonomy: supervised", intent: "A", paths: "src/a", want: "ask"},
		{config: "autonomy: supervised", intent: "A", paths: "src/a", change: Change{Grants: []Grant{{}}}, want: "allow"},
		{config: "autonomy: autonomous", intent: "A", paths: ".gitignore", change: Change{Risks: []string{"deletes"}}, want: "allow"},
		{config: "autonomy: autonomous", intent: "A", paths: "src/api/a", want: "ask"},

		{config: "mode: observe", intent: "A", paths: "docs/a", want: "waive SCOPE_VIOLATION"},
		{config: "mode: observe", intent: "", paths: "docs/a", want: "waive INTENT_REQUIRED"},
		{config: "mode: observe", intent: "", paths: ".orchestration/config.yaml", want: "PROTECTED_PATH"},
	} {
		p, err := parsePolicy([...][]byte{[]byte(each.config), []byte(intents), []byte(ignore)})
		if err != nil {
			t.Fatal(err)
		}
		c := each.change
		c.Intent = each.intent
		for path := range strings.FieldsSeq(each.paths) {
			c.Files = append(c.Files, FileChange{Path: path})
		}
		got := "allow"
		switch v := decide(p, &c, each.rule); {
		case v.Refusal != nil:
			got = string(v.Refusal.Code)
		case len(v.Waived) > 0:
			got = "waive " + string(v.Waived[0].Code)
		case len(v.Ask) > 0:
			got = "ask"
		}
		if got != each.want {
			t.Errorf("%q, %s changing %s: got %s, want %s", each.config, each.intent, each.paths, got, each.want)
		}
	}
}
