package audit

import (
	"os"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/trace"
)

func TestEveryChangedLineIsAttributed(t *testing.T) {
	for name, c := range map[string]struct {
		work func(p *project)
		want string
	}{
		"nothing changed": {func(*project) {}, ""},
		"two intents in one file": {func(p *project) {
			p.agent("B", "echo 'a line that B wrote' >>src/old", "src/old")
			p.agent("A", "echo 'a line that A wrote' >>src/old", "src/old")
		}, "A src/old +1 -0, B src/old +1 -0"},
		"a person adds to an agent's work": {func(p *project) {
			p.agent("A", "echo 'a line that A wrote' >>src/old", "src/old")
			p.sh("echo by hand >>src/old")
		}, "A src/old +1 -0, ? src/old +1 -0"},
		"an agent and a person each remove a line": {func(p *project) {
			p.replace("src/old", "the first line of the old file\n", "")
			p.agent("A", "sed 1d src/old >t; mv t src/old", "src/old")
		}, "A src/old +0 -1, ? src/old +0 -1"},
		"a person moves an agent's earlier line": {func(p *project) {
			p.agent("A", "echo 'a line that A wrote before the range' >>src/old", "src/old")
			p.sh("commit; git branch -f main; (sed -n 4p src/old; sed 4d src/old) >t; mv t src/old")
		}, "? src/old +1 -1"},
		"an agent deletes a file":  {func(p *project) { p.agent("A", "rm src/old", "src/old") }, "A src/old +0 -3"},
		"an agent renames a file":  {func(p *project) { p.agent("A", "mv src/old src/new", "src/new<src/old") }, "A src/new +0 -0"},
		"a person renames a file":  {func(p *project) { p.sh("mv src/old src/new") }, "? src/new +0 -0"},
		"an agent writes a binary": {func(p *project) { p.agent("A", `printf '\0' >src/logo`, "src/logo") }, "A src/logo +0 -0"},
		"a person changes a mode":  {func(p *project) { p.sh("chmod +x src/old") }, "? src/old +0 -0"},
		"a person adds a link":     {func(p *project) { p.sh("ln -s old src/link") }, "? src/link +0 -0"},
		"a person moves a submodule that .gitmodules hides": {func(p *project) {
			p.sh(`git init -q sub; (cd sub; commit one); printf '[submodule "sub"]\npath = sub\nignore = all\n' >.gitmodules
				commit; git branch -f main; (cd sub; commit two); git update-index sub`)
		}, "? sub +0 -0"},
		"git replace does not hide a change": {func(p *project) {
			p.sh("echo by hand >>src/old; commit; git replace $(git rev-parse HEAD:src/old main:src/old)")
		}, "? src/old +1 -0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			c.work(p)
			if report := p.audit(Options{}); lines(report) != c.want || !report.Passed {
				t.Errorf("before committing: %q with %v, want %q", lines(report), report.Problems, c.want)
			}
			p.sh("commit")
			report := p.audit(Options{Range: "main", RequireTrace: true})
			if lines(report) != c.want || report.Passed == strings.Contains(c.want, "?") {
				t.Errorf("after committing: %q with %v, want %q", lines(report), report.Problems, c.want)
			}
		})
	}
}

