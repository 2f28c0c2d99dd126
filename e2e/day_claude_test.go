//go:build e2e

package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// TestAWorkingDayInClaudeCode is the day of [TestAWorkingDay], with the real Claude Code's own tools for files and commands.
func TestAWorkingDayInClaudeCode(t *testing.T) {
	cli, mate := agenttest.Install(t, agenttest.Claude), dayProject(t)
	agenttest.Tmux(t)
	if !agenttest.Isolate(t) {
		return
	}
	call := func(tool string, args remittest.Args) agenttest.Step { return agenttest.Call("remit", tool, args) }
	begin := func(id, name string, scope ...string) []agenttest.Step {
		return []agenttest.Step{call("propose_intent", remittest.Args{"name": name, "owned_scope": scope}), call("select_active_intent", remittest.Args{"intent_id": id})}
	}
	deliver := []agenttest.Step{call("complete_intent", remittest.Args{}), agenttest.Shell("git add -A && git commit -qm Work")}
	var origin string
	model := agenttest.NewModel(t, slices.Concat(
		[]agenttest.Step{agenttest.Shell("go mod download && git switch -c names"), agenttest.Read("mux.go"), agenttest.Edit("mux.go", dayTypo, dayTypoFixed)},
		deliver,
		begin("INT-bug", "Bug", "route.go", "*_test.go"),
		[]agenttest.Step{agenttest.Write("method_test.go", dayBugTest), agenttest.Read("route.go"), agenttest.Edit("route.go", dayBug, dayBugFixed)},
		deliver,
		begin("INT-names", "Names", "names*.go"),
		[]agenttest.Step{agenttest.Write("names.go", dayFeature), agenttest.Write("names_test.go", dayFeatureTest), agenttest.Shell("go fmt ./... && make test")},
		deliver,
		[]agenttest.Step{
			agenttest.Shell("git fetch origin && git rebase origin/HEAD").After(func() { dayTeammatePushes(mate, origin) }),
			call("select_active_intent", remittest.Args{"intent_id": "INT-names"}), agenttest.Shell(dayReview),
		},
		deliver,
		[]agenttest.Step{agenttest.Shell("git push -u origin names"), agenttest.Say("Finished.")},
	)...)
	home := agenttest.NewHome(t)
	home.Add(cli, model)
	home.Link("remit", remittest.Binary(t))
	home.Setenv(proofGo(t, "")[1:]...)
	goCommand, err := exec.LookPath("go")
	if err != nil {
		t.Fatal(err)
	}
	home.Link("go", goCommand)
	mate.Env = append(home.Env(), "GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com")
	hooksWant(t, "set-up", mate.Remit("setup", "--yes").OK(), ".claude/settings.json")
	mate.Commit("Set up remit")
	origin = dayOrigin(mate)
	mate.Git("clone", "-q", origin, "../work")

	d := &desk{Repo: mate.In("../work"), cli: cli, home: home}
	term := d.startClaude(unasked...)
	term.Enter("go")
	for _, name := range []string{"Bug", "Names"} {
		term.Await(`new intent "` + name + `"`)
		term.Choose("Accept")
	}
	term.Await("remit asks first")
	term.Choose("1. Yes")
	term.Await("Finished.")
	if refused := d.Records(trace.Denied); len(refused) > 0 {
		t.Errorf("%d calls were refused, the first with %v", len(refused), refused[0].Payload)
	}
	dayAudit(mate, origin)
}
