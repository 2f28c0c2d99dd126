package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

// eachSeed runs a test once, or with as many seeds as REMIT_SEEDS says.
func eachSeed(t *testing.T, test func(*testing.T, *commandMaker)) {
	seeds, _ := strconv.Atoi(os.Getenv("REMIT_SEEDS"))
	for seed := range uint64(max(seeds, 1)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			test(t, &commandMaker{Rand: rand.New(rand.NewPCG(seed, 14))})
		})
	}
}

// commandMaker makes up commands. Many of them fail, and must then fail alike.
type commandMaker struct {
	*rand.Rand
	made int
}

// fill picks a form. It replaces @A and @B by files under top, @D and @E by folders there, @R by a branch, and
// @N by a number that is new each time.
func (m *commandMaker) fill(top string, forms ...string) string {
	m.made++
	folder := func() string { return fmt.Sprintf("%s/d%d", top, m.IntN(3)) }
	file := func() string { return fmt.Sprintf("%s/f%d", folder(), m.IntN(3)) }
	return strings.NewReplacer("@A", file(), "@B", file(), "@D", folder(), "@E", folder(),
		"@R", []string{"main", "side", "third"}[m.IntN(3)], "@N", strconv.Itoa(m.made)).Replace(forms[m.IntN(len(forms))])
}

func (m *commandMaker) onFiles(top string) string {
	return m.fill(top, "echo @N >> @A", "echo @N > @A", "sed -i 1s/^/@N/ @A", "mkdir -p @D && seq @N > @D/f0", "cp @A @B", "mv @A @B",
		"rm -f @A", "rm -rf @D", "mv -T @D @E", "cp -R @D/. @E", "chmod +x @A", "chmod 600 @A", "ln -s f@N @A", ": > @A", "touch @A",
		"rm -f @A; mkdir -p @A && echo @N > @A/x", "rm -rf @A; echo @N > @A", "tar -C @D -cf - . | tar -C @E -xf -", "mkdir -p @D/empty",
		"echo @N >> @D/run.log")
}

func (m *commandMaker) onGit() string {
	return m.fill("src", "git add -A", "git add @A", "git commit -qm @N", "git add -A && git commit -qm @N", "git commit -qam @N",
		"git commit -q --amend -m @N", "git switch -q @R", "git switch -qC third", "git merge -q -m @N @R || git merge --abort", "git merge -q -m @N @R",
		"git rebase -q @R || git rebase --abort", "git cherry-pick @R || git cherry-pick --abort", "git stash -q", "git stash -qu", "git stash pop -q",
		"git stash drop -q", "git reset -q", "git reset -q --hard", "git reset -q --soft HEAD~", "git restore @A", "git rm -q --cached @A",
		"git mv @A @B", "git clean -fdq", "git tag t@N", "git pack-refs --all", "git revert --no-edit HEAD")
}

// onBuild pauses after a build, so that the next edit is newer where file times are coarse.
func (m *commandMaker) onBuild() string {
	return m.fill("", "make -s; sleep 0.01", "echo @N >> lib/one; make -s; sleep 0.01", "echo @N >> lib/two", "rm -rf build")
}

// differentialRepo has the branches main and side. They differ in many files, so that a
// switch takes a while to land.
func differentialRepo(t *testing.T, scope string, many int) *remittest.Repo {
	r := remittest.NewFolder(t, remittest.Files{
		".gitignore": "build/\n*.log\n", "lib/one": "1\n", "lib/two": "2\n",
		"Makefile": "build/all: build/one build/two\n\tcat $^ > $@\nbuild/%: lib/%\n\tmkdir -p build; cp $< $@\n",

		".orchestration/config.yaml":         "autonomy: autonomous\n",
		".orchestration/active_intents.yaml": "active_intents: [{id: WORK, name: Work, status: IN_PROGRESS, owned_scope: [" + scope + "]}]\n",
	})
	r.Env = append(r.Env, "GIT_AUTHOR_DATE=2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z")
	r.Run("sh", "-ec", `git init -q -b main; echo .orchestration > .git/info/exclude; mkdir -p src/many
		for d in src/d0 src/d1 other/d0 other/d1; do mkdir -p $d; for f in f0 f1; do seq -f "$d/$f %g" 9 > $d/$f; done; done
		for i in $(seq $0); do echo main > src/many/$i; done; git add .; git commit -qm start; git tag start; git switch -qc side
		for i in $(seq $0); do echo side > src/many/$i; done; echo side >> src/d0/f0; git commit -qam side; git switch -q main`, strconv.Itoa(many)).OK()
	if !strings.Contains(r.Remit("exec", "--explain", "--json", "true").OK(), `"enforcement": "sandbox"`) {
		t.Skip("there is no sandbox here")
	}
	return r
}

