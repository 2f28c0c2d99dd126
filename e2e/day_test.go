//go:build e2e

package e2e

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/testing/remittest"
)

// TestAWorkingDay takes a real module from `remit setup` to a merged branch: a typo, a bug, a feature, a teammate's
// commit and a review. No call may be refused, nothing is edited by hand, and a person decides only on the two intents and
// the two pushes.
func TestAWorkingDay(t *testing.T) {
	for _, mode := range []string{"auto", "off"} {
		t.Run("sandbox "+mode, func(t *testing.T) {
			t.Parallel()
			mate := dayProject(t)
			mate.Remit("setup", "--yes").OK()
			if mode == "off" { // as on macOS
				mate.Write(".orchestration/config.yaml", mate.Read(".orchestration/config.yaml")+"sandbox: {mode: 'off'}\n")
			}
			mate.Commit("Set up remit")
			origin := dayOrigin(mate)
			mate.Git("clone", "-q", origin, "../work")
			a := newDayAgent(mate.In("../work"))
			a.run("go mod download && git switch -c names")

			a.edit("mux.go", dayTypo, dayTypoFixed)
			a.deliver("Fix a typo", "no new or changed code needs a test")

			a.begin("Answer 405 in a subrouter", "route.go", "*_test.go")
			a.write("method_test.go", dayBugTest)
			a.edit("route.go", dayBug, dayBugFixed)
			a.deliver("Answer 405 in a subrouter", "they caught 1 of 1 mutant; 1 of 1 new test did not pass on the old code")

			feature := a.begin("List route names", "names*.go")
			a.write("names.go", dayFeature)
			a.write("names_test.go", dayFeatureTest)
			a.run("go fmt ./... && go mod tidy && go vet ./...")
			a.deliver("List route names", "the tests ran 4 of 4 changed lines")

			dayTeammatePushes(mate, origin)
			a.run("git fetch origin && git rebase origin/HEAD")
			a.run("git push -u origin names")

			a.Select(feature)
			a.run(dayReview)
			a.deliver("Answer the review", "the tests ran 4 of 4 changed lines")
			a.run("git push")

			dayAudit(mate, origin)
			want := []string{`new intent "Answer 405 in a subrouter"`, `new intent "List route names"`, "run git push -u origin names", "run git push"}
			if !slices.Equal(a.asked, want) {
				t.Errorf("the person was asked %q", a.asked)
			}
		})
	}
}

// dayAgent works only through remit's tools. Its person agrees to every question.
type dayAgent struct {
	*remittest.Client
	t     testing.TB
	asked []string
}

func newDayAgent(r *remittest.Repo) *dayAgent {
	a := &dayAgent{t: r.T}
	agree := func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		question, _, _ := strings.Cut(strings.TrimPrefix(req.Params.Message, "Approve: "), "?\n")
		a.asked = append(a.asked, question)
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{}}, nil
	}
	a.Client = r.ConnectWith(remittest.Options{ClientOptions: mcp.ClientOptions{ElicitationHandler: agree}}, "--patience", "10m")
	return a
}

func (a *dayAgent) run(line string) {
	a.t.Helper()
	if done := a.OK("execute_command", remittest.Args{"command": line}); done.Get("exit_code") != "0" {
		a.t.Fatalf("%s: %s", line, done.Text)
	}
}

func (a *dayAgent) write(path, content string) {
	a.t.Helper()
	a.OK("write_to_file", remittest.Args{"path": path, "content": content})
}

func (a *dayAgent) edit(path, old, new string) {
	a.t.Helper()
	a.OK("edit_file", remittest.Args{"path": path, "edits": []remittest.Args{{"old_text": old, "new_text": new}}})
}

func (a *dayAgent) begin(name string, scope ...string) (id string) {
	a.t.Helper()
	id = a.OK("propose_intent", remittest.Args{"name": name, "owned_scope": scope}).Get("intent.id")
	a.Select(id)
	return id
}

// deliver completes the work, which must have some evidence, and commits it.
func (a *dayAgent) deliver(summary, evidence string) {
	a.t.Helper()
	if done := a.OK("complete_intent", remittest.Args{"summary": summary}); done.Get("passed") != "true" || !strings.Contains(done.Text, evidence) {
		a.t.Fatalf("%s: %s", summary, done.Text)
	}
	a.run("git add -A && git commit -m '" + summary + "'")
}
