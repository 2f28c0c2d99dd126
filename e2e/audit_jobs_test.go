//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"gopkg.in/yaml.v3"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

// hostMock serves the comments of request 7, as GitHub and as GitLab do. The first
// page is full of another user's, which carry remit's marker.
type hostMock struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

const othersComments = 100

func newHostMock(t *testing.T) *hostMock {
	m := &hostMock{bodies: slices.Repeat([]string{"<!-- remit audit -->\nNot remit's."}, othersComments)}
	list := func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		comments := []any{}
		for i := (page - 1) * 100; i < min(page*100, len(m.bodies)); i++ {
			user := map[string]any{"id": 2, "type": "Bot"}
			if i < othersComments {
				user = map[string]any{"id": 1, "type": "User"}
			}
			comments = append(comments, map[string]any{"id": i, "body": m.bodies[i], "user": user, "author": user})
		}
		_ = json.NewEncoder(w).Encode(comments)
	}
	save := func(_ http.ResponseWriter, r *http.Request) {
		var comment struct{ Body string }
		if err := json.NewDecoder(r.Body).Decode(&comment); err != nil {
			t.Error(err)
		}
		if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
			m.bodies[id] = comment.Body
		} else {
			m.bodies = append(m.bodies, comment.Body)
		}
	}
	mux := http.NewServeMux()
	for _, path := range []string{"/repos/o/r/issues/7/comments", "/v4/projects/5/merge_requests/7/notes"} {
		mux.HandleFunc("GET "+path, list)
		mux.HandleFunc("POST "+path, save)
	}
	mux.HandleFunc("PATCH /repos/o/r/issues/comments/{id}", save)
	mux.HandleFunc("PUT /v4/projects/5/merge_requests/7/notes/{id}", save)
	mux.HandleFunc("GET /v4/user", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id": 2}`) })
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if r.Header.Get("Authorization") != "Bearer right" && r.Header.Get("Private-Token") != "right" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(m.Close)
	return m
}

// wantComment checks that remit has exactly one comment, with a text.
func (m *hostMock) wantComment(t *testing.T, text string) {
	t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	if own := m.bodies[othersComments:]; len(own) != 1 || !strings.Contains(own[0], text) {
		t.Errorf("want one comment with %q, got %q", text, own)
	}
}

// ciCheckout returns a clone of a branch whose lint check fails at a line.
func ciCheckout(t *testing.T, cloneFlags ...string) *remittest.Repo {
	origin := remittest.NewRepo(t, remittest.Files{
		".orchestration/config.yaml": "verify: {lint: sh lint.sh}\n",
		"lint.sh":                    `[ -z "$REMIT_GITLAB_TOKEN" ] && ! grep -Hn broken a.go | sed 's|// |1: |' | grep .`,
		"a.go":                       "package a\n",
	})
	origin.Git("branch", "trunk")
	origin.Git("switch", "-qc", "work")
	origin.Write("a.go", "package a\n// 100% broken\n")
	origin.Commit("Break it")
	clone := origin.In(filepath.Join(t.TempDir(), "clone"))
	origin.Git(slices.Concat([]string{"clone", "-q", "--single-branch"}, cloneFlags, []string{"file://" + origin.Dir, clone.Dir})...)
	clone.Env = remittest.Env(t, clone.Home, thirdparty.Conda(t, "jq=1.8.2")+"/bin")
	return clone
}

