package report_test

import (
	"strings"
	"testing"

	"remit/internal/provenance/audit"
)

func TestVerify(t *testing.T) {
	const (
		config   = " >.orchestration/config.yaml"
		contract = `mkdir .orchestration/contracts; cat >.orchestration/contracts/c.contract.yaml <<END
contract: {name: c, type: patterns}
checks:
  - {id: no-todo, type: regex, applies_to: {paths: [src]}, config: {pattern: TODO}}
  - {id: has-b, type: command, config: {command: test -f src/b}}
END
:`
		criterion = `echo 'acceptance_criteria: [{text: made, run: test -f src/made}]' >>.orchestration/intents/A.yaml`
		completed = `printf 'id: A\nname: A\nstatus: COMPLETED\nowned_scope: [src]\n' >.orchestration/intents/A.yaml`
		test      = `echo 'test("a", () => expect(1).toBe(1))' >src/a.test.js`
	)
	for name, c := range map[string]struct{ base, branch, later, want, says string }{
		"it passes":                      {contract, "echo x >>src/b", "", "", "contracts passed"},
		"a test fails":                   {"", "echo broken >>src/b", "", "check_failed", "test FAILED"},
		"the branch changes the config":  {"", "echo broken >>src/b; echo 'verify: {lint: \"true\"}'" + config, "", "check_failed", "test FAILED"},
		"the branch drops a contract":    {contract, "echo TODO >>src/b; rm -r .orchestration/contracts", "", "check_failed", "no-todo"},
		"a contract's command fails":     {contract, "rm src/b", "", "check_failed", "has-b"},
		"a rule is newer than the fork":  {"", "echo TODO >>src/b", contract, "check_failed", "no-todo"},
		"the base has the violation":     {contract + "; echo TODO >>src/b", "echo x >>src/a", "", "", "contracts passed"},
		"the branch drops a criterion":   {criterion, completed + "; echo x >>src/b", "", "no_receipt check_failed", "test -f src/made"},
		"the test fails on the base too": {"echo broken >>src/b", "echo x >>src/a", "", "check_failed", "test FAILED"},
		"a program is missing":           {"echo 'verify: {lint: absent-linter}'" + config, "echo x >>src/b", "", "check_failed", "not installed"},
		"the base has no config":         {"rm .orchestration/config.yaml", "echo 'verify: {lint: \"true\"}'" + config, "", "not_verified", "set-up first"},
		"a test is removed":              {test, "rm src/a.test.js", "", "weakened", "--accept-weakened"},
		"the checks need dependencies": {
			"mkdir node_modules; touch node_modules/x; echo node_modules >>.gitignore; echo 'verify: {lint: test -f node_modules/x}'" + config,
			"echo x >>src/b", "", "", "lint passed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh(c.base + "\ncommit; git branch -f main\n" + c.branch + "\ncommit")
			if c.later != "" {
				p.teammate(c.later)
			}
			for _, where := range []struct {
				script, revisions string
				inCopy            bool
			}{{"git tag end", "main", false}, {"git reset -q main", "", false}, {"git reset -q --hard main", "main..end", true}} {
				if c.later != "" && where.revisions != "main" {
					continue
				}
				p.sh(where.script)
				report, got := p.audit(audit.Options{Range: where.revisions, Verify: true})
				if got != c.want || !strings.Contains(report.Markdown(), c.says) || c.want != "not_verified" && report.Verified.InCopy != where.inCopy {
					t.Errorf("in %q, want %q and %q:\n%s", where.revisions, c.want, c.says, report.Markdown())
				}
			}
			if c.want == "weakened" {
				report, got := p.audit(audit.Options{Range: "main..end", Verify: true, AcceptWeakened: true})
				if got != "" || len(report.Notices) != 1 {
					t.Errorf("with AcceptWeakened:\n%s", report.Markdown())
				}
			}
			if trees := p.sh("git worktree list"); strings.Contains(trees, "\n") {
				t.Errorf("a worktree is left:\n%s", trees)
			}
		})
	}
}
