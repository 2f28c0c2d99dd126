package main

import (
	"maps"
	"strings"
	"testing"

	"remit/internal/clients"
	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// team is a clone in which an agent works on a branch, and a teammate's clone of
// the same origin.
type team struct {
	*remittest.Repo
	mate  *remittest.Repo
	agent *remittest.Client
}

func newTeam(t *testing.T, config string, more remittest.Files) team {
	files := remittest.Files{
		".orchestration/config.yaml": "proof: off\nverify: {build: sh build.sh}\n" + config + "\n",
		"build.sh":                   "test -f src/a.txt\n",
		"src/a.txt":                  "1\n2\n3\n4\n5\n",
		"docs/d.txt":                 "tthe docs\n",
	}
	maps.Copy(files, more)
	r := remittest.NewRepo(t, files)
	r.Git("clone", "-q", "--bare", ".", "../origin.git")
	r.Git("remote", "add", "origin", r.Path("../origin.git"))
	r.Git("fetch", "-q")
	r.Git("clone", "-q", "../origin.git", "../mate")
	r.Git("switch", "-qc", "feature")
	return team{r, r.In("../mate"), r.Connect()}
}

func inEachMode(t *testing.T, test func(t *testing.T, config string)) {
	t.Parallel()
	for _, mode := range []string{"auto", "off"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			test(t, "sandbox: {mode: "+mode+"}")
		})
	}
}

func shellCommand(line string) remittest.Args { return remittest.Args{"command": line} }

func (tm team) runs(line string) {
	tm.T.Helper()
	if done := tm.agent.OK("execute_command", shellCommand(line)); done.Get("exit_code") != "0" {
		tm.T.Fatalf("%s: %s", line, done.Text)
	}
}

// finishes has the agent do the work of a new intent, and complete it.
func (tm team) finishes(id string) {
	tm.T.Helper()
	tm.Remit("intent", "add", "Feature", "--id", id, "--scope", "src").OK()
	tm.agent.Select(id)
	tm.agent.OK("edit_file", editing("src/a.txt", "1", "one"))
	tm.completes()
}

func (tm team) completes() {
	tm.T.Helper()
	if done := tm.agent.OK("complete_intent", remittest.Args{"summary": "Done."}); done.Get("passed") != "true" {
		tm.T.Fatal(done.Text)
	}
}

// mateOpens has the teammate put a new open intent, and a change, on main.
func (tm team) mateOpens(id string) {
	tm.mate.Remit("intent", "add", "Theirs", "--id", id, "--scope", "docs").OK()
	tm.mate.Write("docs/"+id, "theirs\n")
	tm.mate.Commit("theirs")
	tm.mate.Git("push", "-q", "origin", "HEAD")
}

const twoIntents = `active_intents:
  - id: B
    owned_scope: [docs]
  - id: M
    owned_scope: [docs]
  - id: N
    owned_scope: [docs]
`

func TestFinishedWorkIsDeliveredWithNoIntent(t *testing.T) {
	inEachMode(t, func(t *testing.T, config string) {
		tm := newTeam(t, config, remittest.Files{intent.File: twoIntents})
		tm.finishes("A")
		tm.mateOpens("Z")
		tm.runs("sh build.sh")
		tm.runs("git add -A && git commit -qm work && git fetch -q && git rebase -q origin/main")
		tm.runs("git commit -q --allow-empty -m more && git reset -q --soft origin/main && git commit -qm squashed")
		mustContain(t, tm.Remit("intent", "list").OK(), "Z")
		mustEqual(t, "git status", tm.Git("status", "--porcelain"), "")
		mustEqual(t, "the requests so far", len(tm.Records(trace.Approval)), 0)
		needsApproval(tm.agent, "execute_command", shellCommand("git push origin HEAD"))

		tm.agent.Refused(fault.IntentRequired, "execute_command", shellCommand("echo x >> src/a.txt"))
		tm.agent.Refused(fault.IntentRequired, "execute_command", shellCommand("echo 'echo x > src/new' | sh"))
		mustEqual(t, "git status after the refusals", tm.Git("status", "--porcelain"), "")
	})
}

