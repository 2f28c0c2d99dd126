//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

func proofGo(t *testing.T, _ string) []string {
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	root, cache, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return []string{proofPath(filepath.Join(root, "bin")), "GOCACHE=" + cache, "GOTOOLCHAIN=local", "GOPROXY=off"}
}

func TestProofRedToDone(t *testing.T) {
	for _, c := range []struct {
		language string
		tools    proofTools
		failure  string // where the red test fails
	}{
		{"go", proofGo, "src/cart_test.go:7"},
		{"typescript", proofVitest, "src/cart.test.ts:5"},
		{"python", proofPytest, "src/test_cart.py:5"},
	} {
		t.Run(c.language, func(t *testing.T) {
			t.Parallel()
			files := proofFiles(t, "runners/tdd", c.language+"/start")
			files[".orchestration/active_intents.yaml"] = "active_intents:\n  - {id: INT-double, name: Double, owned_scope: [src], workflow: tdflow}\n"
			repo := remittest.NewRepo(t, files)
			repo.Env = append(append(repo.Env, "PATH="+os.Getenv("PATH")), c.tools(t, repo.Dir)...)
			agent := repo.Connect("--patience", "10m")
			agent.Select("INT-double")

			step := func(name string) remittest.Args {
				for path, content := range proofFiles(t, "runners/tdd", c.language+"/"+name) {
					return remittest.Args{"path": path, "content": content}
				}
				t.Fatalf("there is no step %s", name)
				return nil
			}
			verify := func(wantPhase string) remittest.Result {
				t.Helper()
				res := agent.OK("tdflow_verify", nil)
				if res.Get("next_phase") != wantPhase {
					t.Fatalf("want phase %s, got %s", wantPhase, res.Text)
				}
				return res
			}

			agent.OK("write_to_file", step("test"))
			if res := verify("red"); res.Get("checks.0.outcome") != "does_not_compile" {
				t.Errorf("with no function: %s", res.Text)
			}
			agent.Refused(fault.PhaseViolation, "write_to_file", step("code"))
			agent.OK("write_to_file", step("stub"))
			red := verify("green")
			if got := red.Get("checks.0.failures.0.file") + ":" + red.Get("checks.0.failures.0.line"); got != c.failure || !strings.Contains(red.Get("checks.0.failures.0.message"), "42") {
				t.Errorf("with a stub: %s", red.Text)
			}

			agent.Refused(fault.PhaseViolation, "delete_file", remittest.Args{"path": step("test")["path"]})
			agent.OK("write_to_file", step("code"))
			verify("refactor")

			// This stops the old test from running, without editing it.
			hide := step("hide")
			agent.OK("write_to_file", hide)
			verify("verify")
			asked := agent.Refused(fault.ApprovalRequired, "complete_intent", nil)
			if !strings.Contains(asked.Text, "fewer_tests_run") {
				t.Errorf("with a hidden test: %s", asked.Text)
			}
			repo.Remit("reject", asked.Get("error.approval_id"), "--reason", "Run them all").OK()
			agent.Refused(fault.Rejected, "complete_intent", nil)
			if original, existed := files[hide["path"].(string)]; existed {
				agent.OK("write_to_file", remittest.Args{"path": hide["path"], "content": original})
			} else {
				agent.OK("delete_file", remittest.Args{"path": hide["path"]})
			}
			verify("verify")

			if done := agent.OK("complete_intent", nil); done.Get("passed") != "true" || done.Get("receipt.signed_off") != "" {
				t.Fatalf("completion: %s", done.Text)
			}
			if shown := repo.Remit("intent", "show", "INT-double").OK(); !strings.Contains(shown, "test passed: 2 passed, 0 failed, 0 skipped\n") || !strings.Contains(shown, "The receipt holds") {
				t.Errorf("intent show:\n%s", shown)
			}
		})
	}
}