func readYAML(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(remittest.ModuleRoot(), path))
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAuditGitHubAction(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	readYAML(t, "integrations/github/action.yml", &action)
	host, r := newHostMock(t), ciCheckout(t, "--depth=1")
	env := r.Env
	job := func(inputs map[string]string) (audit, comment remittest.Output, summary string) {
		temp := r.In(t.TempDir())
		values := map[string]string{"inputs.base": "trunk", "inputs.token": "right", "github.event.pull_request.number": "7"}
		for name, input := range action.Inputs {
			if given, ok := inputs[name]; ok {
				values["inputs."+name] = given
			} else if !strings.Contains(input.Default, "${{") {
				values["inputs."+name] = input.Default
			}
		}
		var outputs []remittest.Output
		for _, step := range action.Runs.Steps {
			r.Env = append(slices.Clone(env), "GITHUB_ACTION_PATH="+filepath.Join(remittest.ModuleRoot(), "integrations/github"),
				"RUNNER_TEMP="+temp.Dir, "GITHUB_OUTPUT="+temp.Path("output"), "GITHUB_STEP_SUMMARY="+temp.Path("summary"),
				"GITHUB_API_URL="+host.URL, "GITHUB_REPOSITORY=o/r")
			for name, expression := range step.Env {
				r.Env = append(r.Env, name+"="+values[strings.Trim(expression, "${ }")])
			}
			outputs = append(outputs, r.Run("bash", "-ec", step.Run))
			name, value, _ := strings.Cut(strings.TrimSpace(temp.Read("output")), "=")
			values["steps.audit.outputs."+name] = value
		}
		return outputs[0], outputs[1], temp.Read("summary")
	}

	audit, _, summary := job(nil)
	if audit.Exit != 1 || !strings.Contains(audit.Stdout, "\n::error title=remit%3A check_failed,file=a.go,line=2::") || !strings.Contains(audit.Stdout, "100%25") {
		t.Errorf("the audit gave %+v", audit)
	}
	releaseHolds(t, summary, "## remit audit failed")
	host.wantComment(t, summary)

	for _, bad := range []map[string]string{{"verify": "yes"}, {"base": "absent"}} {
		if audit, _, _ := job(bad); audit.Exit == 0 {
			t.Errorf("%v gave %+v", bad, audit)
		}
		host.wantComment(t, "could not run")
	}

	r.Write("a.go", "package a\n// fixed\n")
	r.Commit("Fix it")
	audit, comment, _ := job(map[string]string{"token": "read-only"})
	audit.OK()
	releaseHolds(t, comment.OK(), "::warning::")
	job(nil)
	host.wantComment(t, "## remit audit passed")
}

type gitlabJobs map[string]struct {
	Variables   map[string]string
	Script      []string
	AfterScript []string `yaml:"after_script"`
	Artifacts   struct{ Reports struct{ Codequality string } }
}

func TestAuditGitLabJob(t *testing.T) {
	var jobs gitlabJobs
	readYAML(t, "integrations/gitlab/remit.gitlab-ci.yml", &jobs)
	job, host, r := jobs["remit-audit"], newHostMock(t), ciCheckout(t)
	r.Env = append(r.Env, "CI_API_V4_URL="+host.URL+"/v4", "CI_PROJECT_ID=5", "CI_MERGE_REQUEST_PROJECT_ID=5", "CI_MERGE_REQUEST_IID=7",
		"CI_MERGE_REQUEST_TARGET_BRANCH_NAME=trunk", "REMIT_GITLAB_TOKEN=right")
	for name, value := range job.Variables {
		r.Env = append(r.Env, name+"="+value)
	}
	run := func(want int, comment string) {
		t.Helper()
		if out := r.Run("sh", "-ec", job.Script[0]); out.Exit != want {
			t.Errorf("want exit code %d, got %+v", want, out)
		}
		r.Run("sh", "-ec", job.AfterScript[0]).OK()
		host.wantComment(t, comment)
	}
	run(1, "## remit audit failed")
	const fields = `.[] | [.check_name, .severity, .location.path, .location.lines.begin, (.fingerprint | length), (.description | test("broken"))]`
	releaseHolds(t, r.Run("jq", "-c", fields, job.Artifacts.Reports.Codequality).OK(), `["remit/check_failed","major","a.go",2,64,true]`)
	r.Write("a.go", "package a\n// fixed\n")
	r.Git("commit", "-qam", "Fix it")
	run(0, "## remit audit passed")
	r.Env = append(r.Env, "REMIT_AUDIT_FLAGS=--unknown")
	run(2, "could not run")
}

func TestAuditJobsPassTheLinters(t *testing.T) {
	var jobs gitlabJobs
	readYAML(t, "integrations/gitlab/remit.gitlab-ci.yml", &jobs)
	root := remittest.NewFolder(t, nil).In(remittest.ModuleRoot())
	// actionlint reads an action only through a workflow that uses it, such as the manual's.
	_, example, _ := strings.Cut(root.Read("docs/audit.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	r := remittest.NewRepo(t, remittest.Files{
		".github/workflows/audit.yml": strings.Replace(example, "OWNER/remit/integrations/github@main", "./action", 1),
		"action/action.yml":           root.Read("integrations/github/action.yml"),
		"script.sh":                   jobs["remit-audit"].Script[0],
		"after.sh":                    jobs["remit-audit"].AfterScript[0],
	})
	r.Env = remittest.Env(t, r.Home, thirdparty.Conda(t, "actionlint=1.7.12", "shellcheck=0.11.0")+"/bin")
	r.Run("sh", "-ec", `actionlint; shellcheck --shell=sh *.sh; shellcheck "$0"/*.sh`, root.Path("integrations/github")).OK()
}