func TestAnotherBranchsIntentsTakeOneQuestion(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "", remittest.Files{intent.File: twoIntents})
	if tm.agent.OK("execute_command", shellCommand("true")).Get("enforcement") != "sandbox" {
		t.Skip("there is no sandbox here")
	}
	tm.finishes("A")
	tm.mate.Git("switch", "-qc", "theirs")
	tm.mateOpens("Z")
	const line = "git add -A && git commit -qm work && git rebase -q origin/theirs"
	tm.runs("git fetch -q")
	asked := tm.agent.Refused(fault.ApprovalRequired, "execute_command", shellCommand(line))
	mustContain(t, asked.Text, "git rebase", "other rules")
	tm.Remit("approve", asked.Get("error.approval_id")).OK()
	tm.runs(line)
	mustEqual(t, "the teammate's file", tm.Read("docs/Z"), "theirs\n")
}

func TestAMergeThatBreaksTheIntentsFileCanBeAborted(t *testing.T) {
	inEachMode(t, func(t *testing.T, config string) {
		tm := newTeam(t, config, remittest.Files{intent.File: twoIntents})
		tm.finishes("Y")
		tm.Commit("work")
		tm.mateOpens("Z")
		mustContain(t, tm.Run("git", "pull", "--no-rebase", "origin", "main").Stdout, "CONFLICT")

		mustContain(t, tm.agent.Refused(fault.Config, "execute_command", shellCommand("sh build.sh")).Text, "git merge --abort")
		tm.runs("git status")
		hooks := hookClient{Repo: tm.Repo, name: clients.Claude, session: "first"}
		mustEqual(t, "the hook's decision", hooks.fire(clients.Before, hooks.shell("git merge --abort")).decision(), "")
		tm.runs("git merge --abort")
		tm.runs("sh build.sh")
	})
}

func TestAnAgentTakesUpItsIntentUntilItIsMerged(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "", remittest.Files{intent.File: twoIntents})
	tm.finishes("A")
	tm.Commit("work")
	fix := editing("src/a.txt", "2", "two")
	mustContain(t, tm.agent.Refused(fault.IntentRequired, "edit_file", fix).Text, "takes A up again")
	tm.agent.Select("A")
	tm.agent.OK("edit_file", fix)
	tm.agent.Refused(fault.ScopeViolation, "write_to_file", writing("docs/new", "x"))
	mustContain(t, tm.Remit("intent", "show", "A").OK(), "IN_PROGRESS", "no longer holds")
	tm.completes()
	tm.Commit("review")

	selecting := remittest.Args{"intent_id": "A"}
	declared := tm.Read(intent.File)
	tm.Write(intent.File, strings.Replace(declared, `"src"`, `"**"`, 1))
	mustContain(t, tm.agent.Refused(fault.IntentRequired, "select_active_intent", selecting).Text, "its scope has changed")
	tm.Write(intent.File, declared)

	tm.Git("push", "-q", "origin", "HEAD:main")
	mustContain(t, tm.agent.Refused(fault.IntentRequired, "select_active_intent", selecting).Text, "its work is on origin/main")

	tm.Remit("intent", "add", "By hand", "--id", "C", "--scope", "src").OK()
	tm.Remit("intent", "complete", "C").OK()
	mustContain(t, tm.agent.Refused(fault.IntentRequired, "select_active_intent", remittest.Args{"intent_id": "C"}).Text, "a person")
}

const smallFixes = "id: INT-small\nname: Small fixes\nstatus: IN_PROGRESS\nstanding: true\nowned_scope: [\"**\"]\nbudget: {files: 2, lines: 4}\n"

func TestBranchesWithIntentsOfTheirOwnNeverConflict(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "", remittest.Files{intent.Dir + "/INT-small.yaml": smallFixes})
	tm.finishes("A1")
	tm.Commit("ours")
	mate := team{tm.mate, nil, tm.mate.Connect()}
	mate.Remit("intent", "add", "Theirs", "--id", "A2", "--scope", "docs").OK()
	mate.agent.Select("A2")
	mate.agent.OK("edit_file", editing("docs/d.txt", "tthe", "the"))
	mate.completes()
	mate.Commit("theirs")
	mate.Git("push", "-q")
	tm.Git("pull", "-q", "--no-rebase", "origin", "main")
	mustContain(t, tm.Read(intent.Dir+"/A1.yaml")+tm.Read(intent.Dir+"/A2.yaml"), "id: A1\nname: Feature\nstatus: COMPLETED", "id: A2\nname: Theirs\nstatus: COMPLETED")
	mustEqual(t, "that there is an active_intents.yaml", tm.Exists(intent.File), false)
}