// everything describes the files with their modes, the refs, the stashes and the index.
const everything = `find . \( -name .git -o -name .orchestration \) -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} + | sort
	git for-each-ref; git stash list --format=%H; git ls-files --stage; cat .git/HEAD; ls .git | grep -E 'MERGE_HEAD|PICK|rebase|lock'; :`

// executeApproved runs a command through remit, approves whatever it asks, and returns its exit code.
func executeApproved(r *remittest.Repo, c *remittest.Client, line string) string {
	for range 3 {
		res, err := c.Try("execute_command", remittest.Args{"command": line})
		switch {
		case err != nil:
			return err.Error()
		case res.Error == nil:
			return res.Get("exit_code")
		case res.Error.Code != fault.ApprovalRequired:
			return res.Text
		}
		r.Remit("approve", fmt.Sprint(res.Error.Details["approval_id"]))
	}
	return "asked again and again"
}

func TestCommandsDoWhatAShellDoes(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, m *commandMaker) {
		plain, governed := differentialRepo(t, `"**"`, 2), differentialRepo(t, `"**"`, 2)
		c := governed.Connect("--intent", "WORK")
		for range 40 {
			// Commands that run at once touch different files, so their order does not matter.
			lines := [][]string{
				{m.onFiles("src")}, {m.onGit()}, {m.onFiles("src") + "; " + m.onGit()}, {m.onGit() + "; " + m.onGit()}, {m.onBuild()},
				{m.onFiles("src"), m.onFiles("other"), m.onBuild()},
			}[m.IntN(6)]
			t.Log(strings.Join(lines, "  &  "))
			exits := make([]string, len(lines))
			var group sync.WaitGroup
			for i, line := range lines {
				group.Go(func() { exits[i] = executeApproved(governed, c, line) })
			}
			group.Wait()
			for i, line := range lines {
				mustEqual(t, "the exit code of "+line, exits[i], strconv.Itoa(plain.Run("bash", "-c", line).Exit))
			}
			if got, want := governed.Run("sh", "-c", everything).OK(), plain.Run("sh", "-c", everything).OK(); got != want {
				t.Fatalf("through remit:\n%s\nin a shell:\n%s", got, want)
			}
		}
		governed.Git("fsck", "--no-dangling")
		governed.Remit("trace", "verify").OK()
	})
}

// Each command leaves a clean tree if it lands whole, and also if it does not land at all.
// The waits only pick the moment of the kill: every moment must pass.
func TestAKilledLandingIsWholeOrNothing(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(t *testing.T, m *commandMaker) {
		r := differentialRepo(t, "src", 150)
		landings := func(stage string) bool { return r.Exists(".git/remit/main/landing/" + stage) }
		interrupted := 0
		for round := 0; round < 6 || interrupted == 0 && round < 100; round++ {
			const commit = "; git add -A; git commit -qm x --allow-empty"
			line := []string{
				"git switch -q $(git branch --show-current | grep -q main && echo side || echo main)",
				m.onFiles("src") + "; for i in $(seq 20); do echo $RANDOM > src/new$i; done" + commit,
				m.onFiles("src") + "; " + m.onFiles("other") + commit,
			}[m.IntN(3)]
			stage := []string{"prepared", "committed"}[m.IntN(2)]
			t.Log(line, ", killed once ", stage)
			cmd := r.Command("remit", "exec", "--intent", "WORK", line)
			must(t, cmd.Start())
			ended := make(chan error, 1)
			go func() { ended <- cmd.Wait() }()
			for len(ended) == 0 && !landings(stage) {
				time.Sleep(time.Millisecond)
			}
			time.Sleep(time.Duration(m.IntN(3000)) * time.Microsecond)
			_ = cmd.Process.Kill()
			<-ended
			if landings("prepared") || landings("committed") {
				interrupted++
			}
			// Nobody runs remit here: git must work again by itself.
			remittest.Eventually(t, "the landing is over", func() bool { return !landings("prepared") && !landings("committed") })
			mustEqual(t, "git's status and locks", r.Run("sh", "-ec", "git status --porcelain; find .git -name '*.lock' ! -path '.git/remit/*'").OK(), "")
			r.Git("diff", "--exit-code", "start", "--", ".", ":!src")
		}
		if interrupted == 0 {
			t.Error("no kill came during a landing")
		}
		t.Log(interrupted, "landings were interrupted")
		r.Git("commit", "-q", "--allow-empty", "-m", "a person's")
		r.Git("fsck", "--no-dangling")
		r.Remit("trace", "verify").OK()
	})
}
