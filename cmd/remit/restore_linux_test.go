package main

import (
	"strings"
	"testing"

	"remit/internal/testing/remittest"
)

// unsandboxedRepo has a script, which hides what it writes from remit's reading of the command.
func unsandboxedRepo(t *testing.T, config, script string) *remittest.Repo {
	t.Parallel()
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Work, status: IN_PROGRESS, owned_scope: [src]}]\n",
		".orchestration/config.yaml":         withoutSandbox + config,
		"src/a":                              "1\n2\n3\n4\n5\n6\n7\n8\n",
		"other/edited":                       "committed\n",
		"other/file":                         "file\n",
		"other/[id]":                         "brackets\n",
		"other/i":                            "i\n",
		"run.sh":                             script,
	})
	return r
}

func execIn(r *remittest.Repo, command string) remittest.Output {
	return r.Remit("exec", "--intent", "INT-1", command)
}

// treeOf lists the files outside .orchestration with their kinds, modes and contents, and git's config.
func treeOf(r *remittest.Repo) string {
	return r.Run("sh", "-c", `find . -path ./.git -prune -o -path ./.orchestration/trace -prune -o -name 'agent_trace*' -o -name 'intent_map*' \
		-o -printf '%p %y %m %l\n' -type f -exec cksum {} \; | sort; cat .git/config`).OK()
}

func TestRestorePutsBackWhatViolationsReplaced(t *testing.T) {
	r := unsandboxedRepo(t, "", `echo agent > other/edited; rm other/draft other/link other/file; mkdir -p other/file/in new/deep
		echo x > other/file/in/x; echo x > new/deep/x; echo x > "$(printf 'other/\377')"; chmod +x other/i; chmod 700 other
		git config core.pager evil; echo 'broken: [' > .orchestration/config.yaml`)
	r.Write("other/edited", "a person's uncommitted line\n")
	r.Write("other/draft", "an untracked draft\n")
	r.Run("ln", "-s", "edited", "other/link").OK()
	before := treeOf(r)
	if got := execIn(r, "sh run.sh"); got.Exit == 0 || !strings.Contains(got.Stderr, "--restore") {
		t.Fatalf("got %+v", got)
	}
	mustContain(t, r.Remit("resolve", "--list", "--diff").OK(), `other/\xff`, "+broken: [")
	r.Remit("resolve", "--restore", ".orchestration/config.yaml").OK()
	mustContain(t, r.Remit("resolve", "--list", "--diff").OK(), "-a person's uncommitted line", "+agent", "-an untracked draft")
	_, copies, _ := strings.Cut(r.Remit("resolve", "--restore").OK(), "for a week in ")
	if after := treeOf(r); after != before {
		t.Errorf("the tree was\n%s\nand is\n%s", before, after)
	}
	mustContain(t, r.Remit("resolve", "--list").OK(), "no standing violations")
	mustContain(t, r.Run("cat", strings.TrimSpace(copies)+"/other/edited").OK(), "agent")
}

func TestRestoreLeavesWhatWasEditedSinceUnlessNamed(t *testing.T) {
	r := unsandboxedRepo(t, "", "for f in other/*; do echo agent >> \"$f\"; done")
	execIn(r, "sh run.sh")
	r.Write("other/edited", "a person's later work\n")
	r.Remit("resolve", "--restore", "other/[id]").OK()
	if r.Read("other/[id]") != "brackets\n" || r.Read("other/i") != "i\nagent\n" {
		t.Errorf("a name was read as a pattern: %q, %q", r.Read("other/[id]"), r.Read("other/i"))
	}
	if got := r.Remit("resolve", "--restore"); got.Exit != 1 || !strings.Contains(got.Stdout, "left other/edited") || r.Read("other/i") != "i\n" {
		t.Errorf("got %+v", got)
	}
	r.Remit("resolve", "--restore", "other/edited").OK()
	if got := r.Read("other/edited"); got != "committed\n" {
		t.Errorf("got %q", got)
	}
}