func TestProblems(t *testing.T) {
	threeRecords := func(p *project) (segment string) {
		for _, name := range []string{"a", "b", "c"} {
			p.agent("A", "echo "+name+" >src/"+name, "src/"+name)
		}
		return p.sh("commit; git ls-files " + trace.SharedDir)
	}
	bypass := func(p *project) {
		p.sh("echo stray >notes")
		p.event(trace.Denied, map[string]any{"action": "violation", "command": "sh stray.sh", "paths": []string{"notes"}})
	}
	write := func(p *project) { p.agent("A", "echo more >>src/a", "src/a") }
	for name, c := range map[string]struct {
		work func(p *project)
		want string
	}{
		"an altered record": {func(p *project) { p.replace(threeRecords(p), `"intent_id":"A"`, `"intent_id":"B"`) }, RecordAltered},
		"the last record removed": {func(p *project) {
			segment := threeRecords(p)
			p.sh("sed 3d " + segment + " >t; mv t " + segment)
		}, RecordRemoved},
		"a middle record removed": {func(p *project) {
			segment := threeRecords(p)
			p.sh("sed 2d " + segment + " >t; mv t " + segment)
		}, "record_removed record_removed"},
		"the base's records removed": {func(p *project) { p.sh("rm " + threeRecords(p) + "; git branch -f main") }, "record_removed record_removed record_removed"},
		"the base's records with CRLF": {func(p *project) {
			segment := threeRecords(p)
			p.sh("git branch -f main")
			p.replace(segment, "\n", "\r\n")
		}, ""},

		"outside the scope, twice": {func(p *project) {
			p.agent("A", "echo 1 >notes", "notes")
			p.agent("A", "echo 2 >notes", "notes")
		}, OutOfScope},
		"under no intent": {func(p *project) { p.agent("", "echo 1 >src/a", "src/a") }, OutOfScope},

		"a standing violation":     {bypass, Violation},
		"one whose file is gone":   {func(p *project) { bypass(p); p.sh("rm notes") }, ""},
		"completed with a receipt": {func(p *project) { write(p); p.complete() }, ""},
		"completed by hand":        {func(p *project) { write(p); p.markCompleted() }, NoReceipt},
		"edited after its receipt": {func(p *project) { write(p); p.complete(); p.sh("echo late >>src/a") }, NoReceipt},
		"completed before the range": {func(p *project) {
			p.markCompleted()
			p.sh("commit; git branch -f main; touch other")
		}, ""},
		"worked on after it was completed": {func(p *project) {
			p.complete()
			p.sh("commit; git branch -f main")
			write(p)
		}, NoReceipt},
		"completed before the project used remit": {func(p *project) {
			p.markCompleted()
			p.sh("git rm -qf --cached " + intent.File + "; git commit -qm before; git branch -f main")
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			c.work(p)
			p.sh("commit")
			report := p.audit(Options{Range: "main"})
			if got := problems(report); got != c.want {
				t.Errorf("got %+v, want %q", report.Problems, c.want)
			}
			if hasSteps := strings.Contains(report.Markdown(), "### What to do"); hasSteps != (c.want != "") {
				t.Errorf("the next steps do not fit the problems in:\n%s", report.Markdown())
			}
		})
	}
}

func TestLaterWorkLeavesAReceiptValidButNotCurrent(t *testing.T) {
	p := newProject(t)
	p.agent("A", "echo a >src/a", "src/a")
	p.complete()
	p.sh("commit")
	if rec := p.audit(Options{}).Intents[0].Receipt; rec == nil || !rec.Current {
		t.Errorf("the receipt is %+v", rec)
	}
	p.agent("B", "echo b >src/b", "src/b")
	report := p.audit(Options{})
	const want = ": `go test`, `contracts`; signed off by `Ada`; files in its scope changed afterwards\n"
	if !report.Passed || !strings.Contains(report.Markdown(), want) {
		t.Errorf("after later work:\n%s", report.Markdown())
	}
}

// The fixture's receipts name only the whole scope, as those of the first release do.
func TestAReceiptWithoutItsChangeCoversFilesThatStayAsTheyWere(t *testing.T) {
	p := newProject(t)
	p.agent("A", "echo 'a line that A wrote' >src/a", "src/a")
	p.complete()
	for _, step := range []struct{ script, want string }{{":", ""}, {"echo later >src/b", ""}, {"echo later >>src/a", Uncovered}} {
		p.sh(step.script + "; commit")
		if got := problems(p.audit(Options{Range: "main", RequireReceipt: true})); got != step.want {
			t.Errorf("after %q: %q, want %q", step.script, got, step.want)
		}
	}
}

func TestTheCheckoutsStandingViolationsApplyOnlyToItsOwnHead(t *testing.T) {
	p := newProject(t)
	p.sh("commit one; commit two")
	for revisions, want := range map[string]string{"": Violation, "main..HEAD": Violation, "main..HEAD~": ""} {
		if got := problems(p.audit(Options{Range: revisions, Standing: []Problem{{Path: "notes"}}})); got != want {
			t.Errorf("%q: %q, want %q", revisions, got, want)
		}
	}
}

