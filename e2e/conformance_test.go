//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"remit/internal/testing/agenttest"
	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

// conformancePlan is testdata/conformance.yaml.
type conformancePlan struct {
	StandIns map[string]map[string]any `yaml:"stand_ins"`
	Apply    map[string][]string       `yaml:"apply"`   // by protocol version
	Excused  map[string][]string       `yaml:"excused"` // by reason: scenarios, or scenario/check
}

func (p conformancePlan) excuses(name string) bool {
	return slices.Contains(slices.Concat(slices.Collect(maps.Values(p.Excused))...), name)
}

// TestConformance runs every server scenario of the official suite. Each must
// pass or be excused, so that a newer suite's additions are not overlooked.
func TestConformance(t *testing.T) {
	node, suite := mcpNode(t), thirdparty.Npm(t, "@modelcontextprotocol/conformance@0.2.0-alpha.12")
	remittest.Binary(t)
	if !agenttest.Isolate(t) {
		return
	}
	var plan conformancePlan
	text := remittest.NewFolder(t, nil).Read(remittest.ModuleRoot() + "/e2e/testdata/conformance.yaml")
	if err := yaml.Unmarshal([]byte(text), &plan); err != nil || len(plan.Apply) == 0 {
		t.Fatalf("the plan has no scenarios: %v", err)
	}
	for version := range plan.Apply {
		t.Run(version, func(t *testing.T) {
			// The suite gives some answers only half a second, which a busy machine
			// can miss. A real fault in remit fails on every try.
			var faults []string
			for range 4 {
				faults = plan.run(t, node+"/node", suite+"/node_modules/.bin/conformance", version)
				if len(faults) == 0 {
					return
				}
			}
			t.Error(strings.Join(faults, "\n"))
		})
	}
}

func (p conformancePlan) run(t *testing.T, node, suite, version string) (faults []string) {
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": `active_intents: [{id: INT-123, name: Rotate tokens, owned_scope: ["src/**"]}]`,
	})
	proxy := conformanceProxy(t, r.ServeHTTP(), p.StandIns)
	// The exit status is ignored, since it also counts excused scenarios.
	out := r.Run(node, suite, "server", "--url", proxy+"/mcp", "--requirements", version, "--output-dir", r.Home)
	results, apply, passed := conformanceResults(t, r), p.Apply[version], 0
	for _, scenario := range apply {
		if len(results[scenario]) == 0 {
			t.Fatalf("%s did not run:\n%s%s", scenario, out.Stdout, out.Stderr)
		}
		for _, check := range results[scenario] {
			if name := scenario + "/" + check.ID; check.Status == "SUCCESS" {
				passed++
			} else if check.Status != "INFO" && !p.excuses(name) {
				faults = append(faults, name+": "+check.Status+": "+check.ErrorMessage)
			}
		}
	}
	for scenario := range results {
		if !slices.Contains(apply, scenario) && !p.excuses(scenario) {
			t.Fatalf("%s is neither applied nor excused", scenario)
		}
	}
	t.Logf("%d of %d scenarios apply, in which %d checks passed and %d did not", len(apply), len(results), passed, len(faults))
	return faults
}

type conformanceCheck struct{ ID, Status, ErrorMessage string }

func conformanceResults(t *testing.T, r *remittest.Repo) map[string][]conformanceCheck {
	results := map[string][]conformanceCheck{}
	files, _ := filepath.Glob(r.Home + "/server-*/checks.json")
	scenario := regexp.MustCompile(`^server-|-\d{4}-\d\d-\d\dT.*`)
	for _, file := range files {
		var checks []conformanceCheck
		if err := json.Unmarshal([]byte(r.Read(file)), &checks); err != nil {
			t.Fatal(err)
		}
		results[scenario.ReplaceAllString(filepath.Base(filepath.Dir(file)), "")] = checks
	}
	return results
}

// conformanceProxy adds the bearer token, which the suite cannot send, and turns
// requests for the suite's fixtures into requests for what remit has. The Host
// header and every answer pass untouched.
func conformanceProxy(t *testing.T, server string, standIns map[string]map[string]any) string {
	target, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		ErrorLog: log.New(io.Discard, "", 0), // the suite closes streams abruptly
		Rewrite: func(req *httputil.ProxyRequest) {
			req.Out.URL.Scheme, req.Out.URL.Host = target.Scheme, target.Host
			req.Out.Header.Set("Authorization", "Bearer "+remittest.Token)
			if req.Out.Body != nil {
				body, _ := io.ReadAll(req.Out.Body) // remit refuses a truncated body
				body = conformanceRename(body, req.Out.Header, standIns)
				req.Out.Body, req.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			}
		},
	})
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	return proxy.URL
}

func conformanceRename(body []byte, header http.Header, standIns map[string]map[string]any) []byte {
	var message map[string]any
	if json.Unmarshal(body, &message) != nil {
		return body
	}
	params, _ := message["params"].(map[string]any)
	for _, key := range []string{"name", "uri"} {
		fixture, _ := params[key].(string)
		if ours, found := standIns[fixture]; found {
			maps.Copy(params, ours)
			if header.Get("Mcp-Name") == fixture {
				header.Set("Mcp-Name", ours[key].(string))
			}
			body, _ = json.Marshal(message) // it came from JSON
		}
	}
	return body
}