func TestATypoIsOneEdit(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, "default_intent: INT-small", remittest.Files{intent.Dir + "/INT-small.yaml": smallFixes})
	mustContain(t, tm.agent.OK("edit_file", editing("docs/d.txt", "tthe", "the")).Text, "Call complete_intent before you commit")
	mustEqual(t, "its intent", tm.Records(trace.WriteEnd)[0].IntentID, "INT-small")

	tooMuch := writing("src/new.txt", "1\n2\n3\n4\n")
	mustContain(t, tm.agent.Refused(fault.BudgetExceeded, "write_to_file", tooMuch).Text, "5 lines", "propose_intent")
	hooks := hookClient{Repo: tm.Repo, name: clients.Claude, session: "first"}
	hooks.use(hooks.edit("src/a.txt", "1", "one"))
	hooks.refused(fault.BudgetExceeded, hooks.write("src/third.txt", "x"))
	hooks.refused(fault.BudgetExceeded, hooks.shell("echo x > src/third.txt"))
	mustContain(t, tm.Remit("exec", "echo x > src/third.txt").Stderr, string(fault.BudgetExceeded))

	tm.completes()
	mustContain(t, tm.Remit("intent", "show", "INT-small").OK(), "IN_PROGRESS", "holds")
	tm.runs("git add -A && git commit -qm typos")
	tm.agent.OK("write_to_file", tooMuch)
}

func TestAStandingIntentAnswersOnlyForItsOwnChanges(t *testing.T) {
	t.Parallel()
	const test = "test('a', () => expect(a()).toBe(1))\n"
	tm := newTeam(t, "default_intent: INT-small", remittest.Files{intent.Dir + "/INT-small.yaml": smallFixes, "a.test.js": "// tthe\n" + test, "b.test.js": test})
	tm.runs("sh build.sh")
	// A person removes tests, before the typo is fixed and after.
	tm.Write("a.test.js", "// tthe\n")
	tm.Commit("Drop a test")
	tm.agent.OK("edit_file", editing("a.test.js", "tthe", "the"))
	tm.Write("b.test.js", "")
	mustContain(t, tm.agent.Refused(fault.ApprovalRequired, "complete_intent", nil).Text, "b.test.js") // nothing shows who did that
	tm.Commit("Drop another")
	tm.completes()
	tm.Commit("The receipt")
	tm.Remit("audit", "origin/main", "--require-receipt").OK()
}

func TestCommandsThatNeedNoIntentRunWhileSeveralAreSelected(t *testing.T) {
	inEachMode(t, func(t *testing.T, config string) {
		tm := newTeam(t, config, nil)
		for _, id := range []string{"A", "B"} {
			tm.Remit("intent", "add", "Work", "--id", id, "--scope", "src").OK()
			tm.agent.Select(id)
		}
		tm.runs("git status && sh build.sh")
		mustContain(t, tm.agent.Refused(fault.IntentRequired, "execute_command", shellCommand("echo x >src/a.txt")).Text, "has selected A and B")
		mustEqual(t, "the file", tm.Read("src/a.txt"), "1\n2\n3\n4\n5\n")
	})
}

func TestANewIntentGetsItsManifestsLockFile(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{"web/package.json": "{}\n", "pnpm-lock.yaml": "\n"})
	mustContain(t, r.Remit("intent", "add", "Upgrade", "--scope", "web").OK(), "may change web pnpm-lock.yaml")
	needsApproval(r.Connect(), "propose_intent", remittest.Args{"name": "Add a package", "owned_scope": []string{"web/package.json"}})
	mustContain(t, r.Remit("approvals").OK(), "pnpm-lock.yaml")
}
