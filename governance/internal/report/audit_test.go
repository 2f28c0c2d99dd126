package report_test

import (
	"slices"
	"strings"
	"testing"

	"remit/governance"
	"remit/internal/provenance/audit"
	"remit/internal/testing/gittest"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// project is a repository on a branch that has just left main. Its one test passes
// unless a file in src/ says "broken". Intent A is in a file of its own, and S is standing.
type project struct {
	*testing.T
	*governance.Repo
}

func newProject(t *testing.T) project {
	root := gittest.Init(t, `mkdir -p src .orchestration/intents; seq -f 'line %g' 30 >src/a; echo b >src/b
echo 'echo 1..1; grep -rq broken src && echo not ok 1 value || echo ok 1 value' >test.sh
printf 'verify: {test: sh test.sh}\nproof: off\nsandbox: {mode: off}\n' >.orchestration/config.yaml
printf 'id: A\nname: A\nstatus: IN_PROGRESS\nowned_scope: [src]\n' >.orchestration/intents/A.yaml
echo 'active_intents: [{id: S, name: S, status: IN_PROGRESS, standing: true, owned_scope: [src]}]' >.orchestration/active_intents.yaml
echo .orchestration/agent_trace.jsonl >.gitignore; echo .orchestration/intent_map.md >>.gitignore
commit; git switch -qc work`)
	r := governance.Open(gittest.Must(workspace.At(root)))
	t.Cleanup(r.Close)
	return project{t, r}
}

func (p project) sh(script string) string {
	p.Helper()
	return strings.TrimSpace(gittest.Sh(p.T, p.Root, script))
}

// edit returns a script that applies a sed expression to src/a.
func edit(expression string) string { return "sed '" + expression + "' src/a >src/t; mv src/t src/a" }

// agent runs a script under an intent.
func (p project) agent(id, script string) {
	p.Helper()
	if _, err := p.Work(governance.Cause{Intent: id}).Execute(p.Context(), governance.Command{Line: script}); err != nil {
		p.Fatal(err)
	}
}

func (p project) complete(id string, want bool) {
	p.Helper()
	if done, err := p.Work(governance.Cause{Intent: id}).Complete(p.Context(), ""); err != nil || done.Passed != want {
		p.Fatalf("completing %s: %+v, %v", id, done, err)
	}
}

// teammate commits a script's changes to main.
func (p project) teammate(script string) {
	p.Helper()
	p.sh("git switch -q main; " + script + "; commit theirs; git switch -q work")
}

// audit audits the branch, and returns the kinds of problem.
func (p project) audit(o audit.Options) (*audit.Report, string) {
	p.Helper()
	report, err := p.Audit(p.Context(), o)
	if err != nil {
		p.Fatal(err)
	}
	var kinds []string
	for _, problem := range report.Problems {
		kinds = append(kinds, problem.Kind)
	}
	return report, strings.Join(slices.Compact(kinds), " ")
}

const squash = "git reset -q --soft main; commit squashed"

func TestAReceiptSurvivesGit(t *testing.T) {
	for name, move := range map[string]string{
		"a rebase":      "git rebase -q main",
		"a merge":       "git merge -q --no-edit main",
		"a squash":      "git switch -qc other main; git merge -q --squash work; commit",
		"a cherry-pick": "git switch -qc other main; git cherry-pick main..work",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.agent("A", edit("s/^line 10$/secret sauce/; /^line 20$/d")+"; echo new >src/new")
			p.sh("commit first")
			p.complete("A", true)
			p.sh("commit second")
			if report, _ := p.audit(audit.Options{Range: "main"}); report.Intents[0].Receipt.BaseMoved {
				t.Error("the base has not moved yet")
			}
			p.teammate(edit("1d; s/^line 12$/theirs/") + "; echo more >>src/b")
			p.sh(move + "; grep -rh own_change .orchestration/trace | grep -qv sauce")
			report, kinds := p.audit(audit.Options{Range: "main", RequireReceipt: true, RequireTrace: true})
			if kinds != "" || !strings.Contains(report.Markdown(), "`sh test.sh`, `scope`; the base has moved since the checks ran\n") {
				t.Error(report.Markdown())
			}
			if proof := gittest.Must(p.Proof(t.Context(), "A")); !proof.Holds || !proof.BaseMoved {
				t.Errorf("the receipt %s", proof.Verdict())
			}
			for _, script := range []string{edit("s/sauce/recipe/"), edit("s/^line 25$/mine/"), "rm src/new"} {
				p.sh(script)
				if proof := gittest.Must(p.Proof(t.Context(), "A")); proof.Holds || len(proof.Changed) != 1 {
					t.Errorf("after %s the receipt %s", script, proof.Verdict())
				}
				p.sh("git checkout -q src")
			}
		})
	}
}

