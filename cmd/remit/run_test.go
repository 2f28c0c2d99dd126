//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"remit/internal/spec/plan"
	"remit/internal/task/supervise"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// runPlan runs `remit run --json`, and returns the statuses by item and workspace.
func runPlan(r *remittest.Repo, exit int, flags ...string) map[string]supervise.Status {
	r.T.Helper()
	out := r.Remit(append([]string{"run", "--json"}, flags...)...)
	var listed struct{ Items []supervise.Status }
	if err := json.Unmarshal([]byte(out.Stdout), &listed); err != nil || out.Exit != exit {
		r.T.Fatalf("exit %d, want %d: %v\n%s%s", out.Exit, exit, err, out.Stdout, out.Stderr)
	}
	all := map[string]supervise.Status{}
	for _, s := range listed.Items {
		all[s.Item+" "+s.Workspace] = s
	}
	return all
}

func runSays(t *testing.T, s supervise.Status, state supervise.State, why string) {
	t.Helper()
	if s.State != state || !strings.Contains(s.Why, why) {
		t.Errorf("got %+v, want %s: %s", s, state, why)
	}
}

func runTasks(r *remittest.Repo) int {
	return strings.Count(r.Remit("task", "list", "--json").OK(), `"taskId"`)
}

func TestRunFinishesAPlanOverThreeRepositoriesThroughAKill(t *testing.T) {
	t.Parallel()
	all := remittest.NewFolder(t, nil)
	for _, name := range []string{"api", "lib", "web"} {
		all.Write(name+"/.orchestration/active_intents.yaml", `active_intents:
  - {id: INT-1, name: Bump, owned_scope: [src], acceptance_criteria: [{text: Bumped, run: grep -q bump src/log}]}
  - {id: INT-2, name: Note, owned_scope: [src], depends_on: [INT-1]}`)
		all.Write(name+"/.orchestration/config.yaml", "agents: {script: {command: [sh, agent.sh]}}")
		all.Write(name+"/agent.sh", `case $(cat) in
			*"Bump the library"*) echo bump >>src/log;;
			*"Follow suit"*) touch ~/$REMIT_TASK; until test -e ~/go; do sleep 0.02; done; echo bump >>src/log;;
			*) echo note >>src/log;;
		esac`)
		all.Write(name+"/src/log", "")
		all.In(name).Git("init", "-q")
		all.In(name).Commit("start")
	}
	all.Write("lib/"+plan.File, `items:
  - {id: note, intent: INT-2, goal: Write it up, workspaces: [lib, api, web], depends_on: users}
  - {id: users, intent: INT-1, goal: Follow suit, workspaces: [api, web], depends_on: lib, complete: true}
  - {id: lib, intent: INT-1, goal: Bump the library, complete: true}`)

	before := runPlan(all, 0, "--root", ".")
	runSays(t, before["lib lib"], supervise.Due, "has not been done")
	runSays(t, before["users web"], supervise.Waiting, "depends on lib")
	if all.Exists("lib/.git/remit/main/plan") || runTasks(all.In("lib")) > 0 || all.In("api").Git("status", "--short") != "" {
		t.Error("without --write, something was done")
	}
	taskSays(t, all.In("lib").Remit("run").Stderr, "plan.yaml", `no workspace "api"`, "--root")

	first := all.Command("remit", "run", "--root", ".", "--write")
	first.Stderr = t.Output()
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = first.Process.Kill() })
	remittest.Eventually(t, "two agents are at work", func() bool {
		home, _ := os.ReadDir(all.Home)
		n := 0
		for _, entry := range home {
			n += strings.Count(entry.Name(), "tsk_")
		}
		return n == 2
	})
	taskSays(t, all.Remit("run", "--root", ".", "--write").Stderr, "another `remit run --write`")
	_ = first.Process.Kill()
	_ = first.Wait()
	all.Write(all.Home+"/go", "")

	for range 2 { // the second finds nothing to do
		if after := runPlan(all, 0, "--root", ".", "--write"); len(after) != 6 {
			t.Errorf("the items: %+v", after)
		}
	}
	for _, name := range []string{"api", "lib", "web"} {
		r := all.In(name)
		if r.Read("src/log") != "bump\nnote\n" || runTasks(r) != 2 || len(r.Records(trace.WriteEnd)) != 2 {
			t.Errorf("%s has %d tasks, and holds %q", name, runTasks(r), r.Read("src/log"))
		}
		r.Remit("trace", "verify").OK()
	}
}

