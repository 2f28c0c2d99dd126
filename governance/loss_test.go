//go:build linux

package governance

import (
	"strings"
	"testing"

	"remit/internal/command/transact"
	"remit/internal/fault"
)

// conflicting leaves a clean tree on the branch f, which conflicts with main in in/a.
// main has also changed out/q, and both have changed out/r in different places.
const conflicting = `seq 20 | tee out/q > out/r; git add -A; git commit -qm all
git switch -qc f; echo f > in/a; sed -i 1s/.*/f/ out/r; git commit -qam f
git switch -q main; echo m > in/a; sed -i 5s/.*/m/ out/q out/r; git commit -qam m; git switch -q f
`

// passes runs a command that must be neither refused nor asked about, whatever its exit code.
func (f *commandFixture) passes(line string) *Execution {
	f.Helper()
	got, err := f.Execute(f.Context(), Command{Line: line})
	if err != nil || f.standing() != "" {
		f.Fatalf("%s: got %v, and %q stand", line, err, f.standing())
	}
	return got
}

func (f *commandFixture) restores(paths ...string) *Restored {
	f.Helper()
	done, err := f.Repo.RestoreBreaches(f.Context(), paths, "")
	if err != nil {
		f.Fatal(err)
	}
	return done
}

// wouldLose checks that a command which discards the line MINE of a file is asked about,
// or leaves a violation from which the line comes back.
func (f *commandFixture) wouldLose(line, path string) {
	f.Helper()
	if f.how == transact.Sandboxed {
		f.asks(line, "work outside the scope: "+path)
		f.passes(line)
		return
	}
	f.refused(f.script(line), fault.Forbidden)
	f.restores()
	f.person("grep MINE " + path)
}

func TestGitDoesNotOverwriteUncommittedWork(t *testing.T) {
	commandHome(t)
	const auto, mine = "autonomy: autonomous", "echo MINE >> out/q"
	for _, c := range []struct{ setup, line, path string }{
		{"! git rebase main; " + mine, "git rebase --abort", "out/q"},
		{"! git merge main; " + mine + "; git add out", "git merge --abort", "out/q"},
		{mine, "git switch -f main", "out/q"},
		{"echo MINE >> out/r", "git reset --hard HEAD~1", "out/r"},
		{"echo n > out/n; git add out; git commit -qm n; git switch -q main; echo MINE > out/n", "git checkout -f f", "out/n"},
	} {
		inBothModes(t, c.line, auto, func(f *commandFixture) {
			f.person(conflicting + c.setup)
			f.wouldLose(c.line, c.path)
		})
	}
	for _, c := range []struct{ name, setup, line string }{
		{"an abort of a rebase", "! git rebase main; echo resolved > in/a", "git rebase --abort"},
		{"an abort of a merge", "! git merge main; echo resolved > in/a", "git merge --abort"},
		{"a stash", mine + "; echo n > out/n", "git stash -u"},
		{"a stash around a switch", mine, "git stash && git switch main && git stash pop"},
		{"an autostash that waits", mine, "git rebase --autostash main"},
		{"a switch that merges", mine, "git switch -m main"},
	} {
		inBothModes(t, c.name, auto, func(f *commandFixture) {
			f.person(conflicting + c.setup)
			if got := f.passes(c.line); got.FromGit == 0 {
				f.Errorf("got %+v", got)
			}
		})
	}
	inBothModes(t, "an abort under a broken policy keeps a copy", "", func(f *commandFixture) {
		f.person(conflicting + "! git rebase main; " + mine + "; echo '<<<<<<< [' >> .orchestration/active_intents.yaml")
		f.warns(f.passes("git rebase --abort"), "out/q")
		if kept := f.person("cat " + f.Repo.StateDir + "/discarded/*/out/q"); !strings.Contains(kept, "MINE") {
			f.Errorf("kept %q", kept)
		}
	})
}

func TestTheLedgerOutlivesCommands(t *testing.T) {
	commandHome(t)
	const auto, ledger = "autonomy: autonomous", ".orchestration/agent_trace.jsonl"
	unsandboxed(t, "a ledger that comes back is no violation", auto, func(f *commandFixture) {
		f.succeeds("echo y >> in/a", "in/a")
		f.person("git add -A; git commit -qm all")
		f.passes("git clean -fdxq")
		f.person("grep in/a " + ledger)
	})
	unsandboxed(t, "a restore never replaces it", auto, func(f *commandFixture) {
		f.succeeds("echo y >> in/a", "in/a")
		f.refused(f.script("cp "+ledger+" ~/ledger; mv ~/ledger "+ledger), fault.ProtectedPath)
		if done := f.restores(ledger); done.Left[ledger] == "" {
			f.Errorf("got %+v", done)
		}
		f.person("grep in/a " + ledger)
	})
}