func TestRequireReceipt(t *testing.T) {
	done := func(p project) {
		p.agent("A", edit("s/^line 10$/ten/"))
		p.complete("A", true)
	}
	reopen := func(p project) {
		if err := p.Work(governance.Cause{Intent: "A"}).Reopen(p.Context(), false); err != nil {
			p.Fatal(err)
		}
	}
	rebase := func(p project) {
		p.sh("commit")
		p.teammate(edit("1d"))
		p.sh("git rebase -q main; " + squash)
	}
	for name, c := range map[string]struct {
		work          func(p project)
		plain, strict string
	}{
		"never completed":   {func(p project) { p.agent("A", "echo x >>src/b") }, "", "uncovered"},
		"completion failed": {func(p project) { p.agent("A", "echo broken >>src/b"); p.complete("A", false) }, "", "uncovered"},
		"only a person":     {func(p project) { p.sh("echo x >>src/b") }, "", ""},
		"completed by hand": {func(p project) {
			p.sh("f=.orchestration/intents/A.yaml; sed s/IN_PROGRESS/done/ $f >t; mv t $f")
		}, "no_receipt", "no_receipt"},
		"edited before the commit":    {func(p project) { done(p); p.sh(edit("s/^ten$/10/")) }, "no_receipt", "no_receipt uncovered"},
		"edited elsewhere before it":  {func(p project) { done(p); p.sh(edit("s/^line 25$/mine/")) }, "no_receipt", "no_receipt"},
		"edited in a later commit":    {func(p project) { done(p); p.sh("commit; " + edit("s/^ten$/10/")) }, "", "uncovered"},
		"a person goes on, elsewhere": {func(p project) { done(p); p.sh("commit; " + edit("s/^line 25$/mine/")) }, "", ""},
		"reopened":                    {func(p project) { done(p); reopen(p) }, "", "uncovered"},
		"reopened, completed again and rebased": {func(p project) {
			done(p)
			p.sh(edit("s/^ten$/10/"))
			reopen(p)
			p.agent("A", "echo x >>src/b")
			p.complete("A", true)
			rebase(p)
		}, "", ""},
		"receipts on the same line, squashed": {func(p project) {
			done(p)
			for _, expression := range []string{"s/^ten$/10/", "s/^10$/X/"} {
				p.agent("S", edit(expression))
				p.complete("S", true)
			}
			rebase(p)
		}, "", ""},
		"a standing intent goes on": {func(p project) {
			p.agent("S", "echo x >>src/b")
			p.complete("S", true)
			p.agent("S", edit("1d"))
		}, "", "uncovered"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			c.work(p)
			p.sh("commit")
			for require, want := range map[bool]string{false: c.plain, true: c.strict} {
				if report, got := p.audit(audit.Options{Range: "main", RequireReceipt: require}); got != want {
					t.Errorf("with RequireReceipt %v, want %q in:\n%s", require, want, report.Markdown())
				}
			}
			if proof, _ := p.Proof(t.Context(), "A"); name == "reopened" && (proof.Holds || !proof.Reopened) {
				t.Errorf("the receipt %s", proof.Verdict())
			}
		})
	}
}
