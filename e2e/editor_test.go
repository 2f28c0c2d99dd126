//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
)

// TestEditorsWorkThroughAPlan has the real Claude Code open in three repositories, and kills one of them halfway.
// A person interrupts another with a prompt of their own.
func TestEditorsWorkThroughAPlan(t *testing.T) {
	cli := agenttest.Install(t, agenttest.Claude)
	agenttest.Tmux(t)
	remittest.Binary(t)
	if !agenttest.Isolate(t) {
		return
	}
	all := remittest.NewFolder(t, remittest.Files{"api/.orchestration/plan.yaml": `retry_after: 0s
items:
  - {id: bump, intent: BUMP, agent: editor, goal: Bump the version, workspaces: [api, lib, web]}
  - {id: note, intent: NOTE, agent: editor, goal: Write a release note, workspaces: [api, lib, web]}`})
	for _, name := range []string{"api", "lib", "web"} {
		r := all.In(name)
		r.Write(".orchestration/active_intents.yaml", `active_intents:
  - {id: BUMP, name: Bump, owned_scope: [src], acceptance_criteria: [{text: Bumped, run: grep -r two src}]}
  - {id: NOTE, name: Note, owned_scope: [docs]}`)
		r.Write("src/version.txt", "one\n")
		r.Git("init", "-q")
		r.Remit("install", "claude-code").OK()
		r.Commit("start")
	}
	open := func(name string, steps ...agenttest.Step) (*agenttest.Terminal, *agenttest.Model) {
		d := &desk{Repo: all.In(name), cli: cli, home: agenttest.NewHome(t)}
		d.home.Link("remit", remittest.Binary(t))
		model := d.model(steps...)
		return d.startClaude(unasked...), model
	}
	work := []agenttest.Step{
		agenttest.Write("src/next.txt", "two\n").InNamedRepository(), agenttest.Say("Bumped."),
		agenttest.Write("docs/note.txt", "Two is out.\n").InNamedRepository(), agenttest.Say("All noted."),
	}
	hello := agenttest.Say("Hello.")
	slow := agenttest.Shell("until [ -e " + all.Path("typed") + " ]; do sleep 0.1; done")
	api, apiModel := open("api", append([]agenttest.Step{hello, slow, agenttest.Say("It is noon.")}, work...)...)
	lib, libModel := open("lib", append([]agenttest.Step{hello, agenttest.Write("src/wrong.txt", "three\n"), agenttest.Say("I think so.")}, work...)...)
	web, webModel := open("web", hello, agenttest.Shell("echo $CLAUDE_PID >src/pid.txt"), agenttest.Hang())
	says := func(text string, times int) {
		t.Helper()
		remittest.Eventually(t, "remit run says "+text, func() bool { return strings.Count(all.Remit("run", "--root", ".").OK(), text) == times })
	}
	says(" idle ", 3)
	run := all.Command("remit", "run", "--root", ".", "--write", "--watch")
	run.Stdout = t.Output()
	chatStart(t, run)
	says("next free conversation", 6)
	for _, term := range []*agenttest.Terminal{api, lib, web} {
		term.Enter("good morning")
	}

	remittest.Eventually(t, "the agent in api has begun", func() bool { return apiModel.Taken() == 2 })
	api.Enter("what time is it")
	api.Await("queued")
	all.Write("typed", "")

	remittest.Eventually(t, "the agent in web is halfway", func() bool { return webModel.Taken() == 3 })
	t.Log(all.Remit("run", "--root", ".").OK())
	pid, err := strconv.Atoi(strings.TrimSpace(all.Read("web/src/pid.txt")))
	if err != nil || pid <= 1 {
		t.Fatal(pid, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	says("open an agent in web", 2)
	all.Run("rm", "web/.claude/settings.local.json").OK() // so that the next start asks what the first did
	again, againModel := open("web", work...)             // nobody writes in this one
	for _, term := range []*agenttest.Terminal{api, lib, again} {
		term.Await("All noted.")
	}
	says(" done ", 6)
	releaseHolds(t, apiModel.Result(0), "Bump the version")
	releaseHolds(t, apiModel.Result(1), "what time is it", "bump is set aside")
	releaseHolds(t, apiModel.Result(2), "Bump the version")
	releaseHolds(t, apiModel.Result(4), "Write a release note")
	releaseHolds(t, libModel.Result(2), "bump is not done", "Bumped")
	releaseHolds(t, againModel.Prompt(0), "was closed before it had finished")
	for _, name := range []string{"api", "lib", "web"} {
		releaseHolds(t, all.In(name).Remit("blame", "docs/note.txt").OK(), "NOTE")
		all.In(name).Remit("trace", "verify").OK()
	}
}