func TestNotices(t *testing.T) {
	inBase := func(p *project, script string) { p.sh(script + "; commit; git branch -f main") }
	const contract = "mkdir .orchestration/contracts; cd .orchestration/contracts; seq 9 >a.yaml; cd ../.."
	for name, c := range map[string]struct {
		work func(p *project)
		want string
	}{
		"a wider scope": {func(p *project) { p.replace(intent.File, "src/**", `"**"`) }, "scope: A had its scope changed [- src/** + **]"},
		"one intent for another": {func(p *project) { p.replace(intent.File, "id: B", "id: C") },
			"scope: C was added, with its scope [src/**]; intent: B was removed []"},
		"new requirements": {func(p *project) {
			p.replace(intent.File, "name: First", "name: First, constraints: [small], acceptance_criteria: [works], depends_on: [B], workflow: tdd")
		}, "criteria: A had its terms changed [+ small + works + depends_on: B + workflow: tdd]"},
		"an intent reopened": {func(p *project) {
			p.markCompleted()
			inBase(p, ":")
			p.replace(intent.File, "COMPLETED", "IN_PROGRESS")
		}, "intent: A was opened for work [was COMPLETED]"},
		"a broken intents file fixed": {func(p *project) {
			inBase(p, "echo '[' >"+intent.File)
			p.sh("git checkout -q HEAD~ " + intent.File)
		}, "scope: A was added, with its scope [src/**]; scope: B was added, with its scope [src/**]"},
		"a scope that was never committed": {func(p *project) { p.agent("C", "echo c >src/c", "src/c") },
			"scope: C changed files under a scope that neither end of the range declares [src/c]"},
		"a config added, shown in part": {func(p *project) { p.sh("(echo '# comment'; seq 10) >.orchestration/config.yaml") },
			"config: .orchestration/config.yaml was added [+ 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 and 2 more]"},
		"a contract added": {func(p *project) { p.sh(contract) }, "contract: .orchestration/contracts/a.yaml was added []"},
		"a contract changed": {func(p *project) { inBase(p, contract); p.replace(".orchestration/contracts/a.yaml", "5", "five") },
			"contract: .orchestration/contracts/a.yaml was changed [- 5 + five]"},
		"a contract removed": {func(p *project) { inBase(p, contract); p.sh("rm .orchestration/contracts/a.yaml") },
			"contract: .orchestration/contracts/a.yaml was removed []"},
		"a contract moved away": {func(p *project) { inBase(p, contract); p.sh("mv .orchestration/contracts/a.yaml a.yaml") },
			"contract: .orchestration/contracts/a.yaml was moved [to a.yaml]"},
		"a standing violation accepted": {func(p *project) {
			p.sh("echo stray >notes")
			p.event(trace.Denied, map[string]any{"action": "violation", "paths": []string{"notes"}})
			p.event(trace.Approval, map[string]any{"action": "resolved", "by": "Ada", "response": "Mine.", "paths": []string{"notes", "unchanged"}})
		}, "scope: notes was changed without permission, and a person accepted that [by Ada reason: Mine.]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			c.work(p)
			if report := p.audit(Options{}); notices(report) != c.want || !report.Passed {
				t.Errorf("got %q with %v\nwant %q", notices(report), report.Problems, c.want)
			}
		})
	}
}

func TestRanges(t *testing.T) {
	p := newProject(t)
	p.sh(`git switch -q --orphan unrelated; echo u >u; commit
		git switch -q main; echo m >on-main; commit
		git switch -q work; echo c >committed; commit; echo s >staged; git add staged; echo n >unstaged`)
	const look = "git status --short; git count-objects"
	before := p.sh(look)
	emptyTree := p.sh("git hash-object -t tree /dev/null")
	for _, c := range []struct {
		options      Options
		label, files string
	}{
		{Options{}, "the changes since main", "committed staged unstaged"},
		{Options{Staged: true}, "the staged changes", "staged"},
		{Options{Range: "main"}, "main..HEAD", "committed"},
		{Options{Range: "main...work"}, "main..work", "committed"},
		{Options{Range: "..main"}, "HEAD..main", "on-main"},
		{Options{Range: emptyTree + "..unrelated"}, emptyTree + "..unrelated", "u"},
	} {
		report := p.audit(c.options)
		var files []string
		for _, u := range report.Untraced {
			files = append(files, u.Path)
		}
		if report.Range != c.label || strings.Join(files, " ") != c.files {
			t.Errorf("%+v: %q with %q", c.options, report.Range, files)
		}
	}
	if got := notices(p.audit(Options{Range: "unrelated"})); !strings.Contains(got, "were compared directly") {
		t.Errorf("for unrelated histories the notices are %q", got)
	}
	for _, bad := range []string{"absent", "main..absent", "unrelated...work", "--all"} {
		if _, err := p.run(Options{Range: bad}); !fault.Is(err, fault.Validation) {
			t.Errorf("%s: %v", bad, err)
		}
	}
	if after := p.sh(look); after != before {
		t.Errorf("the repository was %q, and is %q", before, after)
	}
}

func TestBeforeTheFirstCommit(t *testing.T) {
	p := newProject(t)
	p.sh("rm -rf .git .gitignore; git init -q")
	if got := lines(p.audit(Options{})); got != "? src/old +3 -0" {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeReadIsAnErrorAndNoPass(t *testing.T) {
	p := newProject(t)
	id := p.sh("echo new >src/new; commit; git rev-parse HEAD:src/new")
	p.sh("echo '[' >" + intent.File)
	if _, err := p.run(Options{}); err == nil {
		t.Error("a broken intents file gives no error")
	}
	p.check(os.Remove(p.ws.Path(".git/objects/" + id[:2] + "/" + id[2:])))
	if _, err := p.run(Options{Range: "main"}); err == nil || !strings.Contains(err.Error(), id) {
		t.Errorf("a missing object gives %v", err)
	}
}