func TestRestoreDuringABackgroundProcessIsNoNewViolation(t *testing.T) {
	p := newBackgroundProject(t, withoutSandbox, "echo x >> other/b; sleep 600")
	id := p.start()
	p.await(id, "warnings", "other/b")
	p.Remit("resolve", "--restore").OK()
	p.client.OK("task_cancel", remittest.Args{"taskId": id})
	mustContain(t, p.Remit("resolve", "--list").OK(), "no standing violations")
}

func TestRevertLeavesWhatAPersonMayHaveSaved(t *testing.T) {
	t.Parallel()
	c := newHookClient(t, "claude", "")
	c.selects("AUTH")
	c.use(c.shell("echo agent > auth/new.txt"))
	tests := c.shell("sh -c 'sleep 0'; ./no-such-tests || true")
	run := tests.do
	tests.do = func() {
		c.Write("auth/a.txt", "one\ntwo\nthree\na person's line\n")
		run()
	}
	c.use(tests)
	mustContain(t, c.Remit("blame", "auth/a.txt").OK(), "(uncertain)")
	mustContain(t, c.Remit("intent", "revert", "AUTH").OK(), "reverted auth/new.txt", "left auth/a.txt", "--uncertain")
	mustContain(t, c.Read("auth/a.txt"), "a person's line")
	c.Write("auth/new.txt", "a person's own file\n")
	c.Remit("intent", "revert", "AUTH", "--uncertain").OK()
	if c.Read("auth/a.txt") != "one\ntwo\nthree\n" || !c.Exists("auth/new.txt") {
		t.Errorf("auth/a.txt has %q", c.Read("auth/a.txt"))
	}
	mustContain(t, c.Remit("intent", "revert", "AUTH").OK(), "no change left")
}

func TestOddNamesAreRevertedAndSpelledOut(t *testing.T) {
	t.Parallel()
	r := execRepo(t, "")
	r.Write("run.sh", `mkdir "$(printf 'src/\376')"; for name in '\377' '\376/a' '\033[2Jb' '\342\200\256c'; do echo x > "src/$(printf "$name")"; done`)
	execIn(r, "sh run.sh").OK()
	mustContain(t, r.Read(".orchestration/intent_map.md"), `src/\x1b[2Jb`, `src/\u202ec`)
	mustContain(t, r.Remit("intent", "revert", "INT-1", "--uncertain").OK(), `src/\xff`, `src/\xfe/a`)
	if got := r.Git("status", "--porcelain", "src"); got != "" {
		t.Errorf("git status:\n%s", got)
	}
}

func TestStashWithoutSandboxLeavesNoViolation(t *testing.T) {
	r := unsandboxedRepo(t, "autonomy: autonomous\n", "git clean -fd .orchestration/trace")
	r.Write("other/draft", "a person's draft\n")
	for _, command := range []string{"echo 9 >> src/a", "git stash -u", "echo b > src/b", "git stash pop", "echo c > src/c", "sh run.sh"} {
		if got := execIn(r, command); got.Exit != 0 {
			t.Fatalf("%s: %+v", command, got)
		}
	}
	mustContain(t, r.Remit("resolve", "--list").OK(), "no standing violations")
	mustContain(t, r.Remit("trace", "verify").OK(), "intact", " 3 under trace/")
	mustContain(t, r.Read("other/draft")+r.Read("src/a"), "draft", "9")
}

func TestDroppingSomeonesStashWithoutSandbox(t *testing.T) {
	r := unsandboxedRepo(t, "autonomy: autonomous\n", "git stash drop -q")
	r.Write("other/draft", "a person's draft\n")
	mustContain(t, execIn(r, "git stash -u && git stash drop").Stderr, "APPROVAL_REQUIRED", "other/draft")
	for _, command := range []string{"git stash -u", "echo 9 >> src/a", "git stash", "git stash drop"} { // the agent's own stash may go
		execIn(r, command).OK()
	}
	for _, command := range []string{"git stash drop 'stash@{0}'", "git stash clear"} {
		mustContain(t, execIn(r, command).Stderr, "APPROVAL_REQUIRED", "other/draft")
	}
	mustContain(t, execIn(r, "sh run.sh").Stderr, "other/draft", "--restore")
	r.Remit("resolve", "--restore").OK()
	mustContain(t, r.Read("other/draft"), "a person's draft")
}
