//go:build e2e

package e2e

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

// The work of a day in gorilla/mux. The bug is real: a subrouter with several routes answers 404 where it should answer 405.
const (
	dayTypo      = "matched and dispatches"
	dayTypoFixed = "matched, and dispatches"
	dayBug       = "if match.MatchErr == ErrMethodMismatch {\n"
	dayBugFixed  = "if match.MatchErr == ErrMethodMismatch && len(r.regexp.queries) > 0 {\n"
	dayReview    = "sed -i 's/Names()/RouteNames()/; s|// Names|// RouteNames|' names.go names_test.go"
)

const dayBugTest = `package mux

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
`

const dayFeature = `package mux
import "sort"
// Names returns the names of the routes, in order.
func (r *Router) Names() (names []string) {
for name := range r.namedRoutes { names = append(names, name) }
sort.Strings(names)
return names }`

const dayFeatureTest = `package mux
import ("fmt"; "testing")
func TestNames(t *testing.T) {
r := NewRouter()
for _, name := range []string{"d", "b", "e", "a", "c"} { r.Path("/" + name).Name(name) }
if got := fmt.Sprint(r.Names()); got != "[a b c d e]" { t.Error(got) } }`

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

func dayTeammatePushes(mate *remittest.Repo, origin string) {
	mate.Remit("intent", "add", "Say more", "--scope", "README.md").OK()
	mate.Remit("exec", "--intent", "INT-say-more", "echo More. >>README.md").OK()
	mate.Remit("intent", "complete", "INT-say-more").OK()
	mate.Commit("Say more")
	mate.Git("push", "-q", origin, "HEAD")
}

// dayAudit squashes the branch in a new clone, and audits it as CI would.
func dayAudit(mate *remittest.Repo, origin string) {
	mate.Git("clone", "-q", origin, "../ci")
	ci := mate.In("../ci")
	ci.Git("merge", "--squash", "origin/names")
	ci.Commit("List route names")
	ci.Remit("audit", "origin/HEAD", "--require-receipt", "--verify").OK()
}