func TestWorkThatIsOnlyStagedIsNotLost(t *testing.T) {
	commandHome(t)
	const auto, staged = "autonomy: autonomous", conflicting + "echo MINE >> out/q; git add out; "
	const onlyStaged = staged + "git show HEAD:out/q > out/q; "
	for _, c := range [][2]string{{"", "git add -A"}, {"", "git reset -q"}, {"git stash -q", "git stash drop"}, {"git stash -q", "git stash pop"}} {
		inBothModes(t, c[1], auto, func(f *commandFixture) {
			f.person(onlyStaged + c[0])
			f.wouldLose(c[1], "out/q")
		})
	}
	for _, line := range []string{"git add in", "git stash -q; git stash pop --index"} {
		inBothModes(t, "it outlives "+line, auto, func(f *commandFixture) {
			f.person(onlyStaged)
			f.succeeds(line)
		})
	}
	for _, c := range [][2]string{{"", "git add -A"}, {"", "git reset -q"}, {"", "git commit -qam all"}, {"git stash -q", "git stash pop"}} {
		inBothModes(t, "a partly staged file and "+c[1], auto, func(f *commandFixture) {
			f.person(staged + "echo more >> out/q; " + c[0])
			f.succeeds(c[1])
		})
	}
}

func TestRestoreUnstagesWhatItTakesAway(t *testing.T) {
	commandHome(t)
	f := newCommandFixture(t, transact.Unsandboxed, "autonomy: autonomous")
	f.person("git add out/edited")
	f.refused(f.script("echo bad | tee out/a out/new out/edited; rm out/sub/b; git add out/a out/new out/sub"), fault.ScopeViolation)
	f.restores()
	if staged := f.person("git diff --cached --name-only"); staged != "out/edited\n" || f.standing() != "" {
		t.Errorf("%q is staged, and %q stand", staged, f.standing())
	}
}

func TestAnEditBetweenTwoViolationsIsKept(t *testing.T) {
	commandHome(t)
	edited := func(f *commandFixture) {
		f.refused(f.script("echo bad > out/a"), fault.ScopeViolation)
		f.person("echo MINE >> out/a")
	}
	unsandboxed(t, "beside the first content", "", func(f *commandFixture) {
		edited(f)
		f.refused(f.script("echo worse > out/a"), fault.ScopeViolation)
		f.refused(f.script("echo worst > out/a"), fault.ScopeViolation)
		if got := f.person("cat out/a " + f.restores().Violations[0].Copies + "/*/out/a"); got != "one\nbad\nMINE\n" {
			f.Errorf("got %q", got)
		}
	})
	unsandboxed(t, "when the agent puts the first content back", "", func(f *commandFixture) {
		edited(f)
		f.refused("echo one > out/a", fault.ScopeViolation)
		f.restores()
		f.person("grep MINE out/a")
	})
}

func TestAMovedIgnoredFileIsStillThePersons(t *testing.T) {
	commandHome(t)
	for _, line := range []string{"mv n.db m.db", "mv n.db m.db; echo > n.db"} {
		inBothModes(t, line, "", func(f *commandFixture) {
			f.person("echo MINE > n.db")
			f.asks(line, "n.db")
			f.succeeds(line)
			f.asks(": > m.db", "m.db")
		})
	}
}

func TestEverydayGitDoesNotAsk(t *testing.T) {
	commandHome(t)
	for _, side := range []string{"git checkout --theirs in/a", "git restore --ours -- in/a"} {
		inBothModes(t, side, "", func(f *commandFixture) {
			f.person(conflicting + "! git rebase main; echo MINE >> in/patch")
			f.refused("git checkout --theirs in/a in/patch", fault.ApprovalRequired)
			f.succeeds(side, "in/a")
			f.succeeds("git add in && GIT_EDITOR=true git rebase --continue")
		})
	}
	inBothModes(t, "describing a branch", "", func(f *commandFixture) {
		f.succeeds(f.script("GIT_EDITOR='echo words >' git branch --edit-description"))
		f.person("git config branch.main.description")
	})
	sandboxed(t, "a pop that fails", "", func(f *commandFixture) {
		f.person("git stash -q; echo again >> out/edited")
		if got := f.passes("git stash pop"); got.ExitCode == 0 {
			f.Errorf("got %+v", got)
		}
	})
}

func TestOneApprovalCoversTheRulesThatGitBrings(t *testing.T) {
	commandHome(t)
	const addIntent = `git add -A; git commit -qm all; git switch -qc f
		sed -i 's|}]$|}, {id: INT-2, name: Other, status: IN_PROGRESS, owned_scope: [out]}]|' .orchestration/active_intents.yaml; `
	const onBranch = addIntent + "git commit -qam two; git switch -q main"
	for line, setup := range map[string]string{
		"git switch f": onBranch, "git checkout -": onBranch, "git stash pop": addIntent + "git stash -q",
		"git stash -u": addIntent + "git commit -qam two; git checkout -q main .orchestration/active_intents.yaml",
	} {
		inBothModes(t, line, "", func(f *commandFixture) {
			f.person(setup)
			f.asks(line, "other rules for the agent: .orchestration/active_intents.yaml")
			f.passes(line)
			f.person("grep INT-2 .orchestration/active_intents.yaml")
		})
	}
	unsandboxed(t, "rules that the question did not name still halt", "", func(f *commandFixture) {
		f.person(onBranch)
		line := "git switch main; " + f.script("git switch f")
		f.asks(line, "git switch")
		f.refused(line, fault.ProtectedPath)
	})
}
