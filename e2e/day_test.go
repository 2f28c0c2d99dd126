//go:build e2e

package e2e

import (
	"context"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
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

			a.edit("mux.go", "// Router registers routes to be matched and dispatches a handler.", "// Router registers routes to be matched, and dispatches a handler.")
			a.deliver("Fix a typo", "no new or changed code needs a test")

			// A subrouter with several routes answers 404 where it should answer 405.
			a.begin("Answer 405 in a subrouter", "route.go", "*_test.go")
			a.write("method_test.go", `package mux

import (
	"net/http"
	"testing"
)

func TestWrongMethodInASubrouter(t *testing.T) {
	router := NewRouter()
	shop := router.PathPrefix("/shop").Subrouter()
	shop.Handle("/cart", http.NotFoundHandler()).Methods("GET")
	shop.Handle("/till", http.NotFoundHandler()).Methods("GET")
	w := NewRecorder()
	router.ServeHTTP(w, newRequest("PUT", "/shop/cart"))
	if w.Code != http.StatusMethodNotAllowed {
		t.Errorf("got %d", w.Code)
	}
}
`)
			a.edit("route.go", "if match.MatchErr == ErrMethodMismatch {\n", "if match.MatchErr == ErrMethodMismatch && len(r.regexp.queries) > 0 {\n")
			a.deliver("Answer 405 in a subrouter", "they caught 1 of 1 mutant; 1 of 1 new test did not pass on the old code")

			feature := a.begin("List route names", "names*.go")
			a.write("names.go", `package mux
import "sort"
// Names returns the names of the routes, in order.
func (r *Router) Names() (names []string) {
for name := range r.namedRoutes { names = append(names, name) }
sort.Strings(names)
return names }`)
			a.write("names_test.go", `package mux
import ("fmt"; "testing")
func TestNames(t *testing.T) {
r := NewRouter()
for _, name := range []string{"d", "b", "e", "a", "c"} { r.Path("/" + name).Name(name) }
if got := fmt.Sprint(r.Names()); got != "[a b c d e]" { t.Error(got) } }`)
			a.run("go fmt ./... && go mod tidy && go vet ./...")
			a.deliver("List route names", "the tests ran 4 of 4 changed lines")

			mate.Remit("intent", "add", "Say more", "--scope", "README.md").OK()
			mate.Remit("exec", "--intent", "INT-say-more", "echo More. >>README.md").OK()
			mate.Remit("intent", "complete", "INT-say-more").OK()
			mate.Commit("Say more")
			mate.Git("push", "-q", origin, "HEAD")
			a.run("git fetch origin && git rebase origin/HEAD")
			a.run("git push -u origin names")

			a.Select(feature)
			a.run("sed -i 's/Names()/RouteNames()/; s|// Names|// RouteNames|' names.go names_test.go")
			a.deliver("Answer the review", "the tests ran 4 of 4 changed lines")
			a.run("git push")

			mate.Git("clone", "-q", origin, "../ci")
			ci := mate.In("../ci")
			ci.Git("merge", "--squash", "origin/names")
			ci.Commit("List route names")
			ci.Remit("audit", "origin/HEAD", "--require-receipt", "--verify").OK()
			want := []string{`new intent "Answer 405 in a subrouter"`, `new intent "List route names"`, "run git push -u origin names", "run git push"}
			if !slices.Equal(a.asked, want) {
				t.Errorf("the person was asked %q", a.asked)
			}
		})
	}
}

func dayProject(t *testing.T) *remittest.Repo {
	const module = "github.com/gorilla/mux@v1.8.1"
	cache := thirdparty.Install(t, module, func(dir string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "go", "mod", "download", "-modcacherw", module)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOMODCACHE="+dir)
		return cmd
	})
	r := remittest.NewRepo(t, nil)
	if err := os.CopyFS(r.Dir, os.DirFS(filepath.Join(cache, module))); err != nil {
		t.Fatal(err)
	}
	r.Git("add", "-A")
	r.Git("commit", "-qm", "The project", "--author", "Teammate <mate@example.com>")
	r.Env = slices.Concat(r.Env, proofGo(t, r.Dir))
	r.Env = append(r.Env, "PATH="+strings.Join([]string{filepath.Dir(remittest.Binary(t)), os.Getenv("PATH")}, string(os.PathListSeparator)))
	return r
}

// dayOrigin serves a bare clone over HTTP, and returns its address.
func dayOrigin(r *remittest.Repo) string {
	r.Git("clone", "-q", "--bare", "--config", "http.receivepack=true", ".", "../origin.git")
	server := httptest.NewServer(&cgi.Handler{
		Path: filepath.Join(strings.TrimSpace(r.Git("--exec-path")), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + r.Path(".."), "GIT_HTTP_EXPORT_ALL=1"},
	})
	r.T.Cleanup(server.Close)
	return server.URL + "/origin.git"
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