func TestRunRetriesWithinItsBound(t *testing.T) {
	r := taskRepo(t, "", `echo x >README; test -e ~/fixed && git checkout README; echo $REMIT_TASK >src/n.txt`)
	r.Write(plan.File, `retries: 1
retry_after: 0s
items:
  - {id: a, intent: INT-1, goal: Count}
  - {id: b, intent: INT-1, goal: Count on, depends_on: a}
  - {id: c, intent: INT-2, goal: Was done}`)
	got := runPlan(r, 1, "--write")
	runSays(t, got["a shop"], supervise.Failed, "not authorized to edit README")
	runSays(t, got["b shop"], supervise.Blocked, "depends on a")
	runSays(t, got["c shop"], supervise.Done, "INT-2 is completed")
	taskSays(t, r.Task(got["a shop"].Task).Prompt, "tried before")
	if runPlan(r, 1, "--write"); runTasks(r) != 2 {
		t.Errorf("one retry made %d tasks", runTasks(r))
	}
	r.Write(r.Home+"/fixed", "")
	runSays(t, runPlan(r, 0, "--again", "a")["a shop"], supervise.Due, "")
	runSays(t, runPlan(r, 0, "--write", "--again", "a")["b shop"], supervise.Done, "has landed")
}

func TestRunChecksTheCheckoutAfterLanding(t *testing.T) {
	r := taskRepo(t, `verify: {build: "! test -e broken"}`, `hold go; echo 6 >>src/n.txt`)
	r.Write(plan.File, "retries: 0\nitems: [{id: a, intent: INT-1, goal: Count, land: review}]")
	r.Write(r.Home+"/go", "")
	asking := runPlan(r, 1, "--write")["a shop"]
	runSays(t, asking, supervise.Asking, "remit approve")
	r.Write("broken", "")
	r.Remit("approve", r.Task(asking.Task).Question.ApprovalID).OK()
	runSays(t, runPlan(r, 1, "--write")["a shop"], supervise.Failed, "the checkout fails its checks")
}

func TestRunWatchesAndRestartsAStalledTask(t *testing.T) {
	r := taskRepo(t, "", `case $prompt in *"showed no progress"*) echo 6 >>src/n.txt;; *) hold never;; esac`)
	r.Write(plan.File, "stall: 2s\nretries: 10\nretry_after: 0s\nitems: [{id: a, intent: INT-1, goal: Count, cadence: 1s}]")
	cmd := r.Command("remit", "run", "--write", "--watch", "--json")
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	var s supervise.Status
	var done string
	for lines := bufio.NewScanner(out); lines.Scan() && s.State != supervise.Failed; {
		if s = (supervise.Status{}); json.Unmarshal(lines.Bytes(), &s) != nil {
			t.Fatal(lines.Text())
		}
		if s.State == supervise.Done && s.Failures > 0 {
			done = s.Task
		} else if done != "" && s.State == supervise.Running {
			break // its cadence has come round
		}
	}
	_ = cmd.Process.Signal(os.Interrupt)
	if err := cmd.Wait(); err != nil || done == "" || s.Task == done || r.Read("src/n.txt") != "1\n2\n3\n4\n5\n6\n" {
		t.Errorf("it ended with %v, at %+v", err, s)
	}
	r.Remit("task", "cancel", s.Task).OK()
	remittest.Eventually(t, "the idle worker has left", func() bool { return !r.HasWorker() })
}

func TestDatabaseAddressIsNeverShown(t *testing.T) {
	r := taskRepo(t, "", "")
	for _, address := range []string{"postgres://u:hunter/2@127.0.0.1/db", "mysql://u:hunter@127.0.0.1/db", "hunter"} {
		out := r.Remit("task", "list", "--database", address)
		if out.Exit != 2 || !strings.Contains(out.Stderr, "not a valid PostgreSQL URL") || strings.Contains(out.Stderr, "hunter") {
			t.Errorf("%s: exit %d: %s", address, out.Exit, out.Stderr)
		}
	}
	r.Env = append(r.Env, "REMIT_DATABASE=hunter")
	if env := r.Remit("exec", "--intent", "INT-1", "--", "env").OK(); strings.Contains(env, "hunter") || !strings.Contains(env, "PATH=") {
		t.Errorf("a command's environment:\n%s", env)
	}
}
